import type { Attachment, Message } from '../../model/message.ts'
import { validJson } from '../../sqlite/sql.ts'
import { optionalText } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import type { LastSaid } from '../reader.ts'
import type { Store } from '../store.ts'

/** A session's message ids in order, the queued ones last. With `store.reader.message(id)` this gives random access to any length. */
export interface Outline {
  ids: string[]
  /** Stored messages from this index on were reverted; queued ones never are. It is `ids.length` where none were. */
  revertedFrom: number
}

export function readOutline(store: Store, sessionId: string): Outline {
  const ids = conversationIds(store, sessionId)
  const index = ids.indexOf(revertedMessageId(store, sessionId) ?? '')
  return { ids, revertedFrom: index < 0 ? ids.length : index }
}

export function conversationIds({ reader }: Store, sessionId: string): string[] {
  // The queue is read first, so that a prompt delivered in between is seen in both places rather than in neither.
  const queued = reader.queuedIds(sessionId)
  return [...new Set([...reader.messageIds(sessionId), ...queued])]
}

/** The first message of a staged revert. */
export function revertedMessageId(store: Store, sessionId: string): string | null {
  const { db, schema, reader } = internals(store)
  const table = reader.sessionTable
  if (!schema.has(table, 'revert')) return null
  // The host writes the id first, before diffs that can be too large to parse.
  const start = db.value(`SELECT substr(revert, 1, 200) FROM ${table} WHERE id = ?`, sessionId)
  if (typeof start !== 'string') return null
  return (
    /^\{"messageID":"([^"\\]+)"/.exec(start)?.[1] ??
    optionalText(db.value(`SELECT ${validJson('revert')} ->> 'messageID' FROM ${table} WHERE id = ?`, sessionId))
  )
}

/** One message at a time, holding no lock in between. Any that were removed meanwhile are passed over. */
export function* readMessages(store: Store, ids: Iterable<string>): Generator<Message> {
  for (const id of ids) {
    const message = store.reader.message(id)
    if (message) yield message
  }
}

/** Undefined for a link to a file elsewhere, or a blob that is gone. */
export function attachmentBytes(store: Store, { uri }: Pick<Attachment, 'uri'>): Uint8Array | undefined {
  const { db, schema } = internals(store)
  if (uri.startsWith('media:')) {
    const bytes = schema.has('blob') && db.value('SELECT data FROM blob WHERE hash = ?', uri.slice('media:'.length))
    return bytes instanceof Uint8Array ? bytes : undefined
  }
  return inlineBytes(uri)
}

/** Undefined for anything but a `data:` URI. */
export function inlineBytes(uri: string): Buffer | undefined {
  const comma = uri.indexOf(',')
  if (!uri.startsWith('data:') || comma < 0) return undefined
  const payload = uri.slice(comma + 1)
  if (uri.slice(0, comma).endsWith(';base64')) return Buffer.from(payload, 'base64')
  return Buffer.from(process.getBuiltinModule('node:querystring').unescape(payload))
}

/** The messages of these sessions together. */
export function countMessages({ reader }: Store, ids: readonly string[]): number {
  return ids.reduce((sum, id) => sum + reader.messageCount(id), 0)
}

/** Whether the store has this message, as last changed at that time or later. */
export function hasVersion(store: Store, { id, updated }: LastSaid): boolean {
  const { db, reader } = internals(store)
  return db.get(`SELECT 1 FROM ${reader.messageTable} WHERE id = ? AND time_updated >= ?`, id, updated) !== undefined
}
