// What a store holds of each session, worked out with none of the product's code.
import assert from 'node:assert/strict'
import { hash } from 'node:crypto'
import { DatabaseSync } from 'node:sqlite'

/** `shown` is whether the session's own row is there; `sum` covers all its rows, in any order. */
export type Fingerprints = Map<string, { shown: boolean; sum: bigint }>

export function fingerprints(store: string, except?: string): Fingerprints {
  using db = new DatabaseSync(store, { timeout: 10_000 })
  db.exec('BEGIN')
  assert.equal(db.prepare('PRAGMA quick_check').get()!.quick_check, 'ok')
  const owners = db.prepare(`
    SELECT t.name AS "table", c.name AS "column" FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'
    AND (c.name IN ('session_id', 'aggregate_id') OR c.name = 'id' AND t.name IN ('session', 'session_v2'))`)
  const found: Fingerprints = new Map()
  for (const { table, column } of owners.all()) {
    if (table === except) continue
    for (const row of db.prepare(`SELECT * FROM ${table}`).all()) {
      const id = String(row[String(column)])
      const { shown, sum } = found.get(id) ?? { shown: false, sum: 0n }
      const digest = hash('sha1', Object.values(row).join('\0'))
      found.set(id, { shown: shown || column === 'id', sum: sum + BigInt(`0x${digest}`) })
    }
  }
  return found
}

/** Each session that `now` shows is exactly as in one of `states`, unless it is excused. */
export function assertShownAreWhole(now: Fingerprints, states: Fingerprints[], excused = new Set<string>()) {
  for (const [id, { shown, sum }] of now) {
    if (!shown || excused.has(id)) continue
    assert.ok(
      states.some((state) => state.get(id)?.sum === sum),
      `${id} is half there`,
    )
  }
}

/** A digest of each message of each shown session, in order. How they are numbered makes no difference. */
export function conversations(store: string): Map<unknown, string[]> {
  using db = new DatabaseSync(store, { timeout: 10_000 })
  db.exec('BEGIN')
  const isV2 = db.prepare(`SELECT 1 FROM sqlite_schema WHERE name = 'session_v2'`).get()
  const messages = db.prepare(
    isV2
      ? 'SELECT id || type || data AS whole FROM session_message WHERE session_id = ? ORDER BY seq'
      : `SELECT id || data || coalesce((SELECT group_concat(id || data ORDER BY id) FROM part WHERE message_id = message.id), '')
         AS whole FROM message WHERE session_id = ? ORDER BY time_created, id`,
  )
  const sessions = db.prepare(`SELECT id FROM ${isV2 ? 'session_v2' : 'session'}`).all()
  return new Map(sessions.map(({ id }) => [id, messages.all(id).map(({ whole }) => hash('sha1', String(whole)))]))
}

/** Each shown session's title and messages, without the counters, which an interrupted job may have raised. */
export function histories(store: string): Map<string, { title: unknown; said: string }> {
  using db = new DatabaseSync(store, { timeout: 10_000 })
  const isV2 = db.prepare(`SELECT 1 FROM sqlite_schema WHERE name = 'session_v2'`).get()
  const orders = isV2 ? { session_message: 'seq' } : { message: 'time_created, id', part: 'id' }
  const queries = Object.entries(orders).map(([table, order]) =>
    db.prepare(`SELECT id, data FROM ${table} WHERE session_id = ? ORDER BY ${order}`),
  )
  const sessions = db.prepare(`SELECT id, title FROM ${isV2 ? 'session_v2' : 'session'}`).all()
  return new Map(
    sessions.map(({ id, title }) => [
      String(id),
      { title, said: hash('sha1', JSON.stringify(queries.map((query) => query.all(id)))) },
    ]),
  )
}
