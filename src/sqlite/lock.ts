import { isSqliteFault } from '../support/errors.ts'
import { Database } from './database.ts'

/** A lock between threads and processes that ends with its holder. Returns its release, or undefined if it is taken. */
export function tryLock(file: string): (() => void) | undefined {
  const db = Database.own(file)
  try {
    db.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
    return () => db.close()
  } catch (error) {
    db.close()
    if (isSqliteFault(error, 'busy', 'locked')) return undefined
    throw error
  }
}
