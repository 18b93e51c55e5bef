import { join } from 'node:path'
import type { Store } from '../opencode/store.ts'
import { undoConnection } from '../opencode/store.ts'
import { Database } from '../sqlite/database.ts'
import { isSqliteFault } from '../support/errors.ts'
import { UNDO_FILE } from '../support/paths.ts'
import { fileSize } from '../support/private-files.ts'
import { stateFolder } from './folder.ts'
import { attachForReading, damagedUndoFile, undoVersion } from './undo-format.ts'

/**
 * Looks into the undo file from a store that is open for reading. Undefined if nothing was ever changed.
 * Only a change migrates the file, so it may be of any released version.
 */
export function readUndoFile<Result>(store: Store, read: (db: Database) => Result): Result | undefined {
  return readOn(undoConnection(store), store.name, read)
}

/** The same for a store that may be too damaged to open. */
export function readUndoFileAlone<Result>(storeName: string, read: (db: Database) => Result): Result | undefined {
  const db = new Database(':memory:', 'write')
  try {
    return readOn(db, storeName, read)
  } finally {
    db.close()
  }
}

function readOn<Result>(db: Database, storeName: string, read: (db: Database) => Result): Result | undefined {
  const file = join(stateFolder(storeName), UNDO_FILE)
  if (fileSize(file) === 0) return undefined
  attachForReading(db, file)
  try {
    return undoVersion(db) === 0 ? undefined : read(db)
  } catch (error) {
    throw isSqliteFault(error, 'corrupt') ? damagedUndoFile(file) : error
  } finally {
    db.exec('DETACH undo')
  }
}

export function undoFileIsSound(db: Database): boolean {
  try {
    return db.value('PRAGMA undo.quick_check(1)') === 'ok'
  } catch {
    return false
  }
}
