import { number } from '../support/narrow.ts'
import type { Store } from './store.ts'

/** A number that the host raises with everything it writes to a session, unlike `time_updated`, which lags. */
export function sessionStamp({ db, schema }: Store, id: string): number {
  return schema.has('event_sequence')
    ? number(db.value('SELECT seq FROM event_sequence WHERE aggregate_id = ?', id))
    : 0
}
