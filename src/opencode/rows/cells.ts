// Single values of rows, for changes that rewrite them in place.

import { asSqlValue, type SqlValue } from '../../sqlite/database.ts'
import { columnList, quote } from '../../sqlite/sql.ts'
import { type Fields, number, text } from '../../support/narrow.ts'
import { CATALOGUE } from '../catalogue.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'

export interface Cell {
  table: string
  column: string
  /** The row's primary key. Its rowid would not outlive a reclaim. */
  key: SqlValue[]
  /** Empty for a row that belongs to no session. */
  session: string
  bytes: number
}

/** A value, or a query by `id` for one that is too large or too broken to leave SQLite. */
export type CellValue = SqlValue | { sql: string; id: number }

/** The cells of one column, in the rows that `where` selects. */
export function selectCells(store: Store, table: string, column: string, where: string, ...values: SqlValue[]): Cell[] {
  const { db, schema } = internals(store)
  if (!schema.has(table, column)) return []
  const key = schema.primaryKey(table)
  const sql = `SELECT ${columnList(key)}, ${CATALOGUE[table]?.session ?? 'NULL'} AS _session,
    octet_length(${quote(column)}) AS _bytes FROM main.${quote(table)} WHERE ${where}`
  return db.all(sql, ...values).map((row) => ({
    table,
    column,
    key: key.map((name) => asSqlValue(row[name])),
    session: text(row._session),
    bytes: number(row._bytes),
  }))
}

type RowAddress = Pick<Cell, 'table' | 'key'>

/** For a WHERE, with the key as its parameters. */
export function isRowOf(store: Store, { table }: RowAddress): string {
  const key = internals(store).schema.primaryKey(table)
  return key.map((name) => `${quote(name)} = ?`).join(' AND ')
}

/** `columns` is SQL. Empty if the row is gone. */
export function readRow(store: Store, row: RowAddress, columns: string): Fields {
  const sql = `SELECT ${columns} FROM ${quote(row.table)} WHERE ${isRowOf(store, row)}`
  return internals(store).db.get(sql, ...row.key) ?? {}
}

/** A query for the cell's value, with the key as its parameters. */
export const cellQuery = (store: Store, cell: Cell): string =>
  `SELECT ${quote(cell.column)} FROM main.${quote(cell.table)} WHERE ${isRowOf(store, cell)}`

const operand = (value: CellValue): [sql: string, ...bound: SqlValue[]] =>
  typeof value === 'object' && value !== null && 'sql' in value ? [`(${value.sql})`, value.id] : ['?', value]

export function cellHolds(store: Store, cell: Cell, value: CellValue): boolean {
  const [sql, ...bound] = operand(value)
  const query = `SELECT 1 FROM main.${quote(cell.table)} WHERE ${isRowOf(store, cell)} AND ${quote(cell.column)} IS ${sql}`
  return internals(store).db.get(query, ...cell.key, ...bound) !== undefined
}

export function writeCell(store: Store, cell: Cell, value: CellValue): void {
  const [sql, ...bound] = operand(value)
  const update = `UPDATE main.${quote(cell.table)} SET ${quote(cell.column)} = ${sql} WHERE ${isRowOf(store, cell)}`
  internals(store).db.run(update, ...bound, ...cell.key)
}

/** What a cell should hold instead. */
export interface NewValue {
  cell: Cell
  to: SqlValue
}
