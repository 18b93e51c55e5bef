import type { Schema } from '../../sqlite/schema.ts'
import { columnList, quote } from '../../sqlite/sql.ts'

/** Starts a statement that uses a `where` from below. Its one parameter is a JSON list of session ids. */
export const WITH_MEMBERS = 'WITH member(id) AS (SELECT value FROM json_each(?))'
const MEMBERS = '(SELECT id FROM member)'

export const SESSION_TABLES = ['session', 'session_v2']

export const EVENT_TABLES = ['event', 'event_sequence']

/** The tables of a migrated store that only v1 uses. */
export const V1_ONLY_TABLES = [
  'session',
  'message',
  'part',
  'todo',
  'session_share',
  'session_input',
  'session_context_epoch',
]

/** Rows that name a session without a foreign key that leads straight to it. */
const UNLINKED: Record<string, string> = {
  event_sequence: 'aggregate_id',
  event: 'aggregate_id',
  job: 'session_id',
  part: 'session_id',
}

/** Rows that sessions point at and share with others. */
export const SHARED_TABLES = ['blob', 'project']

export interface TableRows {
  table: string
  /** Selects the rows of the sessions in `member`. */
  where: string
}

/** Every table that holds rows of a session, in both generations, each after the tables it hangs from. */
export function ownedRows(schema: Schema): TableRows[] {
  const owned = new Map<string, string>()
  for (const table of SESSION_TABLES) if (schema.has(table, 'id')) owned.set(table, `id IN ${MEMBERS}`)
  for (const [table, column] of Object.entries(UNLINKED)) {
    if (schema.has(table, column)) owned.set(table, `${column} IN ${MEMBERS}`)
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
