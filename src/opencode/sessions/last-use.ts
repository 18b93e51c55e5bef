// Whether sessions are in use, as far as the store can tell.
import { number, strings } from '../../support/narrow.ts'
import type { Store } from '../store.ts'

/** An import or a fork copies messages with their old times, and only the row's `time_updated` tells that it is new. */
const newestMessage = (table: string, condition = ''): string =>
  `SELECT max(time_created, time_updated) FROM ${table} WHERE session_id = member.value ${condition}
   ORDER BY time_created DESC LIMIT 1`

/** Each query gives, for one session, when something was last said in it or typed for it. */
function inputQueries({ schema, generation, migrated }: Store): string[] {
  const queued = (table: string, condition: string): string | false =>
    schema.has(table) && `SELECT max(time_created) FROM ${table} WHERE session_id = member.value AND ${condition}`
  return strings([
    // The marks that v2 leaves on moving a session are no use of it.
    generation === 'v2' && newestMessage('session_message', `AND +type NOT IN ('idle', 'location-switched')`),
    // OpenCode 1 can still continue a session of a migrated store, in its own tables.
    (generation === 'v1' || migrated) && newestMessage('message'),
    queued('session_inbox', `type = 'user'`),
    schema.has('session_input', 'promoted_seq') && queued('session_input', 'promoted_seq IS NULL'),
  ])
}

function latest({ db }: Store, queries: string[], ids: readonly string[]): number[] {
  return queries
    .map((query) => db.value(`SELECT max((${query})) FROM json_each(?) member`, JSON.stringify(ids)))
    .filter((time) => time !== null)
    .map(number)
}

export interface Use {
  /** The last time that one of them was made, imported, opened, written in or given a prompt. */
  time: number
  /** Whether none has a message or a prompt that waits. */
  empty: boolean
}

/** A session's own `time_updated` is left out, since it also moves when the session is archived or renamed. */
export function lastUse(store: Store, ids: readonly string[]): Use {
  const { schema, reader } = store
  const own = ['time_created', 'time_viewed']
    .filter((column) => schema.has(reader.sessionTable, column))
    .map((column) => `SELECT ${column} FROM ${reader.sessionTable} WHERE id = member.value`)
  const input = latest(store, inputQueries(store), ids)
  return { time: Math.max(0, ...input, ...latest(store, own, ids)), empty: input.length === 0 }
}

/** The sessions that OpenCode will wake again by itself. */
export function scheduledIds({ db, schema }: Store): string[] {
  if (!schema.has('schedule', 'status')) return []
  return strings(db.column(`SELECT session_id FROM schedule WHERE status = 'active'`))
}
