/** Who is asking, in a form that can cross to a worker thread. */
export interface Caller {
  store: string
  sessionId: string
}

/** A command or tool call, the same from either generation of the host. */
export interface HostCall {
  sessionId: string
  /** The host's release channel, where it tells. */
  channel?: string
}

export interface GenerateRequest {
  prompt: string
  providerID: string
  modelID: string
  temperature: number
}

/** The title of the sub-agent session that lives for the length of one model call. */
export const READER_TITLE = 'Reading a past session'
export const READER_SYSTEM = 'You read records of past coding sessions and report what they say. You have no tools.'

export interface ToolContext extends HostCall {
  signal?: AbortSignal
  /** The plugin's options, as the user wrote them. */
  options: unknown
  /** One model call with no tools, which leaves no session behind. */
  generate(request: GenerateRequest): Promise<string>
  /** Passes one of the host's permissions for these patterns, which may mean asking the user, or throws. */
  permit(permission: string, patterns: string[]): Promise<void>
  /** Has the host tell its clients of sessions changed in SQL. False if it cannot. */
  announce(ids: string[]): Promise<boolean>
}
