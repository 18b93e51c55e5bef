import { openCodeProblem } from '../opencode/releases.ts'
import { startAutoArchive } from './auto-archive.ts'
import { READER_SYSTEM, READER_TITLE, type ToolContext } from './call.ts'
import { COMMAND, inputSchema, NAMESPACE, TOOL_NAMES, TOOLS } from './definitions.ts'

interface V2ToolCall {
  sessionID: string
  agent?: string
  signal?: AbortSignal
}

interface V2Tool {
  name: string
  description: string
  input: object
  options: { namespace: string }
  execute(input: unknown, call: V2ToolCall): Promise<{ content: string }>
}

interface V2Command {
  name: string
  description: string
  execute(call: { sessionID: string; prompt?: { text?: string } }): Promise<void>
}

interface V2ModelRequest {
  sessionID: string
  options: { temperature?: number }
  system: unknown[]
  tools: object
}

type Transform<Editor> = { transform(edit: (editor: Editor) => void): Promise<unknown> }

/** The part of OpenCode 2's plugin context that we use. */
export interface V2Context {
  app?: { channel?: string; version?: string }
  command: Transform<{ add(command: V2Command): void }>
  tool?: Transform<{ namespace(namespace: typeof NAMESPACE): void; add(tool: V2Tool): void }>
  options?: unknown
  session: {
    synthetic(note: { sessionID: string; text: string; description: string; resume: false }): Promise<unknown>
    create(session: {
      parentID: string
      title: string
      model: { providerID: string; id: string }
    }): Promise<{ id: string }>
    generate(request: { sessionID: string; prompt: string }): Promise<{ text: string }>
    remove(session: { sessionID: string }): Promise<unknown>
    hook(name: 'generate', adjust: (request: V2ModelRequest) => void): Promise<unknown>
  }
  permission: {
    assert(request: {
      sessionID: string
      agent?: string
      action: string
      resources: string[]
      save: string[]
    }): Promise<unknown>
  }
}

/** The temperature for each session that is reading another. */
const readers = new Map<string, number>()

export async function setupV2(context: V2Context): Promise<(() => void) | undefined> {
  // OpenCode 1 calls this too, with a context that has no tools.
  if (!context.tool) return undefined
  // The host shows this beside the plugin's name, and goes on without it.
  const problem = openCodeProblem(context.app?.version ?? '')
  if (problem) throw new Error(problem)

  const archiving = startAutoArchive({ options: context.options, channel: context.app?.channel, log: console.error })

  await context.command.transform((editor) =>
    editor.add({
      ...COMMAND,
      async execute({ sessionID, prompt }) {
        const { runCommand } = await import('./command.ts')
        // The terminal UI shows `description`, and the model later reads `text`.
        const tell = async (text: string, description = text): Promise<void> => {
          await context.session.synthetic({ sessionID, text, description, resume: false })
        }
        const call = { sessionId: sessionID, channel: context.app?.channel }
        const { note, list } = await runCommand(prompt?.text ?? '', call, tell)
        await tell(note, archiving.withProblem(list ?? note))
      },
    }),
  )

  await context.session.hook('generate', (request) => {
    const temperature = readers.get(request.sessionID)
    if (temperature === undefined) return
    request.options.temperature = temperature
    request.system = [{ type: 'text', text: READER_SYSTEM }]
    request.tools = {}
  })

  await context.tool.transform((editor) => {
    editor.namespace(NAMESPACE)
    for (const name of TOOL_NAMES) {
      editor.add({
        name,
        description: TOOLS[name].description,
        input: inputSchema(name),
        options: { namespace: NAMESPACE.name },
        async execute(input, call) {
          const { runTool } = await import('./run-tool.ts')
          return { content: await runTool(name, input, toolCall(context, call)) }
        },
      })
    }
  })
  return archiving.stop
}

function toolCall(context: V2Context, { sessionID, agent, signal }: V2ToolCall): ToolContext {
  return {
    sessionId: sessionID,
    channel: context.app?.channel,
    signal,
    async permit(action, resources) {
      await context.permission.assert({ sessionID, agent, action, resources, save: resources })
    },
    options: context.options,
    // `context.generate.text` needs no session, but drops the temperature.
    async generate({ prompt, providerID, modelID, temperature }) {
      const { id } = await context.session.create({
        parentID: sessionID,
        title: READER_TITLE,
        model: { providerID, id: modelID },
      })
      readers.set(id, temperature)
      try {
        return (await context.session.generate({ sessionID: id, prompt })).text
      } finally {
        readers.delete(id)
        await context.session.remove({ sessionID: id })
      }
    },
    announce: async () => false,
  }
}
