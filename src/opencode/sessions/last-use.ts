// Whether sessions are in use, as far as the store can tell.

import { number, strings } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'

/** An import or a fork copies messages with their old times, and only the row's `time_updated` tells that it is new. */
export const newestMessage = (table: string, condition = ''): string =>
  `SELECT max(time_created, time_updated) FROM ${table} WHERE session_id = member.value ${condition}
   ORDER BY time_created DESC LIMIT 1`

export const newestPrompt = (queue: string, condition: string): string =>
  `SELECT max(time_created) FROM ${queue} WHERE session_id = member.value AND ${condition}`

function latest(store: Store, queries: string[], ids: readonly string[]): number[] {
  return queries
    .map((query) => internals(store).db.value(`SELECT max((${query})) FROM json_each(?) member`, JSON.stringify(ids)))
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
  const { schema, adapters, reader } = internals(store)
  const own = ['time_created', 'time_viewed']
    .filter((column) => schema.has(reader.sessionTable, column))
    .map((column) => `SELECT ${column} FROM ${reader.sessionTable} WHERE id = member.value`)
  const inputTimes = adapters.flatMap(({ tables }) => tables.inputTimes(schema))
  const input = latest(store, inputTimes, ids)
  return { time: Math.max(0, ...input, ...latest(store, own, ids)), empty: input.length === 0 }
}

/** The sessions that OpenCode will wake again by itself. */
export function scheduledIds(store: Store): string[] {
  const { db, schema } = internals(store)
  if (!schema.has('schedule', 'status')) return []
  return strings(db.column(`SELECT session_id FROM schedule WHERE status = 'active'`))
}
