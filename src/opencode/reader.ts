import type { Message } from '../model/message.ts'
import type { Todo } from '../model/session.ts'

/** Where a part, or a whole message, is found. */
export interface MessageAddress {
  sessionId: string
  messageId: string
}

export interface MessageVersion {
  id: string
  version: number
}

export interface LastSaid {
  id: string
  updated: number
}

/** What tables other than the queue's hold. */
export type StoredReader = Omit<Reader, 'queuedIds'>

/** Everything about reading conversations that differs between generations. */
export interface Reader {
  /** Input that waits to be sent to the model, oldest first. */
  queuedIds(sessionId: string): string[]
  /** The stored messages in conversation order. `readOutline` adds the queued ones. */
  messageIds(sessionId: string): string[]
  /** Queued ones included, newest first, each with a version that differs after the host has written to it. Reads no message. */
  messageVersions(sessionId: string): MessageVersion[]
  /** Stored or queued; undefined if it is gone. A broken or oversized one comes back with the role `unreadable`. */
  message(id: string): Message | undefined
  /** The stored messages in order. Text, tool output and attached data may be missing, and parts out of order. */
  messagesForCounting(sessionId: string): Iterable<Message>
  /** The last thing said in a session. Undefined if nothing was. */
  lastSaid(sessionId: string): LastSaid | undefined
  /** Every model that replied, as `provider/model`, in order of first use. */
  modelsUsed(sessionId: string): string[]
  /** Accepts a message id or a part id. */
  locate(id: string): MessageAddress | undefined
  /** Stored messages, less the end-of-turn marks that v2 keeps among them. */
  messageCount(sessionId: string): number
  /** The bytes of the conversation's rows, without the event log. */
  conversationBytes(sessionId: string): number
  /** The start of the first thing that the user typed. */
  firstPrompt(sessionId: string): string | null
  lastReply(sessionId: string): { agent: string | null; model: string | null }
  todos(sessionId: string): Todo[]
  /** Sessions that the store marks as in the middle of a turn. A crashed host leaves such claims behind. */
  claimedIds(among?: readonly string[]): string[]
}
