// One table of the new file, as it takes the records of the old one.

import { number, text } from '../../support/narrow.ts'
import type { Database, SqlValue } from '../database.ts'
import { quote } from '../sql.ts'
import { type Hole, type StoredRecord, type StoredValue, textOf } from './trees.ts'

/** Some of a row's values, by column. */
export type PartialRow = Record<string, SqlValue>

interface Column {
  name: string
  type: string
  required: boolean
  generated: boolean
  keyPosition: number
}

export const plainValue = (value: StoredValue): SqlValue =>
  textOf(value) ?? (typeof value === 'bigint' ? Number(value) : (value as SqlValue))

export class SalvagedTable {
  readonly name: string
  readonly hasRowid: boolean
  readonly holes: Hole[] = []
  /** By rowid, what its indexes say of the rows in its holes. */
  readonly indexed = new Map<number, PartialRow>()
  /** Whether one index lists every row, so that `indexed` is complete. */
  isFullyIndexed = false
  /** By rowid, what could be read of the rows that break off. */
  readonly cut = new Map<number, PartialRow>()
  readonly #db: Database
  /** In the order of a record. */
  readonly #columns: Column[]
  /** A key that is the rowid itself is stored as NULL. */
  readonly #alias: Column | undefined

  constructor(db: Database, name: string) {
    this.#db = db
    this.name = name
    this.hasRowid = db.value('SELECT wr FROM pragma_table_list(?)', name) === 0
    const columns = db.all('SELECT * FROM pragma_table_xinfo(?) WHERE hidden != 2', name).map((row) => ({
      name: text(row.name),
      type: text(row.type).toLowerCase(),
      required: row.notnull === 1 && row.dflt_value === null,
      generated: row.hidden !== 0,
      keyPosition: number(row.pk),
    }))
    const key = columns.filter(({ keyPosition }) => keyPosition > 0).sort((a, b) => a.keyPosition - b.keyPosition)
    this.#columns = this.hasRowid ? columns : [...new Set([...key, ...columns])]
    this.#alias = this.hasRowid && key.length === 1 && key[0]?.type === 'integer' ? key[0] : undefined
  }

  isInHole(rowid: number): boolean {
    return this.holes.some(({ after, last }) => rowid > after && rowid <= last)
  }

  has(rowid: number): boolean {
    return this.#db.get(`SELECT 1 FROM ${quote(this.name)} WHERE rowid = ?`, rowid) !== undefined
  }

  row({ values }: StoredRecord): PartialRow {
    return Object.fromEntries(values.map((value, index) => [this.#columns[index]?.name, plainValue(value)]))
  }

  /** Whether an index has this very row. */
  isIndexed(record: StoredRecord): boolean {
    const known = this.indexed.get(record.rowid)
    const row = known && this.row(record)
    return row !== undefined && Object.entries(known ?? {}).every(([name, value]) => (row[name] ?? null) === value)
  }

  /** Whether the record could be a row of it. One from before a column was added is shorter, but lacks nothing required. */
  fits({ values, cut }: StoredRecord): boolean {
    const suits = ({ type, required, keyPosition }: Column, value: StoredValue | undefined): boolean => {
      if (value === undefined) return cut || !required
      if (value === null) return !required && (keyPosition === 0 || this.#alias !== undefined)
      if (type === 'text') return textOf(value) !== undefined
      return type === 'integer' || type === 'real' ? typeof value !== 'object' : true
    }
    return values.length <= this.#columns.length && this.#columns.every((one, index) => suits(one, values[index]))
  }

  get width(): number {
    return this.#columns.length
  }

  /** False if it breaks a constraint, or the row is there already. What a cut record lacks is left empty. */
  insert(record: StoredRecord): boolean {
    const { rowid, values, cut } = record
    if (values.length > this.width) return false
    const given = this.#columns.flatMap((column, index): [string, string, SqlValue][] => {
      const value = index < values.length ? values[index] : cut && column.required ? emptyValue(column.type) : undefined
      if (value === undefined || column.generated || column === this.#alias) return []
      const isText = typeof value === 'object' && value !== null && 'text' in value
      // An empty buffer would be bound as NULL.
      if (isText) return [[quote(column.name), `coalesce(CAST(? AS TEXT), '')`, value.text]]
      return [[quote(column.name), value instanceof Uint8Array ? `coalesce(?, x'')` : '?', value]]
    })
    if (this.hasRowid) given.push(['rowid', '?', BigInt(rowid)])
    const sql = `INSERT OR IGNORE INTO ${quote(this.name)} (${given.map(([name]) => name)}) VALUES (${given.map(([, slot]) => slot)})`
    const isIn = this.#db.run(sql, ...given.map(([, , value]) => value)).changes > 0
    if (isIn && cut) this.cut.set(rowid, this.row({ ...record, values: values.slice(0, -1) }))
    return isIn
  }

  /** A row of a damaged page can seem whole, and yet differ from what its indexes say. */
  dropGarbled(): void {
    for (const [rowid, known] of this.indexed) {
      const differs = Object.keys(known).map((name) => `${quote(name)} IS NOT ?`)
      const sql = `DELETE FROM ${quote(this.name)} WHERE rowid = ? AND (${['0', ...differs].join(' OR ')})`
      if (!this.cut.has(rowid)) this.#db.run(sql, rowid, ...Object.values(known))
    }
  }

  /** Puts the record in place of the row with its rowid, if its value of `column` is the greater. */
  keepLater(record: StoredRecord, column: string): void {
    if (record.cut || !this.#columns.some(({ name }) => name === column)) return
    const sql = `DELETE FROM ${quote(this.name)} WHERE rowid = ? AND ${quote(column)} < ?`
    if (this.#db.run(sql, record.rowid, this.row(record)[column] ?? null).changes === 0) return
    this.cut.delete(record.rowid)
    this.insert(record)
  }
}

const emptyValue = (type: string): StoredValue => (type === 'text' ? { text: Buffer.alloc(0) } : 0n)
