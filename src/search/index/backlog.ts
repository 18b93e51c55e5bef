import type { Database } from '../../store/driver.ts'
import { stampedSessions } from '../../store/stamps.ts'
import type { Store } from '../../store/store.ts'
import { isSqliteFault } from '../../support/errors.ts'
import { number, strings, text } from '../../support/narrow.ts'
import { OutdatedIndex } from './file.ts'

export interface StaleSession {
  id: string
  stamp: string
}

/** How the index differs from the store. */
export interface Backlog {
  /** New or changed, last used first. */
  stale: StaleSession[]
  gone: string[]
}

export function isClear({ stale, gone }: Backlog): boolean {
  return stale.length + gone.length === 0
}

export interface BacklogOptions {
  /** Counts every session as stale, so that each is read again. */
  everything?: boolean
  /** SQL for the ids of the only sessions that can have changed. */
  suspects?: string
}

export function readBacklog(store: Store, index: Database, { everything, suspects }: BacklogOptions = {}): Backlog {
  const { db, dialect } = store
  try {
    db.run('ATTACH ? AS search', index.path)
    try {
      return db.transaction(() => {
        const unchanged = 'SELECT 1 FROM search.indexed_session i WHERE i.session = s.id AND i.stamp = s.stamp'
        const rows = db.all(
          `SELECT id, stamp, EXISTS (SELECT 1 FROM search.indexed_session WHERE session = s.id) AS known
           FROM (${stampedSessions(store)}) s WHERE ${everything ? '1' : `NOT EXISTS (${unchanged})`}
           ${suspects ? `AND id IN (${suspects})` : ''} ORDER BY time_updated DESC`,
        )
        const count = (table: string): number => number(db.value(`SELECT count(*) FROM ${table}`))
        const known = count(`main.${dialect.sessionTable}`) - rows.filter((row) => !row.known).length
        const missing = `SELECT session FROM search.indexed_session WHERE session NOT IN (SELECT id FROM main.${dialect.sessionTable})`
        return {
          stale: rows.map((row) => ({ id: text(row.id), stamp: text(row.stamp) })),
          gone: known === count('search.indexed_session') ? [] : strings(db.column(missing)),
        }
      })
    } finally {
      db.exec('DETACH search')
    }
  } catch (error) {
    // Both files share the connection. If the store is the damaged one, the next attempt says so.
    if (isSqliteFault(error, 'corrupt') && index.value('PRAGMA quick_check(1)') !== 'ok') throw new OutdatedIndex()
    throw error
  }
}
