// Sessions as they are to be written, before either generation's format is chosen.

export interface Project {
  id: string
  directory: string
}

export interface ModelName {
  providerID: string
  id: string
}

export interface SessionDraft {
  id: string
  project: Project
  time: number
  title?: string
  agent: string
  model: ModelName
  parentId?: string
  /** The messages that a fork copies from its source, with their ids there. */
  fork?: { sessionId: string; messages: { id: string; draft: MessageDraft }[] }
  archived?: boolean
}

export interface Tokens {
  input: number
  output: number
  reasoning: number
  cache: { read: number; write: number }
}

export interface Spend {
  cost: number
  tokens: Tokens
}

export interface Todo {
  content: string
  status: 'pending' | 'in_progress' | 'completed'
}

export type ToolDraft = { output: string; failed?: boolean } & (
  | { name: 'read'; path: string }
  | { name: 'grep'; pattern: string }
  | { name: 'shell'; command: string }
  | { name: 'edit'; path: string; oldString: string; newString: string }
  | { name: 'write'; path: string; content: string }
  | { name: 'todowrite'; todos: Todo[] }
  | { name: 'subagent'; agent: string; description: string; prompt: string; sessionId: string }
  /** A call from a real session, as it was. */
  | { name: 'recorded'; tool: string; input: object }
)

export interface UserDraft {
  type: 'user'
  time: number
  text: string
  /** On 2.x, `blob` puts it in the blob table instead of inline. */
  image?: { png: Buffer; blob?: boolean }
}

/** One step of the model. A step without tools ends the turn. */
export interface AssistantDraft extends Spend {
  type: 'assistant'
  time: number
  completed: number
  reasoning?: string
  text?: string
  tools: ToolDraft[]
}

export interface CompactionDraft extends Spend {
  type: 'compaction'
  time: number
  completed: number
  summary: string
}

export type MessageDraft = UserDraft | AssistantDraft | CompactionDraft

export function diffOf({ path, oldString, newString }: { path: string; oldString: string; newString: string }) {
  const removed = oldString.split('\n').map((line) => `-${line}`)
  const added = newString.split('\n').map((line) => `+${line}`)
  const head = [`--- ${path}`, `+++ ${path}`, `@@ -1,${removed.length} +1,${added.length} @@`]
  return { patch: [...head, ...removed, ...added, ''].join('\n'), additions: added.length, deletions: removed.length }
}

const SLUG_WORDS = [
  ['brave', 'calm', 'cosmic', 'eager', 'jolly', 'misty', 'quiet', 'sunny'],
  ['canyon', 'circuit', 'falcon', 'harbor', 'meadow', 'otter', 'squid'],
]

export function slugOf(session: SessionDraft): string {
  return SLUG_WORDS.map((words) => words[session.time % words.length]).join('-')
}
