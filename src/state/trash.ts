import type { SavedContent, SavedTree } from '../opencode/rows/save.ts'
import { savedStores } from '../opencode/rows/saved-store.ts'
import type { Store } from '../opencode/store.ts'
import { CHUNK_BYTES, chunkSteps, copyTable, IN_CHUNK } from '../sqlite/copies.ts'
import { Database, type SqlValue } from '../sqlite/database.ts'
import { fields, list, number, parseJson, strings, text } from '../support/narrow.ts'
import { undoPath } from '../support/paths.ts'
import { readUndoFile } from './undo-file.ts'
import { attachForReading } from './undo-format.ts'

/** Only `deleted` is at rest. The others name the job that the next change finishes if this one is killed. */
export type TrashState = 'deleting' | 'deleted' | 'restoring' | 'erasing'

/** What else holds the text of an entry that is being erased. */
export interface Traces {
  /** The host's files that are its alone. */
  files: string[]
  /** What goes on holding some of it, or may. */
  holders: { kind: string; name: string }[]
  /** Its sessions in the old files of reclaims, where those hold no more of them than is erased. */
  erasedCopies: { file: string; generation: string; session: string }[]
}

function parseTraces(json: unknown): Traces {
  const { files, holders, erasedCopies } = fields(parseJson(json))
  return {
    files: strings(files),
    holders: list(holders)
      .map(fields)
      .map(({ kind, name }) => ({ kind: text(kind), name: text(name) })),
    erasedCopies: list(erasedCopies)
      .map(fields)
      .map(({ file, generation, session }) => ({
        file: text(file),
        generation: text(generation),
        session: text(session),
      })),
  }
}

/** One deleted session with its sub-agents. */
export interface TrashEntry extends SavedTree {
  state: string
  /** Only the keys of its rows were saved, so that an interrupted delete can finish. */
  permanent: boolean
  label: string
  directory: string
  messages: number
  deleted: number
  bytes: number
  traces?: Traces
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
    traces: row.traces ? parseTraces(row.traces) : undefined,
  }))
}

export type NewEntry = Pick<TrashEntry, 'id' | 'label' | 'directory' | 'permanent'> & { state: TrashState }

/** Adds an entry, whose rows `copyRows` saves under its id. Call it in a transaction. */
export function addEntry(db: Database, entry: NewEntry, copyRows: (entryId: number) => SavedContent): TrashEntry {
  const { id, state, permanent, label, directory } = entry
  const deleted = Date.now()
  const { rowid: entryId } = db.run(
    `INSERT INTO undo.trash (session, state, permanent, label, directory, time, messages, members, tables, bytes)
     VALUES (?, ?, ?, ?, ?, ?, 0, '[]', '[]', 0)`,
    id,
    state,
    Number(permanent),
    label,
    directory,
    deleted,
  )
  const content = copyRows(entryId)
  db.run(
    'UPDATE undo.trash SET members = ?, tables = ?, messages = ?, bytes = ? WHERE id = ?',
    JSON.stringify(content.members),
    JSON.stringify(content.tables),
    content.messages,
    content.bytes,
    entryId,
  )
  return { entryId, id, state, permanent, label, directory, deleted, ...content }
}

export function setEntryState(db: Database, entries: readonly TrashEntry[], state: TrashState): void {
  db.transaction(() => {
    for (const { entryId } of entries) db.run('UPDATE undo.trash SET state = ? WHERE id = ?', state, entryId)
  })
}

export const RESTORABLE = `permanent = 0 AND state != 'erasing'`

/** Last deleted first. There are several where a backup was put back and the session was deleted again. */
export function versionsInTrash(db: Database, id: string): TrashEntry[] {
  return selectEntries(db, `WHERE session = ? AND ${RESTORABLE} ORDER BY id DESC`, id)
}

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

/** Drops copies a piece at a time, so that it needs almost no free space. */
export function dropEntries(db: Database, entries: readonly TrashEntry[]): void {
  const steps = entries.flatMap((entry) => [
    ...entry.tables.flatMap((saved) =>
      chunkSteps(db, entry, saved, `DELETE FROM ${copyTable(saved.table)} WHERE ${IN_CHUNK}`),
    ),
    { bytes: 0, run: () => db.run('DELETE FROM undo.trash WHERE id = ?', entry.entryId) },
  ])
  setEntryState(db, entries, 'erasing')
  for (let next = 0; next < steps.length; ) {
    db.transaction(() => {
      for (let bytes = 0; next < steps.length && bytes < CHUNK_BYTES; next++) {
        bytes += steps[next]?.bytes ?? 0
        steps[next]?.run()
      }
    })
  }
}

/** The sessions of deletes and undeletes that are half done. Their rows are the trash's to deal with. */
export function unsettledIds(undo: Database): string[] {
  return selectEntries(undo, `WHERE state IN ('deleting', 'restoring')`).flatMap(({ members }) => members)
}

/** The entry's sessions, read as stores: one for each generation that it has rows of. Closing one closes all. */
export function openTrashed(store: Store, entry: TrashEntry): Store[] {
  const file = undoPath(store.path)
  const db = new Database(':memory:', 'write')
  try {
    attachForReading(db, file)
    return savedStores(db, store, entry, file)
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
