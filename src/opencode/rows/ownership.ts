import type { Schema } from '../../sqlite/schema.ts'
import { columnList, quote } from '../../sqlite/sql.ts'
import { CATALOGUE, HOST_TABLES, tablesOfKind } from '../catalogue.ts'

/** Starts a statement that uses a `where` from below. Its one parameter is a JSON list of session ids. */
export const WITH_MEMBERS = 'WITH member(id) AS (SELECT value FROM json_each(?))'
const MEMBERS = '(SELECT id FROM member)'

export const SESSION_TABLES = tablesOfKind('sessions')
/** Events come before the counters that they hang from. */
export const EVENT_TABLES = tablesOfKind('events').toReversed()
export const SHARED_TABLES = tablesOfKind('shared')
/** The tables of a migrated store that only v1 uses. */
export const V1_ONLY_TABLES = HOST_TABLES.filter((table) => CATALOGUE[table]?.generation === 'v1')

export interface TableRows {
  table: string
  /** Selects the rows of the sessions in `member`. */
  where: string
}

/** Every table that holds rows of a session, in both generations, each after the tables it hangs from. */
export function ownedRows(schema: Schema): TableRows[] {
  const owned = new Map<string, string>()
  for (const table of SESSION_TABLES) if (schema.has(table, 'id')) owned.set(table, `id IN ${MEMBERS}`)
  for (const [table, { session, unlinked }] of Object.entries(CATALOGUE)) {
    if (unlinked && schema.has(table, session)) owned.set(table, `${session} IN ${MEMBERS}`)
  }

  // A key that is set to NULL or a default when its parent goes only mentions the session.
  const links = schema.tables
    .filter((table) => !SHARED_TABLES.includes(table))
    .flatMap((table) => schema.foreignKeys(table).map((key) => ({ table, ...key })))
    .filter(({ onDelete }) => !onDelete.startsWith('SET'))

  for (;;) {
    const next = links.filter(({ table, parent }) => !owned.has(table) && owned.has(parent))
    if (next.length === 0) return [...owned].map(([table, where]) => ({ table, where }))
    for (const [table, keys] of Map.groupBy(next, (link) => link.table)) {
      const tests = keys.map(({ columns, parent, parentColumns }) =>
        SESSION_TABLES.includes(parent) && parentColumns.join() === 'id'
          ? `${columnList(columns)} IN ${MEMBERS}`
          : `(${columnList(columns)}) IN (SELECT ${columnList(parentColumns)} FROM ${quote(parent)} WHERE ${owned.get(parent)})`,
      )
      owned.set(table, `(${tests.join(' OR ')})`)
    }
  }
}

/** The shared rows that the owned ones need. */
export function sharedRows(schema: Schema, owned: TableRows[]): TableRows[] {
  return SHARED_TABLES.filter((table) => schema.has(table)).flatMap((table) => {
    const tests = owned.flatMap((child) =>
      schema
        .foreignKeys(child.table)
        .filter(({ parent }) => parent === table)
        .map(
          (key) =>
            `(${columnList(key.parentColumns)}) IN (SELECT ${columnList(key.columns)} FROM ${quote(child.table)} WHERE ${child.where})`,
        ),
    )
    return tests.length > 0 ? [{ table, where: `(${tests.join(' OR ')})` }] : []
  })
}
