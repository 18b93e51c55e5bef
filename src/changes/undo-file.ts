import { type Database, readableName } from '../store/driver.ts'
import type { Store } from '../store/store.ts'
import { isSqliteFault, UserError } from '../support/errors.ts'
import { number } from '../support/narrow.ts'
import { undoPath } from '../support/paths.ts'
import { fileSize, touchPrivate } from '../support/private-files.ts'

/** Raise it only together with a migration from every released version. docs/safety.md describes the format. */
const FORMAT_VERSION = 1

const TABLES = `
  CREATE TABLE undo.change (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, time INTEGER NOT NULL, state TEXT NOT NULL);
  CREATE INDEX undo.change_state ON change (state);
  CREATE TABLE undo.change_value (change INTEGER NOT NULL, session TEXT NOT NULL, name TEXT NOT NULL, old, new);
  CREATE INDEX undo.change_value_change ON change_value (change, session);
  CREATE TABLE undo.change_tree (change INTEGER NOT NULL, session TEXT NOT NULL, messages INTEGER NOT NULL);
  CREATE INDEX undo.change_tree_change ON change_tree (change);
  CREATE TABLE undo.trash (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, state TEXT NOT NULL, permanent INTEGER NOT NULL,
    label TEXT NOT NULL, directory TEXT NOT NULL, messages INTEGER NOT NULL, time INTEGER NOT NULL,
    members TEXT NOT NULL, tables TEXT NOT NULL, bytes INTEGER NOT NULL);
  CREATE INDEX undo.trash_state ON trash (state);
  CREATE INDEX undo.trash_session ON trash (session);
  CREATE TABLE undo.pin (session TEXT PRIMARY KEY);
  CREATE TABLE undo.held (session TEXT PRIMARY KEY) WITHOUT ROWID;
  PRAGMA undo.user_version = ${FORMAT_VERSION};`

export function damagedUndoFile(storePath: string): UserError {
  return new UserError(
    `The undo file ${undoPath(storePath)} is damaged, so no change could be undone; move it aside to start a new one, and keep it if its trash matters.`,
  )
}

/** Attaches the undo file as `undo`, so that rows pass between it and the store without leaving SQLite. */
function attach({ db, path }: Store, name: string): number {
  try {
    db.run('ATTACH ? AS undo', name)
    const version = number(db.value('PRAGMA undo.user_version'))
    if (version <= FORMAT_VERSION) return version
  } catch (error) {
    if (isSqliteFault(error, 'corrupt', 'notADatabase')) throw damagedUndoFile(path)
    throw Object.assign(Object(error), { path: undoPath(path) })
  }
  throw new UserError(`${undoPath(path)} was written by a newer release of this program; update to use it.`)
}

export function attachUndoFile(store: Store): void {
  const version = attach(store, touchPrivate(undoPath(store.path)))
  const { db } = store
  db.exec('PRAGMA undo.synchronous = FULL; PRAGMA undo.secure_delete = ON')
  if (version > 0) return
  db.exec('PRAGMA undo.auto_vacuum = FULL; PRAGMA undo.journal_mode = WAL')
  db.transaction(() => db.exec(TABLES))
}

/** Looks into the undo file from a store that is open for reading. Undefined if nothing was ever changed. */
export function readUndoFile<Result>(store: Store, read: (db: Database) => Result): Result | undefined {
  if (fileSize(undoPath(store.path)) === 0) return undefined
  const version = attach(store, readableName(undoPath(store.path)))
  try {
    return version === 0 ? undefined : read(store.db)
  } catch (error) {
    throw isSqliteFault(error, 'corrupt') ? damagedUndoFile(store.path) : error
  } finally {
    store.db.exec('DETACH undo')
  }
}

export function undoFileIsSound(db: Database): boolean {
  try {
    return db.value('PRAGMA undo.quick_check(1)') === 'ok'
  } catch {
    return false
  }
}
