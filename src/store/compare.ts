// Whether one store's conversation goes further than another's. Hosts only add at the end, so the end tells.
import { fields, number, optionalNumber, parseJson, text } from '../support/narrow.ts'
import { Conversion } from './convert/conversion.ts'
import { hasSession } from './sessions.ts'
import type { Store } from './store.ts'

interface Tip {
  id: string
  updated: number
}

const LAST_MESSAGE = {
  v1: 'SELECT id, time_updated FROM message WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 1',
  v2: `SELECT id, time_updated FROM session_message WHERE session_id = ?
       AND +type IN ('user', 'assistant', 'shell', 'compaction') ORDER BY seq DESC LIMIT 1`,
}

/** The last thing said in a session. Undefined if nothing was. */
export function tipOf({ db, generation }: Store, id: string): Tip | undefined {
  const row = db.get(LAST_MESSAGE[generation], id)
  return row && { id: text(row.id), updated: number(row.time_updated) }
}

export function sessionIds({ db, dialect }: Store): string[] {
  return db.column(`SELECT id FROM ${dialect.sessionTable}`).map(text)
}

function holdsMessage({ db, dialect }: Store, { id, updated }: Tip): boolean {
  return db.get(`SELECT 1 FROM ${dialect.messageTable} WHERE id = ? AND time_updated >= ?`, id, updated) !== undefined
}

/** Whether `holder` has the session, and all that was said in it in `source`. */
export function covers(holder: Store, source: Store, id: string): boolean {
  if (!hasSession(holder, id)) return false
  const tip = tipOf(source, id)
  if (!tip || holdsMessage(holder, tip)) return true
  if (source.generation !== 'v1' || holder.generation !== 'v2') return false
  if (source.path === holder.path && revertedSinceMigration(holder, id, tip)) return true

  // Some v1 messages have no counterpart in v2, such as a compaction that failed.
  let last: Tip | undefined
  for (const message of new Conversion(source, id).messages()) if (message.type !== 'system') last = message
  return !last || holdsMessage(holder, last)
}

/** v2 was given the message and has been prompted since, so if it lacks it, the user took it back. */
function revertedSinceMigration(store: Store, id: string, tip: Tip): boolean {
  const started = migrationStart(store)
  if (started === null || tip.updated >= started) return false
  const prompted = `SELECT 1 FROM session_message WHERE session_id = ? AND type = 'user' AND time_created > ?`
  return store.db.get(prompted, id, started) !== undefined
}

/** When the migration from v1 began. Null unless it has also finished. */
export function migrationStart({ db, schema }: Store): number | null {
  const row = schema.has('kv') ? db.get(`SELECT value, time_created FROM kv WHERE key = 'migration.v1-v2'`) : undefined
  return fields(parseJson(row?.value)).phase === 'completed' ? optionalNumber(row?.time_created) : null
}

/** From when on a session's messages are not in `holder` too. Undefined if none of them is there. */
export function divergedAt(holder: Store, source: Store, id: string): number | undefined {
  const messages = source.db.all(
    `SELECT id, time_created FROM ${source.dialect.messageTable} WHERE session_id = ? ORDER BY time_created DESC`,
    id,
  )
  const shared = messages.find((row) => holdsMessage(holder, { id: text(row.id), updated: 0 }))
  return shared && number(shared.time_created) + 1
}
