// A store that exists only while this process does, for history that comes in some other form.

import type { Generation } from '../../model/session.ts'
import { asSqlValue, Database } from '../../sqlite/database.ts'
import { Schema } from '../../sqlite/schema.ts'
import { columnList, quote } from '../../sqlite/sql.ts'
import { ADAPTERS } from '../adapter.ts'
import { CREDENTIAL_TABLES } from '../catalogue.ts'
import { type Store, storeOn } from '../store.ts'
import type { TableRow } from './transfer.ts'

/** A later row with the same key replaces the earlier one. Any other table with an `id` has that for its key. */
const KEYS: Record<string, string[]> = {
  blob: ['hash'],
  blob_ref: ['session_id', 'message_id', 'hash'],
  event_sequence: ['aggregate_id'],
  instruction_entry: ['session_id', 'key'],
  session_part: ['message_id', 'ordinal'],
  todo: ['session_id', 'position'],
}
const LOOKUPS = ['session_id', 'message_id', 'parent_id']

/**
 * It is one of SQLite's temporary databases: a few megabytes stay in memory, and the rest goes to a private file
 * that has no name, so that nothing is left of it however the process ends.
 */
export class ScratchStore {
  readonly generation: Generation
  readonly #name: string
  readonly #db = new Database('', 'write')
  readonly #columns = new Map<string, Set<string>>()

  /** `name` says where the history comes from, and stands as the store's path. */
  constructor(generation: Generation, name: string) {
    this.generation = generation
    this.#name = name
    const tables = { ...ADAPTERS[generation].tables.columns, project: 'id worktree vcs name' }
    for (const [table, columns] of Object.entries(tables)) this.#ensure(table, columns.split(/\s+/))
  }

  /** Rows of any of OpenCode's tables, with any columns. If reading them fails, none is kept. */
  write(rows: Iterable<TableRow>): void {
    try {
      this.#db.transaction(() => {
        for (const { table, row } of rows) {
          if (CREDENTIAL_TABLES.includes(table)) continue
          const columns = Object.keys(row)
          this.#ensure(table, columns)
          const sql = `INSERT OR REPLACE INTO ${quote(table)} (${columnList(columns)}) VALUES (${columns.map(() => '?')})`
          this.#db.run(sql, ...Object.values(row).map(asSqlValue))
        }
      })
    } catch (error) {
      // Tables and columns that were added have been rolled back too.
      const schema = new Schema(this.#db)
      this.#columns.clear()
      for (const table of schema.tables) this.#columns.set(table, new Set(schema.columnNames(table)))
      throw error
    }
  }

  /** What has been written so far, to read or to bring in. Closing either closes both. */
  asStore(): Store {
    return storeOn(this.#db, new Schema(this.#db), this.#name, this.generation)
  }

  close(): void {
    this.#db.close()
  }

  #ensure(table: string, columns: string[]): void {
    const present = this.#columns.get(table) ?? this.#create(table, columns)
    for (const column of columns) {
      if (present.has(column)) continue
      this.#db.exec(`ALTER TABLE ${quote(table)} ADD COLUMN ${quote(column)}`)
      present.add(column)
    }
  }

  /** The foreign keys are how a session's rows are found. */
  #create(table: string, columns: string[]): Set<string> {
    const links: Record<string, string> = {
      session_id: `${ADAPTERS[this.generation].tables.sessions} (id)`,
      hash: table === 'blob_ref' ? 'blob (hash)' : '',
    }
    const key = KEYS[table] ?? columns.filter((name) => name === 'id')
    const definitions = columns.map((name) => quote(name) + (links[name] ? ` REFERENCES ${links[name]}` : ''))
    if (key.length > 0) definitions.push(`PRIMARY KEY (${columnList(key)})`)
    this.#db.exec(`CREATE TABLE ${quote(table)} (${definitions})`)
    for (const name of columns.filter((column) => LOOKUPS.includes(column)))
      this.#db.exec(`CREATE INDEX ${quote(`${name}:${table}`)} ON ${quote(table)} (${name})`)
    const present = new Set(columns)
    this.#columns.set(table, present)
    return present
  }
}
