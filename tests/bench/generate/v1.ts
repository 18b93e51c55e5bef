// The rows that OpenCode 1.x writes for a session, with the event log that repeats them.
import { join } from 'node:path'
import {
  type AssistantDraft,
  diffOf,
  type SessionDraft,
  slugOf,
  type Todo,
  type ToolDraft,
  type UserDraft,
} from './drafts.ts'
import type { Format } from './writer.ts'

const VERSION = '1.19.5'

export const v1: Format = {
  sessionTable: 'session',
  countsCopiedSpend: true,
  projectColumns: () => ({}),
  projectFolderTable: 'project_directory',

  begin(session, insert, random) {
    const { id: sessionID, model, project } = session
    const { directory } = project
    const modelFields = { providerID: model.providerID, modelID: model.id }
    const title = session.title ?? `New session - ${new Date(session.time).toISOString()}`
    let seq = -1
    let copies = 0
    let promptId = ''
    let todos: Todo[] = []

    function log(type: string, time: number, data: object) {
      seq += 1
      const id = random.id('evt', time)
      insert('event', { id, aggregate_id: sessionID, seq, type, data: JSON.stringify({ sessionID, ...data }) })
    }

    function write(time: number, updated: number, copied: boolean, info: object, parts: object[]): string {
      // A fork's copies keep their times, but their ids date from the forking.
      const [idTime, counter] = copied ? [session.time, ++copies] : [time, 1]
      const id = random.id('msg', idTime, counter)
      const common = { session_id: sessionID, time_created: time, time_updated: updated }
      insert('message', { id, ...common, data: JSON.stringify(info) })
      log('message.updated.1', time, { info: { id, sessionID, ...info } })
      for (const [index, part] of parts.entries()) {
        const partId = random.id('prt', idTime, index + 1)
        insert('part', { id: partId, message_id: id, ...common, data: JSON.stringify(part) })
        log('message.part.updated.1', time, { part: { id: partId, sessionID, messageID: id, ...part }, time })
      }
      return id
    }

    function writeUser(time: number, copied: boolean, parts: object[]): string {
      const info = { role: 'user', time: { created: time }, agent: session.agent, model: modelFields }
      promptId = write(time, time, copied, info, parts)
      return promptId
    }

    function writeAssistant(draft: AssistantDraft, copied: boolean, summary?: true): string {
      const { time: start, completed: end, reasoning, text, tools, cost, tokens } = draft
      const finish = tools.length > 0 ? 'tool-calls' : 'stop'
      const snapshot = random.hex(40)
      const parts: object[] = [{ snapshot, type: 'step-start' }]
      if (reasoning) parts.push({ type: 'reasoning', text: reasoning, time: { start, end } })
      if (text) parts.push({ type: 'text', text, time: { start, end } })
      for (const tool of tools) {
        if (tool.name === 'todowrite') todos = tool.todos
        parts.push(toolPart(tool, session, `call_${random.hex(16)}`, { start, end }))
      }
      parts.push({ reason: finish, snapshot, type: 'step-finish', tokens, cost })
      const files = tools.flatMap((tool) => (tool.name === 'edit' || tool.name === 'write' ? [tool.path] : []))
      if (files.length > 0) {
        parts.push({ type: 'patch', hash: snapshot, files: files.map((file) => join(directory, file)) })
      }

      const agent = summary ? 'compaction' : session.agent
      const place = {
        parentID: promptId,
        role: 'assistant',
        mode: agent,
        agent,
        path: { cwd: directory, root: directory },
      }
      const time = { created: start, completed: end }
      return write(start, end, copied, { ...place, summary, cost, tokens, ...modelFields, time, finish }, parts)
    }

    const slug = slugOf(session)
    const time = { created: session.time, updated: session.time }
    const info = { id: sessionID, slug, projectID: project.id, directory, path: '', title, version: VERSION, time }
    log('session.created.1', session.time, { info })

    return {
      add(draft, copied) {
        if (draft.type === 'user') return writeUser(draft.time, copied, promptParts(draft))
        if (draft.type === 'assistant') return writeAssistant(draft, copied)
        writeUser(draft.time - 1, copied, [{ type: 'compaction', auto: true }])
        return writeAssistant({ ...draft, type: 'assistant', text: draft.summary, tools: [] }, copied, true)
      },
      end(updated) {
        for (const [position, { content, status }] of todos.entries()) {
          const times = { time_created: updated, time_updated: updated }
          insert('todo', { session_id: sessionID, content, status, priority: 'medium', position, ...times })
        }
        return { seq, columns: { slug, title, version: VERSION } }
      },
    }
  },
}

function promptParts({ text, image }: UserDraft): object[] {
  if (!image) return [{ type: 'text', text }]
  const url = `data:image/png;base64,${image.png.toString('base64')}`
  return [
    { type: 'text', text },
    { type: 'file', mime: 'image/png', filename: 'clipboard.png', url },
  ]
}

function toolPart(draft: ToolDraft, session: SessionDraft, callID: string, time: object): object {
  const { tool, title, input, metadata } = describeCall(draft, session)
  const state = draft.failed
    ? { status: 'error', input, error: draft.output, time }
    : { status: 'completed', input, output: draft.output, metadata: { ...metadata, truncated: false }, title, time }
  return { type: 'tool', tool, callID, state }
}

function describeCall(draft: ToolDraft, session: SessionDraft) {
  const filePath = 'path' in draft ? join(session.project.directory, draft.path) : undefined
  switch (draft.name) {
    case 'recorded':
      return { tool: draft.tool, title: '', input: draft.input }
    case 'read':
      return { tool: 'read', title: draft.path, input: { filePath } }
    case 'grep':
      return { tool: 'grep', title: draft.pattern, input: { pattern: draft.pattern } }
    case 'shell':
      return { tool: 'bash', title: draft.command, input: { command: draft.command }, metadata: { exit: 0 } }
    case 'write':
      return { tool: 'write', title: draft.path, input: { filePath, content: draft.content } }
    case 'todowrite':
      return { tool: 'todowrite', title: 'Todos', input: { todos: draft.todos }, metadata: { todos: draft.todos } }
    case 'edit': {
      const diff = diffOf(draft)
      const input = { filePath, oldString: draft.oldString, newString: draft.newString }
      const metadata = { diff: diff.patch, filediff: { file: filePath, ...diff } }
      return { tool: 'edit', title: draft.path, input, metadata }
    }
    case 'subagent': {
      const input = { subagent_type: draft.agent, description: draft.description, prompt: draft.prompt }
      const metadata = { parentSessionId: session.id, sessionId: draft.sessionId }
      return { tool: 'task', title: draft.description, input, metadata }
    }
  }
}
