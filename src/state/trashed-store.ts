// A trash entry read as if it were a store, without copying its rows.

import { generationsOf, type Store, storeOn } from '../opencode/store.ts'
import { Database, readableName } from '../sqlite/database.ts'
import { type ForeignKey, Schema } from '../sqlite/schema.ts'
import { columnList, quote } from '../sqlite/sql.ts'
import { undoPath } from '../support/paths.ts'
import type { SavedTable, TrashEntry } from './trash.ts'
import { attachAsItIs, copyTable } from './undo-format.ts'

/** The columns by which readers look rows up. The copies have no index on them. */
const LOOKUPS = ['id', 'session_id', 'message_id', 'parent_id']
/** An entry has no table in which it has no rows, and readers count on these. */
const ALWAYS_THERE = ['session_message', 'message', 'part', 'project']
const STAND_IN = 'id, session_id, message_id, type, seq, time_created, time_updated, data'

/** Copies have no constraints, so how their tables hang together is taken from the store. */
class TrashSchema extends Schema {
  readonly #original: Schema

  constructor(db: Database, original: Schema) {
    super(db, 'temp')
    this.#original = original
  }

  override foreignKeys(table: string): ForeignKey[] {
    return this.#original.foreignKeys(table)
  }
}

/** The entry's sessions in each generation that it has rows of, the newest first. Closing one closes all. */
export function openTrashed({ path, schema }: Store, entry: TrashEntry): Store[] {
  const db = new Database(':memory:', 'write')
  try {
    db.exec('PRAGMA temp_store = MEMORY')
    attachAsItIs(db, undoPath(path), readableName(undoPath(path)))
    for (const saved of entry.tables) createView(db, entry, saved)
    const missing = ALWAYS_THERE.filter((name) => !entry.tables.some(({ table }) => table === name))
    for (const table of missing) db.exec(`CREATE TEMP TABLE ${table} (${STAND_IN})`)
    return generationsOf(storeOn(db, new TrashSchema(db, schema), undoPath(path)))
  } catch (error) {
    db.close()
    throw error
  }
}

export function withTrashed<Result>(store: Store, entry: TrashEntry, read: (stores: Store[]) => Result): Result {
  const stores = openTrashed(store, entry)
  try {
    return read(stores)
  } finally {
    stores[0]?.close()
  }
}

function createView(db: Database, { entryId }: TrashEntry, { table, columns }: SavedTable): void {
  const lookups = columns.filter((name) => LOOKUPS.includes(name))
  const keys = quote(`keys:${table}`)
  const values = columns.map((name) => `${lookups.includes(name) ? 'keys' : 'copy'}.${quote(name)}`)
  db.exec(`CREATE TEMP TABLE ${keys} AS SELECT ${columnList(['_row', ...lookups])} FROM ${copyTable(table)} WHERE _entry = ${entryId};
    ${lookups.map((name) => `CREATE INDEX temp.${quote(`${name}:${table}`)} ON ${keys} (${name});`).join('')}
    CREATE TEMP VIEW ${quote(table)} (${columnList(columns)}) AS
    SELECT ${values} FROM ${keys} keys CROSS JOIN ${copyTable(table)} copy ON copy._row = keys._row`)
}
