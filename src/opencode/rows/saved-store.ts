// Saved rows read as if they were a store, without copying them.

import type { SavedRows, SavedTable } from '../../sqlite/copies.ts'
import { copyTable } from '../../sqlite/copies.ts'
import type { Database } from '../../sqlite/database.ts'
import type { ForeignKey } from '../../sqlite/schema.ts'
import { Schema } from '../../sqlite/schema.ts'
import { columnList, quote } from '../../sqlite/sql.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'
import { generationsOf, storeOn } from '../store.ts'

/** The columns by which readers look rows up. The copies have no index on them. */
const LOOKUPS = ['id', 'session_id', 'message_id', 'parent_id']
/** An entry has no table in which it has no rows, and readers count on these. */
const ALWAYS_THERE = ['session_message', 'message', 'part', 'project']
const STAND_IN = 'id, session_id, message_id, type, seq, time_created, time_updated, data'

/** Copies have no constraints, so how their tables hang together is taken from the store. */
class SavedSchema extends Schema {
  readonly #original: Schema

  constructor(db: Database, original: Schema) {
    super(db, 'temp')
    this.#original = original
  }

  override foreignKeys(table: string): ForeignKey[] {
    return this.#original.foreignKeys(table)
  }
}

/** `db` is an empty connection with the copies attached. Gives each generation that has rows, the newest first. */
export function savedStores(db: Database, original: Store, entry: SavedRows, path: string): Store[] {
  db.exec('PRAGMA temp_store = MEMORY')
  for (const saved of entry.tables) createView(db, entry, saved)
  const missing = ALWAYS_THERE.filter((name) => !entry.tables.some(({ table }) => table === name))
  for (const table of missing) db.exec(`CREATE TEMP TABLE ${table} (${STAND_IN})`)
  return generationsOf(storeOn(db, new SavedSchema(db, internals(original).schema), path))
}

/** A view has no `rowid` of its own, and the queue is read by it. */
function createView(db: Database, { entryId }: SavedRows, { table, columns }: SavedTable): void {
  const lookups = columns.filter((name) => LOOKUPS.includes(name))
  const keys = quote(`keys:${table}`)
  const values = columns.map((name) => `${lookups.includes(name) ? 'keys' : 'copy'}.${quote(name)}`)
  db.exec(`CREATE TEMP TABLE ${keys} AS SELECT ${columnList(['_row', ...lookups])} FROM ${copyTable(table)} WHERE _entry = ${entryId};
    ${lookups.map((name) => `CREATE INDEX temp.${quote(`${name}:${table}`)} ON ${keys} (${name});`).join('')}
    CREATE TEMP VIEW ${quote(table)} (rowid, ${columnList(columns)}) AS
    SELECT keys._row, ${values} FROM ${keys} keys CROSS JOIN ${copyTable(table)} copy ON copy._row = keys._row`)
}
