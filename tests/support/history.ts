// What OpenCode and its user do to a store behind our back.
import { randomUUID } from 'node:crypto'
import { copyFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { home } from './home.ts'
import { sessionTable, sql } from './stores.ts'

let said = 0

/** Adds a prompt to a session as the host would, and gives the message's id. */
export function say(store, sessionId, text, table = sessionTable(store)) {
  const serial = String(said++).padStart(6, '0')
  const [id, created] = [`msg_fffffe${serial}BBBBBBBBBBBBBB`, Date.parse('2039-01-01') + said]
  const times = [created, created]
  const [{ seq }] = sql(
    store,
    'UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ? RETURNING seq',
    sessionId,
  )
  if (table === 'session_v2') {
    const insert = `INSERT INTO session_message (id, session_id, type, seq, time_created, time_updated, data) VALUES (?, ?, 'user', ?, ?, ?, ?)`
    sql(store, insert, id, sessionId, seq, ...times, JSON.stringify({ text, time: { created } }))
  } else {
    const data = { role: 'user', agent: 'build', model: { providerID: 'mock', modelID: 'demo' }, time: { created } }
    sql(store, 'INSERT INTO message VALUES (?, ?, ?, ?, ?)', id, sessionId, ...times, JSON.stringify(data))
    const part = JSON.stringify({ type: 'text', text })
    sql(store, 'INSERT INTO part VALUES (?, ?, ?, ?, ?, ?)', id.replace('msg', 'prt'), id, sessionId, ...times, part)
  }
  return id
}

/** As the host's own delete, which leaves the v1 rows of a migrated store. */
export function hostDelete(store, id) {
  const table = sessionTable(store)
  for (const child of sql(store, `SELECT id FROM ${table} WHERE parent_id = ?`, id)) hostDelete(store, child.id)
  for (const owned of table === 'session'
    ? ['part', 'message', 'todo']
    : ['session_message', 'blob_ref', 'instruction_state'])
    sql(store, `DELETE FROM ${owned} WHERE session_id = ?`, id)
  for (const events of ['event', 'event_sequence']) sql(store, `DELETE FROM ${events} WHERE aggregate_id = ?`, id)
  sql(store, `DELETE FROM ${table} WHERE id = ?`, id)
}

/** Copies the store, and gives a function that puts the copy in its place. */
export function backUp(store) {
  const copy = join(home(), `${randomUUID()}.backup`)
  sql(store, 'PRAGMA wal_checkpoint(TRUNCATE)')
  copyFileSync(store, copy)
  return () => {
    for (const suffix of ['', '-wal', '-shm']) rmSync(store + suffix, { force: true })
    copyFileSync(copy, store)
  }
}

/** The sessions that OpenCode shows with this text in them. */
export function sessionsSaying(store, text) {
  const [sessions, rows] = sessionTable(store) === 'session' ? ['session', 'part'] : ['session_v2', 'session_message']
  const query = `SELECT DISTINCT session_id FROM ${rows} WHERE instr(data, ?) AND session_id IN (SELECT id FROM ${sessions})`
  return sql(store, query, text).map(({ session_id }) => session_id)
}
