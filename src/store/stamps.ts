import { number } from '../support/narrow.ts'
import type { Store } from './store.ts'

/** A number that the host raises with everything it writes to a session, unlike `time_updated`, which lags. */
export function sessionStamp({ db, schema }: Store, id: string): number {
  return schema.has('event_sequence')
    ? number(db.value('SELECT seq FROM event_sequence WHERE aggregate_id = ?', id))
    : 0
}

/** SQL for each session's id, time_updated and a `stamp` that differs once its title, place or messages do. */
export function stampedSessions({ schema, dialect }: Store): string {
  const column = (name: string): string => `coalesce(${schema.columnOrNull(dialect.sessionTable, name)}, '')`
  const messages = `SELECT count(*) || '/' || total(time_updated) FROM main.${dialect.messageTable} WHERE session_id = s.id`
  const writes = schema.has('event_sequence')
    ? 'SELECT seq FROM main.event_sequence WHERE aggregate_id = s.id'
    : messages
  const facts = [`coalesce((${writes}), '')`, ...['time_updated', 'project_id', 'directory', 'title'].map(column)]
  return `SELECT id, time_updated, ${facts.join(` || ':' || `)} AS stamp FROM main.${dialect.sessionTable} s`
}
