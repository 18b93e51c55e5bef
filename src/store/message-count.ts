import { number } from '../support/narrow.ts'
import { validJson } from './sql.ts'
import type { Store } from './store.ts'

/** The messages of these sessions together. */
export function countMessages({ dialect }: Store, ids: readonly string[]): number {
  return ids.reduce((sum, id) => sum + dialect.messageCount(id), 0)
}

/** The same, with those that a migrated store has only in its v1 tables: all that a delete takes. */
export function storedMessageCount(store: Store, ids: readonly string[]): number {
  if (!store.migrated || store.generation === 'v1') return countMessages(store, ids)
  // The migration merges some messages into others, so only those after the last one that it carried over count.
  const carried = `SELECT max(old.time_created) FROM message old JOIN session_message new ON new.id = old.id
    WHERE old.session_id = member.value`
  const sql = `SELECT total((SELECT count(*) FROM message WHERE session_id = member.value
    AND time_created > coalesce((${carried}), -1) AND ${validJson('data')} ->> 'summary' IS NOT 1)) FROM json_each(?) member`
  return countMessages(store, ids) + number(store.db.value(sql, JSON.stringify(ids)))
}
