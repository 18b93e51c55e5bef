// What the store marks as running besides a turn. A crashed host leaves these marks behind.

import { JSON_LIST, validJson } from '../../sqlite/sql.ts'
import { optionalText, text } from '../../support/narrow.ts'
import { MESSAGE_LIMIT } from '../messages/parse.ts'
import type { Store } from '../store.ts'

/** A mark in the store that a session is at work. */
export interface Claim {
  /** Of the row that makes the claim. */
  id: string
  sessionId: string
  /** What a host can be asked about: a turn or a shell command. No host tells of `other` jobs. */
  kind: 'turn' | 'shell' | 'other'
}

const field = (path: string): string =>
  `CASE WHEN octet_length(m.data) <= ${MESSAGE_LIMIT} THEN ${validJson('m.data')} ->> '${path}' END`

/** Background jobs and typed commands that began after `since`, in these sessions or in all. */
export function workClaims(store: Store, since: number, among?: readonly string[]): Claim[] {
  const { db, schema, generation, migrated } = store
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
  const typed = (sql: string, kind: Claim['kind']): Claim[] =>
    select(`SELECT m.id, m.session_id FROM ${sql}`, 's.id').map((row) => ({
      id: text(row.id),
      sessionId: text(row.session_id),
      kind,
    }))
  const typedInV2 = `session_v2 s CROSS JOIN session_message m ON m.session_id = s.id AND m.type = 'shell'
    WHERE +m.time_created > ? AND ${field('status')} = 'running'`
  // v1 runs the command as an unfinished reply, without touching the session's own row as a prompt does.
  const typedInV1 = `session s CROSS JOIN message m ON m.rowid = (
      SELECT rowid FROM message WHERE session_id = s.id AND time_created > ? ORDER BY time_created DESC, id DESC LIMIT 1)
    WHERE ${field('role')} = 'assistant' AND ${field('$.time.completed')} IS NULL AND ${field('error')} IS NULL`

  return [
    ...(schema.has('job', 'status') ? jobs() : []),
    ...(generation === 'v2' ? typed(typedInV2, 'shell') : []),
    ...(generation === 'v1' || migrated ? typed(typedInV1, 'turn') : []),
  ]
}
