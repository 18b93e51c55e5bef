// What reports say about a store itself.

import type { Generation } from '../model/session.ts'
import { quote } from '../sqlite/sql.ts'
import { number, optionalText, text } from '../support/narrow.ts'
import { GENERATIONS } from './adapter.ts'
import { CREDENTIAL_TABLES } from './catalogue.ts'
import { internals } from './internals.ts'
import type { Store } from './store.ts'

export interface StoreFormat {
  generation: Generation
  /** Whether the file holds the tables of more than one generation. */
  migrated: boolean
}

/** What reports and `--json` say of a store's format. */
export function describeFormat(store: Store): StoreFormat {
  const { generation, migrated } = internals(store)
  return { generation, migrated }
}

export const knownGeneration = (name: unknown): Generation | undefined => GENERATIONS.find((known) => known === name)

/** The generation whose tables a migrated store of this one still holds. */
export const migratedFrom = (generation: Generation): Generation | undefined =>
  GENERATIONS[GENERATIONS.indexOf(generation) + 1]

export const formatLabel = ({ generation, migrated }: StoreFormat): string =>
  migrated ? `${generation}, migrated from ${migratedFrom(generation)}` : generation

/** The last of the host's schema migrations. */
export function migrationHead(store: Store): string | null {
  const { db, schema } = internals(store)
  return schema.has('migration', 'id') ? optionalText(db.value('SELECT max(id) FROM migration')) : null
}

/** By table, leaving out those of credentials. */
export function rowCounts(store: Store): Record<string, number> {
  const { db, schema } = internals(store)
  const tables = schema.tables.filter((name) => !CREDENTIAL_TABLES.includes(name)).sort()
  return Object.fromEntries(tables.map((name) => [name, number(db.value(`SELECT count(*) FROM ${quote(name)}`))]))
}

export function journalMode(store: Store): string {
  return text(internals(store).db.value('PRAGMA journal_mode'))
}
