// What reports ask of a store beyond its sessions and messages.

import type { Session } from '../../model/session.ts'
import { quote } from '../../sqlite/sql.ts'
import { number, strings, text } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'

/** The session's messages that were created from `from` up to, but not at, `to`. */
export function messageIdsBetween(store: Store, sessionId: string, from: number, to: number): string[] {
  const { db, reader } = internals(store)
  const sql = `SELECT id FROM ${reader.messageTable} WHERE session_id = ? AND time_created >= ? AND time_created < ?`
  return strings(db.column(sql, sessionId, from, to))
}

export interface DiffTotals {
  files: number
  additions: number
  deletions: number
}

/** The totals that some releases of OpenCode keep in a session's row. */
export function recordedDiff(store: Store, id: string): DiffTotals | null {
  const { db, schema, reader } = internals(store)
  const table = reader.sessionTable
  const columns = ['files', 'additions', 'deletions'].map(
    (name) => `${schema.columnOrNull(table, `summary_${name}`)} AS ${quote(name)}`,
  )
  const row = db.get(`SELECT ${columns.join(', ')} FROM ${table} WHERE id = ?`, id)
  if (!row?.files) return null
  return { files: number(row.files), additions: number(row.additions), deletions: number(row.deletions) }
}

/** Where relative paths start: a tool's in the session's directory, a step's at the top of its checkout. */
export interface Place {
  directory: string
  root: string
}

/** The top of the checkout that a session works in, which is what a message's `changedFiles` are relative to. */
export function checkoutRoot(store: Store, { id, directory }: Pick<Session, 'id' | 'directory'>): string {
  const { db, schema, reader } = internals(store)
  const table = reader.sessionTable
  const path = db.value(`SELECT ${schema.columnOrNull(table, 'path')} FROM ${table} WHERE id = ?`, id)
  return rootAbove(directory, text(path))
}

/** `path` is where the directory lies within its checkout. */
export function rootAbove(directory: string, path: string): string {
  return directory.endsWith(`/${path}`) ? directory.slice(0, -path.length - 1) || '/' : directory
}
