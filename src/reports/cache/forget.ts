import { Database } from '../../store/driver.ts'
import { fs } from '../../support/builtins.ts'
import { prepareCache, removeCache, reportCachePath } from './file.ts'
import { replaceBundles } from './writer.ts'

/** Erases all that the cache holds of these sessions. `storePath` is the store's real path. */
export function forgetSessions(storePath: string, ids: readonly string[]): void {
  const path = reportCachePath(storePath)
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
