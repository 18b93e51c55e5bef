// A message of any generation of OpenCode. Times are epoch milliseconds, costs US dollars.

import type { Fields } from '../support/narrow.ts'
import type { Tokens } from './session.ts'

export type Role =
  | 'user'
  | 'assistant'
  /** A command that the user typed; its one tool part has the command and output. */
  | 'shell'
  /** Its text is the summary that replaced the earlier context. */
  | 'compaction'
  /** Text from the host or a plugin: reminders, system messages, skills. */
  | 'note'
  /** A change of model, agent or directory, which its text describes. */
  | 'switch'
  /** The end of a turn. */
  | 'idle'
  /** A type from a later OpenCode, kept whole in one `other` part. */
  | 'unknown'
  /** Broken or over the size limit; `error` says which. */
  | 'unreadable'

export interface Message {
  id: string
  sessionId: string
  role: Role
  /** The host's own name for it: v2's `type`, v1's `role`. */
  kind: string
  created: number
  completed: number | null
  agent: string | null
  /** `provider/model`. */
  model: string | null
  cost: number
  tokens: Tokens | null
  finish: string | null
  error: string | null
  /** Files that changed during this step, absolute or relative to the top of the session's checkout. */
  changedFiles: string[]
  parts: Part[]
  bytes: number
  /** It waits to be handed to the model, and is not yet one of the session's stored messages. */
  queued: boolean
}

export interface Attachment {
  mime: string
  name: string | null
  /** A `data:` URI, `media:<hash>` for a row of the blob table, or a link such as `file:`. */
  uri: string
}

export interface ToolCall {
  type: 'tool'
  name: string
  callId: string
  /** `completed`, `error`, or one of the host's words for unfinished. */
  status: string
  /** An object, or a string while it is still streaming. */
  input: unknown
  output: string
  error: string | null
  attachments: Attachment[]
  metadata: Fields
  started: number | null
  ended: number | null
  /** The sub-agent session that this call started. */
  childId: string | null
}

export type PartContent =
  /** `synthetic` text was put there by the host or a plugin, not typed. */
  | { type: 'text'; text: string; synthetic: boolean }
  | { type: 'reasoning'; text: string }
  | ({ type: 'file' } & Attachment)
  | ToolCall
  /** Bookkeeping with nothing to read, such as v1's `step-start`. */
  | { type: 'marker'; kind: string }
  | { type: 'other'; kind: string; data: unknown }
  | { type: 'unreadable'; problem: string }

/** The id is `<messageId>#<index>` on v2 and the part's own on v1. */
export type Part = PartContent & { id: string }

/** Marks the v1 part in which `/list_sessions` shows the user every project's sessions. It is not read as text. */
export const SESSION_LIST = 'session-list'
