import { isSqliteFault } from '../support/errors.ts'
import { strings } from '../support/narrow.ts'
import { Database } from './database.ts'

export const isDamage = (error: unknown): boolean => isSqliteFault(error, 'corrupt', 'notADatabase')

export const sqliteWords = (error: unknown): string => (error instanceof Error ? error.message : String(error))

/** What `read` gives, or `instead` if it meets a damaged page. */
export function unlessDamaged<Result>(read: () => Result, instead: () => Result): Result {
  try {
    return read()
  } catch (error) {
    if (isDamage(error)) return instead()
    throw error
  }
}

/** The first few things that SQLite finds wrong with a file. Both depths read every page; `thorough` compares indexes with their tables too. */
export function pageFaults(path: string, depth: 'quick' | 'thorough'): string[] {
  let db: Database | undefined
  try {
    db = new Database(path, 'read')
    db.exec('PRAGMA cache_size = -32000')
    return strings(db.column(`PRAGMA ${depth === 'quick' ? 'quick' : 'integrity'}_check(5)`))
      .flatMap((found) => found.split('\n'))
      .filter((line) => line !== 'ok' && !line.startsWith('***'))
  } catch (error) {
    if (isDamage(error)) return [sqliteWords(error)]
    throw error
  } finally {
    db?.close()
  }
}
