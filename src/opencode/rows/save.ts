// Saves the rows of sessions as copies, from which they can be put into the store.

import type { SavedRows, SavedTable } from '../../sqlite/copies.ts'
import { copyTable, ensureCopyTable } from '../../sqlite/copies.ts'
import type { SqlValue } from '../../sqlite/database.ts'
import type { Schema } from '../../sqlite/schema.ts'
import { columnList, JSON_LIST, quote, rowBytes } from '../../sqlite/sql.ts'
import { number, optionalNumber, strings, text } from '../../support/narrow.ts'
import { storedMessageCount } from '../convert/migration.ts'
import { internals } from '../internals.ts'

import type { Store } from '../store.ts'
import { generationsOf } from '../store.ts'
import { ownedRows, SESSION_TABLES, sharedRows, WITH_MEMBERS } from './ownership.ts'
import type { TableRow } from './transfer.ts'

/** A session with its sub-agents, as saved rows. */
export interface SavedTree extends SavedRows {
  id: string
  members: string[]
}

export interface SavedContent extends Pick<SavedTree, 'members' | 'tables'> {
  messages: number
  bytes: number
}

interface SourceTable extends Omit<SavedTable, 'rows'> {
  /** The end of a SELECT of the members' rows. */
  from: string
  size: string
}

/** Copies sessions out of the store, whole or only as the keys of their rows. Use it in one transaction. */
export class TreeSaver {
  readonly #store: Store
  readonly #sources: SourceTable[]

  constructor(store: Store, extent: 'whole' | 'keys') {
    const { db, schema } = internals(store)
    const owned = ownedRows(schema)
    this.#store = store
    this.#sources = [...owned, ...sharedRows(schema, owned)].map(({ table, where }) => {
      const [all, key] = [schema.columnNames(table), keyOf(internals(store).schema, table)]
      const from = `FROM main.${quote(table)} WHERE ${where}`
      return { table, key, columns: extent === 'keys' ? key : all, size: rowBytes(all), from }
    })
    for (const { table, columns } of this.#sources) ensureCopyTable(db, table, columns)
  }

  bytesOf(members: readonly string[]): number {
    const bytesIn = ({ size, from }: SourceTable): unknown =>
      internals(this.#store).db.value(`${WITH_MEMBERS} SELECT sum(${size}) ${from}`, JSON.stringify(members))
    return this.#sources.reduce((sum, source) => sum + number(bytesIn(source)), 0)
  }

  save(entryId: number, members: string[], onTable: () => void): SavedContent {
    const { db } = internals(this.#store)
    let bytes = 0
    const tables = this.#sources.flatMap(({ table, columns, key, size, from }): SavedTable[] => {
      onTable()
      const { changes: rows } = db.run(
        `${WITH_MEMBERS} INSERT INTO ${copyTable(table)} (_entry, _bytes, ${columnList(columns)})
         SELECT ?, ${size}, ${columnList(columns)} ${from}`,
        JSON.stringify(members),
        entryId,
      )
      if (rows === 0) return []
      bytes += number(db.value(`SELECT sum(_bytes) FROM ${copyTable(table)} WHERE _entry = ?`, entryId))
      return [{ table, columns, key, rows }]
    })
    return { members, tables, bytes, messages: storedMessageCount(this.#store, members) }
  }
}

function keyOf(schema: Schema, table: string, columns = schema.columnNames(table)): string[] {
  const primary = schema.primaryKey(table)
  return primary.length > 0 ? primary : columns
}

const sizeOf = (value: SqlValue): number =>
  typeof value === 'string' || value instanceof Uint8Array ? value.length : 8

/** Saves rows from elsewhere as if they had been taken out of this store. */
export function saveRows(store: Store, entryId: number, rows: Iterable<TableRow>): SavedContent {
  const { db, schema, reader } = internals(store)
  const tables = new Map<string, SavedTable & { insert: string }>()
  const members: string[] = []
  let total = 0
  let messages = 0

  for (const { table, row } of rows) {
    if (!schema.has(table)) continue
    let saved = tables.get(table)
    if (!saved) {
      const columns = schema.columnNames(table).filter((name) => name in row)
      const insert = `INSERT INTO ${copyTable(table)} (_entry, _bytes, ${columnList(columns)}) VALUES (?, ?${', ?'.repeat(columns.length)})`
      ensureCopyTable(db, table, columns)
      saved = { table, columns, key: keyOf(schema, table, columns), rows: 0, insert }
      tables.set(table, saved)
    }
    const values = saved.columns.map((name) => (row[name] ?? null) as SqlValue)
    const bytes = values.reduce((sum: number, value) => sum + sizeOf(value), 0)
    db.run(saved.insert, entryId, bytes, ...values)
    saved.rows++
    total += bytes
    if (table === reader.messageTable && row.type !== 'idle') messages++
    if (table === reader.sessionTable) members.push(text(row.id))
  }

  return { members, messages, bytes: total, tables: Array.from(tables.values(), ({ insert: _, ...saved }) => saved) }
}

/** Whether the tree has sessions in the tables that this store reads. */
export function isSavedFrom(store: Store, { tables }: SavedRows): boolean {
  return tables.some(({ table }) => table === internals(store).reader.sessionTable)
}

export interface MessageTime {
  time: number
  sessionId: string
  /** The saved tree that it is in, if it is not in the store. */
  entryId?: number
}

/** The messages, in the store and among these saved trees, that were made at one of these times. */
export function messagesMadeAt(store: Store, saved: readonly SavedRows[], times: readonly number[]): MessageTime[] {
  const entryIds = new Set(saved.map(({ entryId }) => entryId))
  const at = (from: string, entry: string): MessageTime[] =>
    internals(store)
      .db.all(
        `SELECT time_created, session_id, ${entry} AS entry FROM ${from} WHERE time_created IN ${JSON_LIST}`,
        JSON.stringify(times),
      )
      .map((row) => ({
        time: number(row.time_created),
        sessionId: text(row.session_id),
        entryId: optionalNumber(row.entry) ?? undefined,
      }))
  return generationsOf(store).flatMap((home) => {
    const { messageTable } = internals(home).reader
    const anySaved = saved.some(({ tables }) => tables.some(({ table }) => table === messageTable))
    const copies = anySaved ? at(copyTable(messageTable), '_entry') : []
    return [...at(messageTable, 'NULL'), ...copies.filter(({ entryId = 0 }) => entryIds.has(entryId))]
  })
}

/** For each session in these saved trees: its own id, and that of its parent. */
export function savedRelatives(
  store: Store,
  saved: readonly SavedRows[],
): { sessionId: string; entryId: number; relativeId: string }[] {
  return SESSION_TABLES.flatMap((table) => {
    const entryIds = saved
      .filter(({ tables }) => tables.some((one) => one.table === table))
      .map(({ entryId }) => entryId)
    if (entryIds.length === 0) return []
    const sql = `SELECT _entry, id, parent_id FROM ${copyTable(table)} WHERE _entry IN ${JSON_LIST}`
    return internals(store)
      .db.all(sql, JSON.stringify(entryIds))
      .flatMap((row) =>
        strings([row.id, row.parent_id]).map((relativeId) => ({
          sessionId: text(row.id),
          entryId: number(row._entry),
          relativeId,
        })),
      )
  })
}
