import type { Database } from '../../store/driver.ts'
import { fs } from '../../support/builtins.ts'
import { removeDatabase } from '../../support/private-files.ts'
import { connectIndex, indexPath, mergeSegments, shrinkFile } from './file.ts'
import { removeSession } from './writer.ts'

/** Erases all that the index holds of these sessions. `storePath` is the store's real path. */
export function forgetInIndex(storePath: string, ids: readonly string[]): void {
  if (!fs.existsSync(indexPath(storePath))) return
  let index: Database | undefined
  try {
    index = connectIndex(storePath)
    forget(index, ids)
  } catch {
    // What cannot be edited goes whole; the next search builds it again.
    removeDatabase(indexPath(storePath))
  } finally {
    index?.close()
  }
}

function forget(index: Database, ids: readonly string[]): void {
  index.exec('PRAGMA secure_delete = ON')
  index.write(() => {
    for (const id of ids) removeSession(index, id)
    index.run('DELETE FROM indexed_place WHERE id NOT IN (SELECT place FROM indexed_session)')
    index.run('UPDATE index_state SET mark = NULL')
  })
  mergeSegments(index)
  shrinkFile(index)
}
