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

export interface ToolCall extends HostCall {
  signal?: AbortSignal
  /** Passes the host's `external_directory` permission for these folders, or throws. */
  permit(folders: string[]): Promise<void>
  /** Has the host tell its clients of sessions changed in SQL. False if it cannot. */
  announce(ids: string[]): Promise<boolean>
}

export const permissionPatterns = (folders: string[]): string[] =>
  folders.map((folder) => `${folder.replace(/\/$/, '')}/*`)
