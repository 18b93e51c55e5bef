import type { Database, SqlValue } from '../../store/driver.ts'
import type { Store } from '../../store/store.ts'
import { fields, list, number, parseJson, strings, text } from '../../support/narrow.ts'
import { readUndoFile } from '../undo-file.ts'

/** Only `deleted` is at rest. The others name the job that the next change finishes if this one is killed. */
export type TrashState = 'deleting' | 'deleted' | 'restoring' | 'erasing'

export interface SavedTable {
  table: string
  /** The columns that the table had when it was saved. */
  columns: string[]
  /** What tells its rows apart. */
  key: string[]
  rows: number
}

/** One deleted session with its sub-agents. */
export interface TrashEntry {
  entryId: number
  /** The session's id. */
  id: string
  state: string
  /** Only the keys of its rows were saved, so that an interrupted delete can finish. */
  permanent: boolean
  label: string
  directory: string
  messages: number
  deleted: number
  members: string[]
  tables: SavedTable[]
  bytes: number
}

export function selectEntries(db: Database, clause: string, ...parameters: SqlValue[]): TrashEntry[] {
  return db.all(`SELECT * FROM undo.trash ${clause}`, ...parameters).map((row) => ({
    entryId: number(row.id),
    id: text(row.session),
    state: text(row.state),
    permanent: row.permanent === 1,
    label: text(row.label),
    directory: text(row.directory),
    messages: number(row.messages),
    deleted: number(row.time),
    members: strings(parseJson(row.members)),
    tables: list(parseJson(row.tables))
      .map(fields)
      .map(({ table, columns, key, rows }) => ({
        table: text(table),
        columns: strings(columns),
        key: strings(key),
        rows: number(rows),
      })),
    bytes: number(row.bytes),
  }))
}

export function setEntryState(db: Database, entries: readonly TrashEntry[], state: TrashState): void {
  db.transaction(() => {
    for (const { entryId } of entries) db.run('UPDATE undo.trash SET state = ? WHERE id = ?', state, entryId)
  })
}

export const RESTORABLE = `permanent = 0 AND state != 'erasing'`

export interface TrashedSession {
  id: string
  label: string
  directory: string
  messages: number
  subagents: number
  bytes: number
  deleted: number
}

/** Most recently deleted first. */
export function listTrash(store: Store): TrashedSession[] {
  const entries = readUndoFile(store, (db) => selectEntries(db, `WHERE ${RESTORABLE} ORDER BY id DESC`)) ?? []
  return entries.map(({ id, label, directory, messages, members, bytes, deleted }) => ({
    id,
    label,
    directory,
    messages,
    subagents: members.length - 1,
    bytes,
    deleted,
  }))
}
