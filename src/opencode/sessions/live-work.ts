// What the store marks as running besides a turn. A crashed host leaves these marks behind.

import { JSON_LIST } from '../../sqlite/sql.ts'
import { optionalText, text } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'

/** A mark in the store that a session is at work. */
export interface Claim {
  /** Of the row that makes the claim. */
  id: string
  sessionId: string
  /** What a host can be asked about: a turn or a shell command. No host tells of `other` jobs. */
  kind: 'turn' | 'shell' | 'other'
}

/** Background jobs and typed commands that began after `since`, in these sessions or in all. */
export function workClaims(store: Store, since: number, among?: readonly string[]): Claim[] {
  const { db, schema, adapters } = internals(store)
  const select = (sql: string, sessionColumn: string): ReturnType<typeof db.all> =>
    among ? db.all(`${sql} AND ${sessionColumn} IN ${JSON_LIST}`, since, JSON.stringify(among)) : db.all(sql, since)

  const jobs = (): Claim[] =>
    select(
      `SELECT id, session_id, kind, ${schema.columnOrNull('job', 'child_session_id')} AS child FROM job
       WHERE status = 'running' AND time_created > ?`,
      'session_id',
    ).map((row) => ({
      id: text(row.id),
      // A sub-agent in the background is a turn of that sub-agent.
      sessionId: optionalText(row.child) ?? text(row.session_id),
      kind: row.kind === 'shell' ? 'shell' : row.child ? 'turn' : 'other',
    }))

  // Going session by session costs one look into an index for each, and reads no other message.
  const typed = adapters.flatMap(({ tables: { typedCommands } }) =>
    select(`SELECT m.id, m.session_id FROM ${typedCommands.from}`, 's.id').map((row) => ({
      id: text(row.id),
      sessionId: text(row.session_id),
      kind: typedCommands.kind,
    })),
  )
  return [...(schema.has('job', 'status') ? jobs() : []), ...typed]
}
