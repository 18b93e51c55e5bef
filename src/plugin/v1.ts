import { SESSION_LIST } from '../model/message.ts'
import { openCodeProblem } from '../opencode/releases.ts'
import { startAutoArchive } from './auto-archive.ts'
import { type GenerateRequest, READER_SYSTEM, READER_TITLE, type ToolContext } from './call.ts'
import type { CommandReply } from './command.ts'
import { COMMAND, fullName, inputSchema, TOOL_NAMES, TOOLS, type ToolName } from './definitions.ts'

type Reply<Data> = Promise<{ data?: Data; error?: unknown }>

/** The part of OpenCode 1's plugin input that we use. */
export interface V1Input {
  client: {
    /** The SDK has no call for the server's version, so its HTTP client is used. */
    _client?: { get(request: { url: string }): Reply<{ version?: string }> }
    app: { log(request: { body: { service: string; level: 'error'; message: string } }): Reply<unknown> }
    session: {
      create(request: { body: { parentID: string; title: string } }): Reply<{ id: string }>
      prompt(request: {
        path: { id: string }
        body: object
      }): Reply<{ info?: { error?: unknown }; parts?: { type: string; text?: string }[] }>
      abort(request: { path: { id: string } }): Reply<unknown>
      delete(request: { path: { id: string } }): Reply<unknown>
      get(request: { path: { id: string } }): Reply<{ title: string }>
      update(request: { path: { id: string }; body: { title: string } }): Reply<unknown>
    }
  }
}

interface V1ToolCall {
  sessionID: string
  abort?: AbortSignal
  ask(request: { permission: string; patterns: string[]; always: string[]; metadata: object }): Promise<unknown>
}

interface TextPart {
  type: 'text'
  text: string
  /** Sent to the model, and not shown. */
  synthetic?: boolean
  /** Shown, and not sent to the model. */
  ignored?: boolean
  metadata?: object
}

const ACKNOWLEDGE = 'The user ran /list_sessions and can see the result. Use no tools and reply only: Done.'

/** The temperature for each session that is reading another. */
const readers = new Map<string, number>()

export async function serveV1(input: V1Input, options?: unknown): Promise<object> {
  const health = await input.client._client?.get({ url: '/global/health' }).catch(() => undefined)
  const problem = openCodeProblem(health?.data?.version ?? '')
  if (problem) return commandHooks(async () => ({ note: problem }))

  const tool = (name: ToolName): object => ({
    description: TOOLS[name].description,
    args: TOOLS[name].parameters,
    async execute(args: unknown, call: V1ToolCall): Promise<string> {
      const { runTool } = await import('./run-tool.ts')
      return runTool(name, args, toolCall(input, options, call))
    },
  })

  const archiving = startAutoArchive({
    options,
    log: (message) =>
      input.client.app.log({ body: { service: COMMAND.name, level: 'error', message } }).catch(() => {}),
    announce: (ids) => announce(input, ids),
  })

  return {
    ...commandHooks(async (typed, sessionId) => {
      const { note, list } = await (await import('./command.ts')).runCommand(typed, { sessionId })
      return list ? { note, list: archiving.withProblem(list) } : { note: archiving.withProblem(note) }
    }),

    dispose: async () => archiving.stop(),

    tool: Object.fromEntries(TOOL_NAMES.map((name) => [fullName(name), tool(name)])),

    // Left alone, v1 tells the model that every argument is required.
    async 'tool.definition'({ toolID }: { toolID: string }, definition: { jsonSchema?: object }): Promise<void> {
      const name = TOOL_NAMES.find((candidate) => fullName(candidate) === toolID)
      if (name) definition.jsonSchema = inputSchema(name)
    },

    async 'chat.params'({ sessionID }: { sessionID: string }, parameters: { temperature?: number }): Promise<void> {
      if (readers.has(sessionID)) parameters.temperature = readers.get(sessionID)
    },

    async 'experimental.chat.system.transform'(
      { sessionID = '' }: { sessionID?: string },
      { system }: { system: string[] },
    ): Promise<void> {
      if (readers.has(sessionID)) system.splice(0, system.length, READER_SYSTEM)
    },
  }
}

function commandHooks(answer: (typed: string, sessionId: string) => Promise<CommandReply>): object {
  return {
    async config(config: { command?: Record<string, object> }): Promise<void> {
      config.command = {
        ...config.command,
        [COMMAND.name]: { description: COMMAND.description, template: '$ARGUMENTS' },
      }
    },

    // v1 calls the model after every command, so it is at least told that there is nothing to do.
    async 'command.execute.before'(
      { command, sessionID, arguments: typed }: { command: string; sessionID: string; arguments?: string },
      { parts }: { parts: TextPart[] },
    ): Promise<void> {
      if (command !== COMMAND.name) return
      const { note, list } = await answer(typed ?? '', sessionID)
      const shown: TextPart = list
        ? { type: 'text', text: list, ignored: true, metadata: { kind: SESSION_LIST } }
        : { type: 'text', text: note }
      parts.splice(0, parts.length, shown, { type: 'text', text: ACKNOWLEDGE, synthetic: true })
    },
  }
}

function toolCall({ client }: V1Input, options: unknown, call: V1ToolCall): ToolContext {
  return {
    sessionId: call.sessionID,
    signal: call.abort,
    options,
    generate: (request) => generate({ client }, call, request),
    async permit(permission, patterns) {
      // The prompt for `edit` names the file by this field.
      const metadata = permission === 'edit' ? { filepath: patterns[0] } : {}
      await call.ask({ permission, patterns, always: patterns, metadata })
    },
    announce: (ids) => announce({ client }, ids),
  }
}

/** The terminal UI's server listens on no port, so only this client reaches it. */
async function announce({ client }: V1Input, ids: readonly string[]): Promise<boolean> {
  for (const id of ids) {
    const { data } = await client.session.get({ path: { id } })
    if (!data || (await client.session.update({ path: { id }, body: { title: data.title } })).error) return false
  }
  return true
}

/** v1 has no way to call a model outside a session, so one is made for the call. */
async function generate({ client: { session } }: V1Input, call: V1ToolCall, request: GenerateRequest): Promise<string> {
  const { parseError } = await import('../opencode/messages/parse.ts')
  const created = await session.create({ body: { parentID: call.sessionID, title: READER_TITLE } })
  if (!created.data) throw new Error(parseError(created.error) ?? 'OpenCode made no session for it')

  const path = { id: created.data.id }
  const stop = (): void => void session.abort({ path }).catch(() => {})
  readers.set(path.id, request.temperature)
  call.abort?.addEventListener('abort', stop)
  try {
    const { prompt: text, providerID, modelID } = request
    const body = { model: { providerID, modelID }, tools: { '*': false }, parts: [{ type: 'text', text }] }
    const { data, error } = await session.prompt({ path, body })
    const failure = parseError(error ?? data?.info?.error)
    if (failure) throw new Error(failure)
    return (data?.parts ?? []).flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n')
  } finally {
    call.abort?.removeEventListener('abort', stop)
    readers.delete(path.id)
    await session.delete({ path })
  }
}
