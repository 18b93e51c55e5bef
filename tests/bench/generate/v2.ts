// The rows that OpenCode 2.x writes for a session.
import { createHash } from 'node:crypto'
import { type AssistantDraft, diffOf, slugOf, type ToolDraft, type UserDraft } from './drafts.ts'
import type { Format } from './writer.ts'

export const v2: Format = {
  sessionTable: 'session_v2',
  countsCopiedSpend: false,
  projectColumns: (time) => ({ time_active: time }),
  projectFolderTable: 'worktree',

  begin(session, insert, random) {
    const { agent, model, fork } = session
    const forkEventId = random.id('msg', session.time)
    let seq = 0

    function write(type: string, time: number, updated: number, copied: boolean, data: object): string {
      seq += random.between(1, 8)
      const id = copied ? `${forkEventId}_${seq}` : random.id('msg', time)
      const times = { time_created: time, time_updated: updated }
      insert('session_message', { id, session_id: session.id, type, seq, ...times, data: JSON.stringify(data) })
      return id
    }

    function writeUser({ time, text, image }: UserDraft, copied: boolean): string {
      const data = { time: { created: time }, text }
      if (!image) return write('user', time, time, copied, data)
      const file = { mime: 'image/png', source: { type: 'inline' }, name: 'clipboard.png' }
      if (!image.blob) {
        return write('user', time, time, copied, { ...data, files: [{ data: image.png.toString('base64'), ...file }] })
      }
      const hash = createHash('sha256').update(image.png).digest('hex')
      const id = write('user', time, time, copied, { ...data, files: [{ ...file, uri: `media:${hash}` }] })
      if (!copied)
        insert('blob', { hash, mime: file.mime, bytes: image.png.length, data: image.png, time_created: time })
      insert('blob_ref', { session_id: session.id, message_id: id, hash, seq })
      return id
    }

    function writeAssistant(draft: AssistantDraft, copied: boolean): string {
      const { time: created, completed, reasoning, text, tools, cost, tokens } = draft
      const content: object[] = []
      if (reasoning) content.push({ type: 'reasoning', text: reasoning, time: { created, completed: created + 1 } })
      if (text) content.push({ type: 'text', text })
      for (const tool of tools) {
        const time = { created, ran: created + 1, completed }
        const id = `call_${random.hex(16)}`
        content.push({
          type: 'tool',
          id,
          name: tool.name === 'recorded' ? tool.tool : tool.name,
          executed: false,
          state: toolState(tool),
          time,
        })
      }
      const files = tools.flatMap((tool) => (tool.name === 'edit' || tool.name === 'write' ? [tool.path] : []))
      const id = write('assistant', created, completed, copied, {
        time: { created, streamed: completed, completed },
        agent,
        model,
        content,
        snapshot: { start: random.hex(40), end: random.hex(40), files },
        finish: tools.length > 0 ? 'tool-calls' : 'stop',
        rawFinish: tools.length > 0 ? 'tool_calls' : 'stop',
        cost,
        tokens,
      })
      if (tools.length === 0) {
        write('idle', completed, completed, copied, { time: { created: completed }, outcome: 'succeeded' })
      }
      return id
    }

    return {
      add(draft, copied) {
        if (draft.type === 'user') return writeUser(draft, copied)
        if (draft.type === 'assistant') return writeAssistant(draft, copied)
        const { time, completed, summary, cost, tokens } = draft
        const data = { time: { created: time }, status: 'completed', reason: 'auto', model, summary, cost, tokens }
        return write('compaction', time, completed, copied, data)
      },
      end: (updated) => ({
        seq,
        columns: {
          slug: slugOf(session),
          title: session.title ?? null,
          version: '2.2.5',
          fork_session_id: fork?.sessionId ?? null,
          fork_boundary: fork ? JSON.stringify({ type: 'through', messageID: fork.messages.at(-1)!.id }) : null,
          time_busy: seq > 0 ? session.time : null,
          time_idle: seq > 0 ? updated : null,
          idle_outcome: seq > 0 ? 'succeeded' : null,
        },
      }),
    }
  },
}

function toolState(tool: ToolDraft): object {
  const { name: _name, output, failed, ...fields } = tool
  const input = tool.name === 'recorded' ? tool.input : { ...fields, sessionId: undefined }
  if (failed) return { status: 'error', input, error: { type: 'tool.execution', message: output } }
  const metadata = { ...toolMetadata(tool), truncated: false }
  return { status: 'completed', input, content: [{ type: 'text', text: output }], metadata }
}

function toolMetadata(tool: ToolDraft): object {
  switch (tool.name) {
    case 'shell':
      return { status: 'completed', exit: 0 }
    case 'edit':
      return { files: [{ file: tool.path, status: 'modified', ...diffOf(tool) }] }
    case 'todowrite':
      return { todos: tool.todos }
    case 'subagent':
      return { sessionID: tool.sessionId, status: 'completed' }
    default:
      return {}
  }
}
