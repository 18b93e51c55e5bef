import { permissionPatterns, type ToolCall } from './call.ts'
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

type Transform<Editor> = { transform(edit: (editor: Editor) => void): Promise<unknown> }

/** The part of OpenCode 2's plugin context that we use. */
export interface V2Context {
  app?: { channel?: string }
  command: Transform<{ add(command: V2Command): void }>
  tool?: Transform<{ namespace(namespace: typeof NAMESPACE): void; add(tool: V2Tool): void }>
  session: {
    synthetic(note: { sessionID: string; text: string; description: string; resume: false }): Promise<unknown>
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

export async function setupV2(context: V2Context): Promise<void> {
  // OpenCode 1 calls this too, with a context that has no tools.
  if (!context.tool) return

  await context.command.transform((editor) =>
    editor.add({
      ...COMMAND,
      async execute({ sessionID, prompt }) {
        const { runCommand } = await import('./command.ts')
        const reply = await runCommand(prompt?.text ?? '', { sessionId: sessionID, channel: context.app?.channel })
        // The terminal UI shows `description`, and the model later reads `text`.
        await context.session.synthetic({ sessionID, text: reply, description: reply, resume: false })
      },
    }),
  )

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
}

function toolCall(context: V2Context, { sessionID, agent, signal }: V2ToolCall): ToolCall {
  return {
    sessionId: sessionID,
    channel: context.app?.channel,
    signal,
    async permit(folders) {
      const resources = permissionPatterns(folders)
      await context.permission.assert({ sessionID, agent, action: 'external_directory', resources, save: resources })
    },
    announce: async () => false,
  }
}
