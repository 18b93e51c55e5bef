import type { Session } from './model.ts'
import { selectSessions } from './sessions.ts'
import type { Store } from './store.ts'

/**
 * The top-level sessions that were stored last, in a time that does not grow with the store.
 * No index holds the times, so the true order of a list takes a visit to every session's row.
 */
export function newestSessions(store: Store, archived: boolean, limit: number): Session[] {
  const state = archived ? 'time_archived IS NOT NULL' : 'time_archived IS NULL'
  return selectSessions(store, `WHERE parent_id IS NULL AND ${state} ORDER BY rowid DESC LIMIT ?`, limit)
}
