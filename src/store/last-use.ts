import { optionalNumber } from '../support/narrow.ts'
import { JSON_LIST } from './sql.ts'
import type { Store } from './store.ts'

/**
 * When the newest message of these sessions was made; null if they have none. A session's own `time_updated` also moves
 * when it is archived, and the marks that v2 leaves on moving one are no use of it either.
 */
export function lastMessageTime({ db, dialect, generation }: Store, ids: readonly string[]): number | null {
  const spoken = generation === 'v2' ? `AND +session_message.type NOT IN ('idle', 'location-switched')` : ''
  const newest = `SELECT time_created FROM ${dialect.messageTable} WHERE session_id = member.value ${spoken}
    ORDER BY time_created DESC LIMIT 1`
  return optionalNumber(db.value(`SELECT max((${newest})) FROM json_each(?) member`, JSON.stringify(ids)))
}

/** Whether something that the user typed still waits to be sent in one of these sessions. */
export function hasQueuedPrompt({ db, schema }: Store, ids: readonly string[]): boolean {
  const waiting = `SELECT 1 FROM session_inbox WHERE type = 'user' AND session_id IN ${JSON_LIST}`
  return schema.has('session_inbox') && db.get(waiting, JSON.stringify(ids)) !== undefined
}
