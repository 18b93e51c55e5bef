// What the rows of sessions weigh. It all stays in SQLite, so a row may be of any size.

import { quote, rowBytes } from '../../sqlite/sql.ts'
import { number, text } from '../../support/narrow.ts'
import { fileSize } from '../../support/private-files.ts'
import { CATALOGUE } from '../catalogue.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'

export interface KeyedTable {
  table: string
  column: string
}

export function sessionKeyedTables(store: Store): KeyedTable[] {
  return Object.entries(CATALOGUE).flatMap(([table, { session: column }]) =>
    column && internals(store).schema.has(table, column) ? { table, column } : [],
  )
}

/** The bytes of a table's values, by key. */
export function* bytesByKey(store: Store, { table, column }: KeyedTable): Generator<[string, number]> {
  const { db, schema } = internals(store)
  const size = rowBytes(schema.columnNames(table))
  const sql = `SELECT ${column} AS key, sum(${size}) AS bytes FROM main.${quote(table)} GROUP BY ${column}`
  for (const row of db.iterate(sql)) yield [text(row.key), number(row.bytes)]
}

export interface FileUsage {
  fileBytes: number
  walBytes: number
  /** Pages of the file that hold nothing. SQLite reuses them, but never gives them back. */
  freeBytes: number
}

export function fileUsage(store: Store): FileUsage {
  const { db, path } = internals(store)
  return {
    fileBytes: fileSize(path),
    walBytes: fileSize(`${path}-wal`),
    freeBytes: number(db.value('PRAGMA freelist_count')) * number(db.value('PRAGMA page_size')),
  }
}

export interface TablePages {
  /** The pages of the table and its indexes. */
  bytes: number
  /** The part of them that is empty. */
  slackBytes: number
}

/** Walks every page of the file. */
export function tablePages(store: Store): Map<string, TablePages> {
  const rows = internals(store).db.all(
    `SELECT coalesce((SELECT tbl_name FROM main.sqlite_schema WHERE name = dbstat.name), name) AS owner,
            sum(pgsize) AS bytes, sum(unused) AS slack
     FROM dbstat('main', 1) GROUP BY owner`,
  )
  return new Map(rows.map((row) => [text(row.owner), { bytes: number(row.bytes), slackBytes: number(row.slack) }]))
}
