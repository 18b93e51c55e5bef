// Every row of a store that can hold what was said, in both generations' tables. Credentials are never among them.

import { asSqlValue, type Row } from '../../sqlite/database.ts'
import { JSON_LIST, quote, rowBytes } from '../../sqlite/sql.ts'
import { list, number, parseJson, text } from '../../support/narrow.ts'
import { CATALOGUE, CREDENTIAL_TABLES } from '../catalogue.ts'
import { internals } from '../internals.ts'
import type { Cell, CellValue } from '../rows/cells.ts'
import { ownedRows } from '../rows/ownership.ts'
import type { TableRow } from '../rows/transfer.ts'
import { isOnDisk, type Store } from '../store.ts'
import type { Zone } from './edit-data.ts'
import { holdsText } from './redactor.ts'

/** No session owns their rows: images, the instructions that were sent, and commands that are always allowed. */
const COMMON_TABLES = ['blob', 'instruction_blob', 'permission']
const ROWS_PER_BATCH = 1000

export interface RowBatch {
  table: string
  rowids: number[]
}

export interface TextRow extends TableRow {
  rowid: number
  /** Empty where it belongs to none. */
  session: string
  bytes: number
  /** It is over the limit, so only its key, owner and time were read. */
  isSkipped: boolean
}

/** In the order in which the rows lie in the file. With `sessions`, only their rows and blobs. */
export function textRowBatches(store: Store, sessions?: readonly string[], savedOnly = false): RowBatch[] {
  const { db, schema } = internals(store)
  const owned = ownedRows(schema).map(({ table }) => table)
  const leftOut = [...CREDENTIAL_TABLES, 'event_sequence', 'blob_ref']
  const tables = [...new Set([...owned, ...COMMON_TABLES, 'schedule'])].filter(
    (table) => schema.has(table) && !leftOut.includes(table) && (!savedOnly || isSaved(table)),
  )
  return tables.flatMap((table) => {
    const column = sessionColumn(store, table)
    const blobs =
      table === 'blob' &&
      schema.has('blob_ref') &&
      `hash IN (SELECT hash FROM blob_ref WHERE session_id IN ${JSON_LIST})`
    const where = column ? `${quote(column)} IN ${JSON_LIST}` : blobs
    if (sessions && !where) return []
    const sql = `SELECT json_group_array(rowid) FROM ${ownTable(store, table)} ${sessions ? `WHERE ${where}` : ''}`
    const found = list(parseJson(db.value(sql, ...(sessions ? [JSON.stringify(sessions)] : []))))
    const rowids = new Float64Array(found.map(number)).sort()
    return Array.from({ length: Math.ceil(rowids.length / ROWS_PER_BATCH) }, (_, index) => ({
      table,
      rowids: [...rowids.subarray(index * ROWS_PER_BATCH, (index + 1) * ROWS_PER_BATCH)],
    }))
  })
}

const isSaved = (table: string): boolean =>
  MESSAGE_TABLES.includes(table) || table === 'blob' || ['sessions', 'queue'].includes(CATALOGUE[table]?.kind ?? '')

/** Never the stand-in for a damaged table. An entry of the trash has only temporary views. */
const ownTable = (store: Store, table: string): string => `${isOnDisk(store) ? 'main.' : ''}${quote(table)}`

function sessionColumn(store: Store, table: string): string | undefined {
  const column = CATALOGUE[table]?.session ?? 'session_id'
  return internals(store).schema.has(table, column) ? column : undefined
}

/** Holds a read transaction until the loop ends. */
export function* readTextRows(store: Store, { table, rowids }: RowBatch, limit: number): Generator<TextRow> {
  const { db, schema } = internals(store)
  const [all, session] = [schema.columnNames(table), sessionColumn(store, table)]
  const isSmall = (name: string): boolean => !holdsText(name) || name.startsWith('time_')
  const size = rowBytes(all.filter((name) => !isSmall(name))) || '0'
  const columns = all.map((name) =>
    isSmall(name) ? quote(name) : `CASE WHEN ${size} <= ${limit} THEN ${quote(name)} END AS ${quote(name)}`,
  )
  const sql = `SELECT rowid AS _rowid, ${size} AS _bytes, ${columns} FROM ${ownTable(store, table)} WHERE rowid IN ${JSON_LIST}`
  for (const row of db.iterate(sql, JSON.stringify(rowids))) {
    const bytes = number(row._bytes)
    yield { table, row, rowid: number(row._rowid), session: text(row[session ?? '']), bytes, isSkipped: bytes > limit }
  }
}

export function cellOf(store: Store, { table, row, session, bytes }: TextRow, column: string): Cell {
  const key = internals(store).schema.primaryKey(table)
  return { table, column, key: key.map((name) => asSqlValue(row[name])), session, bytes }
}

/** What the cell must still hold when it is written. Text that is not valid UTF-8 changed in the reading, and is not compared. */
export function valueAsRead({ table, row, rowid }: TextRow, column: string): CellValue {
  const isExact = !text(row[column]).includes('\ufffd')
  return isExact
    ? asSqlValue(row[column])
    : { sql: `SELECT ${quote(column)} FROM main.${quote(table)} WHERE rowid = ?`, id: rowid }
}

/** What the user is told of a row. */
export const rowName = ({ table, row, session }: TextRow): string =>
  text(row.id) || `${table} of ${session || 'the store'}`

const MESSAGE_PLACES: Record<Zone, string> = {
  message: 'message',
  input: 'tool input',
  output: 'tool output',
  metadata: 'tool output',
  attachment: 'attachment',
}
const TABLE_PLACES: Record<string, string> = {
  event: 'event log',
  todo: 'todo',
  job: 'background job',
  blob: 'attachment',
  schedule: 'schedule',
  permission: 'saved permission',
}
const MESSAGE_TABLES = ['message', 'part', 'session_message', 'session_part']

/** Where a value is, in the user's words. */
export function placeOf(table: string, column: string, zone: Zone = 'message'): string {
  const kind = CATALOGUE[table]?.kind
  if (MESSAGE_TABLES.includes(table)) return MESSAGE_PLACES[zone]
  if (kind === 'sessions') return column === 'title' ? 'title' : /revert|diffs/.test(column) ? 'diff' : 'session data'
  if (kind === 'queue') return 'queued input'
  return TABLE_PLACES[table] ?? (/^instruction|context/.test(table) ? 'instructions' : 'session data')
}

/** From when on a row was part of what its session's model is sent. Undefined for one that never is. */
export function sentFrom({ table, row }: { table: string; row: Row }): number | undefined {
  // A v1 message's own row holds only the summary of its diffs.
  const isSent = (MESSAGE_TABLES.includes(table) && table !== 'message') || placeOf(table, '') === 'instructions'
  return isSent ? number(row.time_created) : undefined
}
