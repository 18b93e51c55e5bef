import { join } from 'node:path'
import { Database } from '../../sqlite/database.ts'
import { JSON_LIST } from '../../sqlite/sql.ts'
import { fs } from '../../support/builtins.ts'
import { removeDatabase } from '../../support/private-files.ts'
import { mergeSegments, shrinkFile } from './file.ts'
import { removeSession } from './writer.ts'

/** Erases all that the index in a cache folder holds of these sessions. */
export function forgetInIndex(folder: string, ids: readonly string[]): void {
  inIndex(folder, (index) => forget(index, ids))
}

export function indexHoldsAny(folder: string, ids: readonly string[]): boolean {
  const sql = `SELECT 1 FROM indexed_session WHERE session IN ${JSON_LIST}`
  return inIndex(folder, (index) => index.get(sql, JSON.stringify(ids))) !== undefined
}

function inIndex<Result>(folder: string, work: (index: Database) => Result): Result | undefined {
  const path = join(folder, 'search.db')
  if (!fs.existsSync(path)) return undefined
  let index: Database | undefined
  try {
    index = Database.own(path)
    return work(index)
  } catch {
    // What cannot be edited goes whole; the next search builds it again.
    removeDatabase(path)
    return undefined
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
