// Reading a store past its damaged pages. What cannot be read is marked in place, and nothing here runs on a sound store.

import type { Message } from '../../model/message.ts'
import { asSqlValue, type Database } from '../../sqlite/database.ts'
import { Schema } from '../../sqlite/schema.ts'
import { isDamage, pageFaults, unlessDamaged } from '../../sqlite/soundness.ts'
import { columnList, quote } from '../../sqlite/sql.ts'
import { strings } from '../../support/narrow.ts'
import { CATALOGUE, CREDENTIAL_TABLES } from '../catalogue.ts'
import type { StoreInternals } from '../internals.ts'
import { baseMessage } from '../messages/parse.ts'

export const UNREADABLE_TITLE = 'Unreadable session (damaged page)'

/** Too large to copy. The reader goes round their damage a message at a time. */
const LARGE = ['message', 'part', 'session_message', 'session_part', 'event', 'blob']

/** The stores in which this thread has met damage. */
export const damagedStores = new Set<string>()

/** For after a failure, as it may have to read the whole file. */
export function isDamaged({ path }: { path: string }): boolean {
  if (!damagedStores.has(path) && pageFaults(path, 'quick').length > 0) damagedStores.add(path)
  return damagedStores.has(path)
}

/**
 * Hides each small table that is damaged behind a temporary one of the same name, which holds the rows that can be read,
 * so that every query on it works again.
 */
export function coverDamagedTables(db: Database): void {
  damagedStores.add(db.path)
  // With this, SQLite overlooks that the file ends too soon. It would also overlook tables whose definitions are lost.
  db.exec('PRAGMA writable_schema = ON')
  db.all('SELECT sql FROM main.sqlite_schema')
  const schema = new Schema(db)
  for (const table of schema.tables) {
    if (!(table in CATALOGUE) || LARGE.includes(table) || CREDENTIAL_TABLES.includes(table)) continue
    const isSound = unlessDamaged(
      () => db.value(`PRAGMA main.quick_check(${quote(table)})`) === 'ok',
      () => false,
    )
    if (!isSound) cover(db, schema, table)
  }
}

function cover(db: Database, schema: Schema, table: string): void {
  const [name, columns] = [quote(table), schema.columnNames(table)]
  const [key = 'rowid'] = schema.primaryKey(table)
  const keys = new Map<unknown, unknown>()
  const orders = ['NOT INDEXED ORDER BY rowid', 'NOT INDEXED ORDER BY rowid DESC', `ORDER BY ${quote(key)}`]
  for (const order of orders) {
    const rows = db.iterate(`SELECT rowid AS row, ${quote(key)} AS key FROM main.${name} ${order}`)
    unlessDamaged(
      () => rows.forEach(({ row, key }) => void keys.set(row, key)),
      () => {},
    )
  }
  db.exec(`CREATE TEMP TABLE ${name} (${columnList(columns)})`)
  for (const column of columns.filter((one) => [key, 'parent_id', 'session_id'].includes(one)))
    db.exec(`CREATE INDEX temp.${quote(`${table}:${column}`)} ON ${name} (${quote(column)})`)
  const copy = `INSERT INTO temp.${name} (rowid, ${columnList(columns)}) SELECT rowid, ${columnList(columns)} FROM main.${name} WHERE rowid = ?`
  const mark = `INSERT INTO temp.${name} (rowid, id, title, directory, time_created, time_updated) VALUES (?, ?, ?, '', 0, 0)`
  for (const [row, id] of keys) {
    const isCopied = unlessDamaged(
      () => db.run(copy, asSqlValue(row)).changes > 0,
      () => false,
    )
    if (!isCopied && CATALOGUE[table]?.kind === 'sessions')
      db.run(mark, asSqlValue(row), asSqlValue(id), UNREADABLE_TITLE)
  }
}

export const DAMAGED = 'damaged'

const ON_DAMAGED_PAGE = 'is unreadable: it lies on a damaged page of the store.'

export const damageProblem = (what: string): string => `${what} ${ON_DAMAGED_PAGE}`
export const isDamageProblem = (problem: string): boolean => problem.endsWith(ON_DAMAGED_PAGE)

/** Stands for all of a session's messages, where not even their ids can be read. */
const listId = (sessionId: string): string => `msg_all_of_${sessionId}`

type Reader = StoreInternals['reader']

/** The same reader, which marks a message on a damaged page as unreadable, and does without what else lies on one. */
export function pastDamage(db: Database, reader: Reader): Reader {
  const orElse =
    <Result>(read: (id: string) => Result, instead: (id: string) => Result) =>
    (id: string): Result =>
      unlessDamaged(
        () => read(id),
        () => instead(id),
      )
  const sessionOf = new Map<string, string>()

  const idsFrom = (source: string) => (sessionId: string) =>
    strings(
      db.column(
        `SELECT id FROM ${reader.messageTable} ${source} WHERE session_id = ? ORDER BY time_created, id`,
        sessionId,
      ),
    )
  // An index has the ids without the table, and the table has them without an index.
  const remainingIds = orElse(
    idsFrom(''),
    orElse(idsFrom('NOT INDEXED'), (sessionId) => [listId(sessionId)]),
  )
  const messageIds = orElse(reader.messageIds, (sessionId) => {
    const ids = remainingIds(sessionId)
    for (const id of ids) sessionOf.set(id, sessionId)
    return ids
  })
  const marked = (id: string): Message => ({
    ...baseMessage({ id, session_id: sessionOf.get(id) }, 'unreadable', DAMAGED, {}),
    error: damageProblem(`Message ${id}`),
  })
  const stored = orElse(reader.message, marked)
  const message = (id: string): Message | undefined => stored(id) ?? (sessionOf.has(id) ? marked(id) : undefined)

  return {
    ...reader,
    messageIds,
    message,
    *messagesForCounting(sessionId) {
      const given = new Set<string>()
      try {
        for (const one of reader.messagesForCounting(sessionId)) {
          given.add(one.id)
          yield one
        }
      } catch (error) {
        if (!isDamage(error)) throw error
        for (const id of messageIds(sessionId)) if (!given.has(id)) yield message(id) ?? marked(id)
      }
    },
    messageVersions: orElse(reader.messageVersions, (id) =>
      messageIds(id)
        .map((one) => ({ id: one, version: 0 }))
        .reverse(),
    ),
    messageCount: orElse(reader.messageCount, (id) => messageIds(id).length),
    queuedIds: orElse(reader.queuedIds, () => []),
    lastSaid: orElse(reader.lastSaid, () => undefined),
    modelsUsed: orElse(reader.modelsUsed, () => []),
    conversationBytes: orElse(reader.conversationBytes, () => 0),
    firstPrompt: orElse(reader.firstPrompt, () => null),
    lastReply: orElse(reader.lastReply, () => ({ agent: null, model: null })),
    todos: orElse(reader.todos, () => []),
    // Nothing is changed through a reader of this kind, so no guard depends on it.
    claimedIds: (among) =>
      unlessDamaged(
        () => reader.claimedIds(among),
        () => [],
      ),
  }
}
