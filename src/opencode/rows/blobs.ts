// v2's shared images, and the sessions that use them.

import { rowBytes } from '../../sqlite/sql.ts'
import { number, parseJson, strings, text } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'

export interface Blob {
  hash: string
  bytes: number
  /** The sessions that refer to it, some of which may be gone. */
  sessionIds: string[]
}

export function readBlobs(store: Store): Blob[] {
  const { db, schema } = internals(store)
  if (!schema.has('blob', 'hash') || !schema.has('blob_ref', 'hash')) return []
  const rows = db.all(
    `SELECT hash, ${rowBytes(schema.columnNames('blob'))} AS size,
            (SELECT json_group_array(DISTINCT session_id) FROM blob_ref WHERE hash = blob.hash) AS users
     FROM blob`,
  )
  return rows.map((row) => ({
    hash: text(row.hash),
    bytes: number(row.size),
    sessionIds: strings(parseJson(row.users)),
  }))
}

const MEDIA_HOLDERS = { session_message: 'data', session_part: 'data', session_inbox: 'payload' }

/** Each blob that a row's own text links to, with that row's session. It reads every message. */
export function* mediaLinks(store: Store): Generator<{ sessionId: string; hash: string }> {
  const { db, schema } = internals(store)
  for (const [table, column] of Object.entries(MEDIA_HOLDERS)) {
    if (!schema.has(table, column)) continue
    for (const row of db.iterate(
      `SELECT session_id, ${column} AS json FROM ${table} WHERE ${column} GLOB '*"media:*'`,
    )) {
      for (const [, hash] of text(row.json).matchAll(/"media:(\w+)/g))
        yield { sessionId: text(row.session_id), hash: text(hash) }
    }
  }
}
