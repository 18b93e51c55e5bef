// What a store is made of. The linter lets nothing outside this folder import it.
import type { Generation } from '../model/session.ts'
import type { Database } from '../sqlite/database.ts'
import type { Schema } from '../sqlite/schema.ts'
import type { Adapter } from './adapter.ts'
import type { InputQueue } from './messages/queued.ts'
import type { Reader } from './reader.ts'
import type { Store } from './store.ts'

export interface StoreInternals extends Store {
  readonly db: Database
  readonly schema: Schema
  readonly generation: Generation
  /** Whether the file holds the tables of more than one generation. */
  readonly migrated: boolean
  readonly adapter: Adapter
  /** With those of the earlier generations in the file, whose OpenCode can still run on it, in its own tables. */
  readonly adapters: Adapter[]
  readonly reader: Reader & { sessionTable: string; messageTable: string; queue: InputQueue }
}

/** Every store comes from `storeOn`, which makes it whole. */
export const internals = (store: Store): StoreInternals => store as StoreInternals
