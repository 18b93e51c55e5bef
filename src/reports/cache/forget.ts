import { join } from 'node:path'
import { Database } from '../../sqlite/database.ts'
import { fs } from '../../support/builtins.ts'
import { prepareCache, removeCache } from './file.ts'
import { replaceBundles } from './writer.ts'

/** Erases all that the report cache in a cache folder holds of these sessions. */
export function forgetSessions(folder: string, ids: readonly string[]): void {
  const path = join(folder, 'reports.db')
  if (!fs.existsSync(path)) return
  let cache: Database | undefined
  try {
    cache = Database.own(path)
    forget(cache, ids)
  } catch {
    // What cannot be edited goes whole; the next report builds it again.
    removeCache(path)
  } finally {
    cache?.close()
  }
}

function forget(cache: Database, ids: readonly string[]): void {
  prepareCache(cache)
  cache.write(() => replaceBundles(cache, ids))
}
