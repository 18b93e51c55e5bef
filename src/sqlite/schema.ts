import { number, optionalText, strings, text } from '../support/narrow.ts'
import type { Database } from './database.ts'
import { quote } from './sql.ts'

export interface ColumnInfo {
  name: string
  type: string
  /** NOT NULL and without a default, so an insert must give it a value. */
  required: boolean
  /** Its place in the primary key, from 1; 0 if it has none. */
  keyPosition: number
}

export interface ForeignKey {
  columns: string[]
  parent: string
  parentColumns: string[]
  onDelete: string
}

/** A database's tables and columns, read when first asked for. */
export class Schema {
  readonly tables: readonly string[]
  readonly #db: Database
  readonly #name: string
  readonly #foreignKeys = new Map<string, ForeignKey[]>()
  readonly #columns = new Map<string, ColumnInfo[]>()

  constructor(db: Database, name = 'main') {
    this.#db = db
    this.#name = name
    // Temporary views are our own, and stand for tables.
    const types = name === 'temp' ? `'table', 'view'` : `'table'`
    this.tables = strings(
      db.column(`SELECT name FROM ${quote(name)}.sqlite_schema WHERE type IN (${types}) AND name NOT GLOB 'sqlite_*'`),
    )
  }

  has(table: string, column?: string): boolean {
    if (!this.tables.includes(table)) return false
    return column === undefined || this.columns(table).some(({ name }) => name === column)
  }

  /** Stored columns only: generated ones cannot be copied or written. */
  columns(table: string): ColumnInfo[] {
    let columns = this.#columns.get(table)
    if (!columns) {
      columns = this.#db.all('SELECT * FROM pragma_table_info(?, ?)', table, this.#name).map((row) => ({
        name: text(row.name),
        type: text(row.type),
        required: row.notnull === 1 && row.dflt_value === null,
        keyPosition: number(row.pk),
      }))
      this.#columns.set(table, columns)
    }
    return columns
  }

  columnNames(table: string): string[] {
    return this.columns(table).map(({ name }) => name)
  }

  primaryKey(table: string): string[] {
    return this.columns(table)
      .filter(({ keyPosition }) => keyPosition > 0)
      .sort((a, b) => a.keyPosition - b.keyPosition)
      .map(({ name }) => name)
  }

  foreignKeys(table: string): ForeignKey[] {
    const keys = this.#foreignKeys.get(table) ?? this.#readForeignKeys(table)
    this.#foreignKeys.set(table, keys)
    return keys
  }

  #readForeignKeys(table: string): ForeignKey[] {
    const rows = this.#db.all('SELECT * FROM pragma_foreign_key_list(?, ?) ORDER BY id, seq', table, this.#name)
    return [...Map.groupBy(rows, (row) => row.id).values()].map((key) => {
      const parent = text(key[0]?.table)
      return {
        columns: key.map((row) => text(row.from)),
        parent,
        parentColumns: key.map((row, index) => optionalText(row.to) ?? text(this.primaryKey(parent)[index])),
        onDelete: text(key[0]?.on_delete),
      }
    })
  }

  /** For a SELECT: the column, or NULL where this release of OpenCode lacks it. */
  columnOrNull(table: string, column: string): string {
    return this.has(table, column) ? quote(column) : 'NULL'
  }
}
