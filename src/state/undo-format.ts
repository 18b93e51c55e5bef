// The undo file's tables, and the migrations that lead to them. docs/formats.md describes each version.
import { Database, readableName } from '../sqlite/database.ts'
import { isSqliteFault, UserError } from '../support/errors.ts'
import { number } from '../support/narrow.ts'
import { fileSize, touchPrivate } from '../support/private-files.ts'

/** Each leads to the next version. One that has been released is never edited. */
const MIGRATIONS = [
  `CREATE TABLE undo.change (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, time INTEGER NOT NULL, state TEXT NOT NULL);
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
  CREATE TABLE undo.held (session TEXT PRIMARY KEY) WITHOUT ROWID;`,

  // Version 1 has change_project only once a move has needed it, and keeps a session in held after its delete is undone.
  `CREATE TABLE IF NOT EXISTS undo.change_project (
    change INTEGER NOT NULL, project TEXT NOT NULL, old TEXT, new TEXT NOT NULL, PRIMARY KEY (change, project));
  CREATE TABLE undo.erased_copy (file TEXT, generation TEXT, session TEXT, PRIMARY KEY (file, generation, session)) WITHOUT ROWID;
  ALTER TABLE undo.trash ADD COLUMN traces TEXT;
  ALTER TABLE undo.trash ADD COLUMN change INTEGER;
  ALTER TABLE undo.change_tree ADD COLUMN adopted TEXT;
  CREATE TABLE undo.change_row (change INTEGER NOT NULL, session TEXT NOT NULL, last_turn TEXT, written TEXT NOT NULL);
  CREATE INDEX undo.change_row_change ON change_row (change, session);
  CREATE TABLE undo.change_cell (
    id INTEGER PRIMARY KEY, change INTEGER NOT NULL, session TEXT NOT NULL, "table" TEXT NOT NULL, key TEXT NOT NULL,
    name TEXT NOT NULL, new, old);
  CREATE INDEX undo.change_cell_change ON change_cell (change);
  CREATE TABLE undo.redaction (
    salt TEXT PRIMARY KEY, state TEXT NOT NULL, time INTEGER NOT NULL, texts TEXT NOT NULL, names TEXT NOT NULL, scope TEXT);
  CREATE TABLE undo.change_mark (change INTEGER NOT NULL, session TEXT NOT NULL, name TEXT NOT NULL, old TEXT, new TEXT);
  CREATE INDEX undo.change_mark_change ON change_mark (change);
  CREATE TABLE undo.tag (session TEXT, tag TEXT, PRIMARY KEY (session, tag)) WITHOUT ROWID;
  CREATE TABLE undo.synced (
    own TEXT, writer TEXT, theirs TEXT, session TEXT NOT NULL, compared TEXT NOT NULL, marks TEXT NOT NULL,
    change INTEGER, state TEXT NOT NULL, PRIMARY KEY (own, writer, theirs)) WITHOUT ROWID;
  DELETE FROM undo.held WHERE session NOT IN (SELECT session FROM undo.trash) AND session IN (
    SELECT session FROM undo.change_tree JOIN undo.change ON change.id = change_tree.change
    GROUP BY session HAVING max(kind = 'delete') AND NOT max(kind = 'recover'));`,
]

export function damagedUndoFile(file: string): UserError {
  return new UserError(
    `The undo file ${file} is damaged, so no change could be undone; move it aside to start a new one, and keep it if its trash matters.`,
  )
}

export const undoVersion = (db: Database): number => number(db.value('PRAGMA undo.user_version'))

/** Attaches the file as `undo`, so that rows pass between it and the store without leaving SQLite. */
function attachAsItIs(db: Database, file: string, name = file): void {
  try {
    db.run('ATTACH ? AS undo', name)
    if (undoVersion(db) <= MIGRATIONS.length) return
  } catch (error) {
    if (isSqliteFault(error, 'corrupt', 'notADatabase')) throw damagedUndoFile(file)
    throw Object.assign(Object(error), { path: file })
  }
  throw new UserError(`${file} was written by a newer release of this program; update to use it.`)
}

export function attachForReading(db: Database, file: string): void {
  // A kill while the file was being made leaves a journal, which only a connection that may write can roll back.
  if (fileSize(`${file}-journal`) > 0) {
    const writer = new Database(file, 'write')
    try {
      writer.value('PRAGMA user_version')
    } finally {
      writer.close()
    }
  }
  attachAsItIs(db, file, readableName(file))
}

/** Attaches the file for writing, creating or migrating it first. */
export function attachMigrated(db: Database, file: string): void {
  attachAsItIs(db, touchPrivate(file))
  db.exec('PRAGMA undo.synchronous = FULL; PRAGMA undo.secure_delete = ON')
  const version = undoVersion(db)
  if (version === MIGRATIONS.length) return
  if (version === 0) db.exec('PRAGMA undo.auto_vacuum = FULL; PRAGMA undo.journal_mode = WAL')
  db.transaction(() =>
    db.exec(`${MIGRATIONS.slice(version).join('\n')} PRAGMA undo.user_version = ${MIGRATIONS.length}`),
  )
}
