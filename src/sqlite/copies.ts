// Copies of another database's rows, kept in the database that is attached as `undo`.

import { number, strings } from '../support/narrow.ts'
import type { Database } from './database.ts'
import type { Step } from './paced-writer.ts'
import { quote } from './sql.ts'

export interface SavedTable {
  table: string
  /** The columns that the table had when it was saved. */
  columns: string[]
  /** What tells its rows apart. */
  key: string[]
  rows: number
}

/** The rows that were saved under one number. */
export interface SavedRows {
  entryId: number
  tables: SavedTable[]
}

const CHUNK_ROWS = 200
export const CHUNK_BYTES = 2 * 1024 * 1024

export const COPY_PREFIX = 'copy:'
export const copyTable = (table: string): string => `undo.${quote(COPY_PREFIX + table)}`

/** There is a table of copies for each table, with the same columns and no types to coerce them. */
export function ensureCopyTable(db: Database, table: string, columns: readonly string[]): void {
  db.exec(`CREATE TABLE IF NOT EXISTS ${copyTable(table)} (_row INTEGER PRIMARY KEY, _entry INTEGER NOT NULL, _bytes INTEGER NOT NULL);
    CREATE INDEX IF NOT EXISTS undo.${quote(`entry:${table}`)} ON ${quote(COPY_PREFIX + table)} (_entry)`)
  const present = strings(db.column(`SELECT name FROM pragma_table_info(?, 'undo')`, COPY_PREFIX + table))
  for (const column of columns) {
    if (!present.includes(column)) db.exec(`ALTER TABLE ${copyTable(table)} ADD COLUMN ${quote(column)}`)
  }
}

/** In a statement given to `chunkSteps`: the copies that one step covers. */
export const IN_CHUNK = '_entry = ? AND _row BETWEEN ? AND ?'

/** Runs `sql` over one table's saved rows, a few at a time. A very large row has a step to itself. */
export function chunkSteps(db: Database, { entryId }: SavedRows, { table }: SavedTable, sql: string): Step[] {
  const chunks: { first: number; last: number; rows: number; bytes: number }[] = []
  for (const row of db.iterate(
    `SELECT _row, _bytes FROM ${copyTable(table)} WHERE _entry = ? ORDER BY _row`,
    entryId,
  )) {
    const [last, bytes] = [number(row._row), number(row._bytes)]
    const chunk = chunks.at(-1)
    if (chunk && chunk.rows < CHUNK_ROWS && chunk.bytes + bytes <= CHUNK_BYTES) {
      Object.assign(chunk, { last, rows: chunk.rows + 1, bytes: chunk.bytes + bytes })
    } else chunks.push({ first: last, last, rows: 1, bytes })
  }
  return chunks.map(({ first, last, bytes }) => ({ bytes, run: () => db.run(sql, entryId, first, last) }))
}
