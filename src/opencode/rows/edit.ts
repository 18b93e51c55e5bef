// The values of sessions' and projects' own rows, as changes read and write them.

import type { SqlValue } from '../../sqlite/database.ts'
import { asSqlValue } from '../../sqlite/database.ts'
import { columnList, quote } from '../../sqlite/sql.ts'
import { optionalText } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import type { Destination } from '../projects/repository.ts'
import type { Store } from '../store.ts'

export type ColumnValues = Record<string, SqlValue>

export function hasSessionColumn(store: Store, column: string): boolean {
  const { schema, reader } = internals(store)
  return schema.has(reader.sessionTable, column)
}

/** The session's values of the columns in `like`. Undefined if it is gone. */
export function readValues(store: Store, id: string, like: ColumnValues): ColumnValues | undefined {
  const { db, reader } = internals(store)
  const names = Object.keys(like)
  const row = db.get(`SELECT ${columnList(names)} FROM main.${reader.sessionTable} WHERE id = ?`, id)
  return row && Object.fromEntries(names.map((name) => [name, asSqlValue(row[name])]))
}

export function writeValues(store: Store, id: string, values: [column: string, value: SqlValue][]): void {
  const { db, reader } = internals(store)
  const assignments = values.map(([name]) => `${quote(name)} = ?`).join(', ')
  db.run(`UPDATE main.${reader.sessionTable} SET ${assignments} WHERE id = ?`, ...values.map(([, value]) => value), id)
}

/** Fails as a real write would, and changes nothing. */
export function proveWritable(store: Store): void {
  const { db, reader } = internals(store)
  db.write(() => db.exec(`DELETE FROM main.${reader.sessionTable} WHERE 0`))
}

/** A project's folder: null if it has no row, and undefined if the store has no projects at all. */
export function projectWorktree(store: Store, id: string): string | null | undefined {
  const { db, schema } = internals(store)
  return schema.has('project')
    ? optionalText(db.value('SELECT worktree FROM main.project WHERE id = ?', id))
    : undefined
}

export function addProject(store: Store, { projectId, worktree, vcs }: Destination): void {
  const sql = `INSERT INTO main.project (id, worktree, vcs, time_created, time_updated, sandboxes)
    VALUES (?1, ?2, ?3, ?4, ?4, '[]') ON CONFLICT DO NOTHING`
  internals(store).db.run(sql, projectId, worktree, vcs, Date.now())
}

export function repointProject(store: Store, id: string, from: string, to: string): void {
  internals(store).db.run('UPDATE main.project SET worktree = ? WHERE id = ? AND worktree = ?', to, id, from)
}

export function hasSessionIn(store: Store, projectId: string, folder: string): boolean {
  const { db, reader } = internals(store)
  const within = `SELECT 1 FROM main.${reader.sessionTable} WHERE project_id = ? AND instr(directory || '/', ?) = 1`
  return db.get(within, projectId, `${folder}/`) !== undefined
}

/** Leaves a project that a row points at, or that the host has written to. */
export function removeUnusedProject(store: Store, id: string): void {
  const { db, schema } = internals(store)
  const references = schema.tables.flatMap((table) =>
    schema
      .foreignKeys(table)
      .filter(({ parent }) => parent === 'project')
      .flatMap(({ columns }) =>
        columns.map((column) => `SELECT 1 FROM main.${quote(table)} WHERE ${quote(column)} = ?`),
      ),
  )
  if (!references.some((sql) => db.get(sql, id)))
    db.run('DELETE FROM main.project WHERE id = ? AND time_updated = time_created', id)
}
