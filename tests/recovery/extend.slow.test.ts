import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { deleteSessions } from '../../src/changes/delete.ts'
import { undelete } from '../../src/changes/undelete.ts'
import { undo } from '../../src/changes/undo.ts'
import { recover } from '../../src/maintenance/recovery/recover.ts'
import { listStranded } from '../../src/maintenance/recovery/stranded.ts'
import { undoPath } from '../../src/support/paths.ts'
import { generateStore } from '../bench/generate.ts'
import { CLI, cliJson } from '../support/cli.ts'
import { say, sessionsSaying } from '../support/history.ts'
import { home } from '../support/home.ts'
import { copyFixture, dumpTables, idOf, sessionRow, sessionTable, sql } from '../support/stores.ts'
import { channelStore, exportsOf } from './helpers.ts'

const messageTable = (store) => (sessionTable(store) === 'session' ? 'message' : 'session_message')
const inOrder = (store, id) =>
  sql(
    store,
    `SELECT id FROM ${messageTable(store)} WHERE session_id = ? ORDER BY ${messageTable(store) === 'message' ? 'time_created, id' : 'seq'}`,
    id,
  ).map((row) => row.id)

/** Leaves a session as it was after its first messages. */
function cut(store, id, keep) {
  const gone = JSON.stringify(inOrder(store, id).slice(keep))
  const [parts, table] = [messageTable(store) === 'message' ? 'part' : 'blob_ref', messageTable(store)]
  sql(store, `DELETE FROM ${parts} WHERE message_id IN (SELECT value FROM json_each(?))`, gone)
  sql(store, `DELETE FROM ${table} WHERE id IN (SELECT value FROM json_each(?))`, gone)
  sql(store, `UPDATE ${sessionTable(store)} SET cost = 0, tokens_input = 0, revert = NULL WHERE id = ?`, id)
}

const withoutCounters = (store) => ({ ...dumpTables(store), event_sequence: null, event: null })

describe.each(['v1', 'v2'] as const)('on a %s store', (kind) => {
  const pair = () => ({ store: copyFixture(kind), from: copyFixture(kind, channelStore()) })

  test('every session that was cut short is made whole, once, and undo takes out only that', async () => {
    const { store, from } = pair()
    const whole = await exportsOf(store)
    await deleteSessions({ store, ids: [idOf(store, 'Survey')], permanent: true })
    for (const id of Object.keys(whole)) cut(store, id, 1)
    sql(store, kind === 'v1' ? 'DELETE FROM todo' : 'DELETE FROM blob WHERE hash NOT IN (SELECT hash FROM blob_ref)')
    const before = withoutCounters(store)

    const { ids } = await recover({ store, from, all: true })
    expect(ids.filter((id) => !(id in whole))).toEqual([])
    const after = await exportsOf(store)
    for (const [id, { info, messages }] of Object.entries(whole)) {
      const revert = info.revert && { messageID: info.revert.messageID }
      expect(after[id]).toEqual({ info: { ...info, revert }, messages })
    }
    if (kind === 'v1') expect(dumpTables(store).todo).toEqual(dumpTables(from).todo)
    expect(sql(store, 'PRAGMA foreign_key_check')).toEqual([])
    expect((await recover({ store, from, all: true })).ids).toEqual([])

    await undo({ store })
    expect(withoutCounters(store)).toEqual(before)
    await undelete({ store, ids })
    expect(await exportsOf(store)).toEqual(after)
    expect(cliJson('trash')).toEqual([])
  })

  test('a reply that was still streaming is finished, and erasing leaves nothing of it in the undo file', async () => {
    const { store, from } = pair()
    const id = idOf(store, 'Plain chat')
    const whole = (await exportsOf(store))[id]
    const reply = inOrder(store, id)[1]
    cut(store, id, 2)
    const text = kind === 'v1' ? '$.text' : '$.content[#-1].text'
    const halve = `data = json_replace(data, '${text}', substr(data ->> '${text}', 1, 4))`
    sql(
      store,
      `UPDATE ${kind === 'v1' ? 'part' : 'session_message'} SET ${halve} WHERE ${kind === 'v1' ? 'message_id' : 'id'} = ?`,
      reply,
    )
    sql(store, `UPDATE ${messageTable(store)} SET data = json_remove(data, '$.time.completed') WHERE id = ?`, reply)

    expect((await recover({ store, from, ids: [id], force: true })).ids).toEqual([id])
    expect((await exportsOf(store))[id]).toEqual(whole)
    await deleteSessions({ store, ids: [id], permanent: true })
    expect(sql(undoPath(store), 'SELECT * FROM change_row')).toEqual([])
  })

  test('undo refuses once the session has been continued', async () => {
    const { store, from } = pair()
    const id = idOf(store, 'Plain chat')
    cut(store, id, 2)
    await recover({ store, from, ids: [id] })
    say(store, id, 'said afterwards')
    await expect(undo({ store })).rejects.toThrow('it has been continued since')
  })

  test('a session with a staged revert, or with a turn of its own, is kept as two', async () => {
    const { store, from } = pair()
    const ids = ['Reverted', 'Plain chat'].map((title) => idOf(store, title))
    for (const id of ids) say(from, id, 'said there')
    say(store, ids[1], 'said here')
    const before = ids.map((id) => inOrder(store, id))
    await recover({ store, from, ids })
    expect(ids.map((id) => inOrder(store, id))).toEqual(before)
    expect(sessionsSaying(store, 'said there')).toHaveLength(2)
  })

  test('the current session is left as it is, with a note', async () => {
    const { store, from } = pair()
    const id = idOf(store, 'Plain chat')
    say(from, id, 'said there')
    const { notes, incomplete } = await recover({ store, from, ids: [id], current: id })
    expect([notes.join(), incomplete]).toEqual([expect.stringContaining('it is the current session'), true])
    expect(sessionsSaying(store, 'said there')).toEqual([])
  })

  async function killedHalfWay() {
    const shape = { sessions: 1, subagentShare: 0, projects: 1, messages: 4, toolOutputBytes: 100 }
    const giant = { messages: 3000, toolOutputBytes: 8000 }
    const [from, store] = [join(home(), 'long.db'), join(home(), 'short.db')].map(
      (file) => generateStore(file, kind, { ...shape, giant }, 1).file,
    )
    const [{ id }] = sql(from, `SELECT session_id AS id FROM ${messageTable(from)} GROUP BY 1 ORDER BY count(*) DESC`)
    const whole = inOrder(from, id)
    cut(store, id, 2)

    const child = spawn(process.execPath, [CLI, 'recover', id, '--from', from, '--db', store], { stdio: 'ignore' })
    const ended = once(child, 'exit')
    while (child.exitCode === null && inOrder(store, id).length === 2) await new Promise(setImmediate)
    child.kill('SIGKILL')
    await ended
    const reached = inOrder(store, id)
    expect(reached.length).toBeLessThan(whole.length)
    expect(reached).toEqual(whole.slice(0, reached.length))
    return { store, id, whole, reached }
  }

  test('after kill -9 the next change finishes the extension', async () => {
    const { store, id, whole } = await killedHalfWay()
    cliJson('pin', id, '--db', store)
    expect(inOrder(store, id)).toEqual(whole)
    await undo({ store })
    await undo({ store })
    expect(inOrder(store, id)).toEqual(whole.slice(0, 2))
  }, 60_000)

  test('a session that is continued after kill -9 is left alone, and its longer version is not lost', async () => {
    const { store, id, whole, reached } = await killedHalfWay()
    const said = say(store, id, 'said after the kill')
    expect(cliJson('pin', id, '--db', store).notes.join()).toContain('Its longer version is in the trash')
    expect(inOrder(store, id)).toEqual([...reached, said])
    const { ids } = await undelete({ store, ids: [id] })
    expect(inOrder(store, ids[0])).toHaveLength(whole.length)
  }, 60_000)
})

test("arriving messages follow the session's own marks and notes, and a queued prompt is not sent twice", async () => {
  const [store, from] = [copyFixture('v2'), copyFixture('v2', channelStore())]
  const id = idOf(store, 'Plain chat')
  const before = inOrder(store, id)
  const there = [say(from, id, 'first there'), say(from, id, 'second there')]
  const note = say(store, id, 'a note of a plugin')
  sql(store, `UPDATE session_message SET type = 'synthetic' WHERE id = ?`, note)
  const queue = `INSERT INTO session_inbox VALUES (?, ?, 'user', ?, 'queue', ?, 1)`
  sql(store, queue, there[0], id, '{"text":"first there"}', 900)
  sql(from, queue, 'msg_ffffffffffffQQQQQQQQQQQQQQ', id, '{"text":"still queued"}', 900)

  expect((await listStranded({ store, from })).sessions).toMatchObject([{ id, extends: true, copy: false }])
  await recover({ store, from, ids: [id] })
  expect(inOrder(store, id)).toEqual([...before, note, ...there])
  const queued = sql(store, 'SELECT payload, enqueued_seq FROM session_inbox WHERE session_id = ?', id)
  expect(queued).toEqual([{ payload: '{"text":"still queued"}', enqueued_seq: 903 }])
  expect(sql(store, 'SELECT seq FROM event_sequence WHERE aggregate_id = ?', id)[0].seq).toBeGreaterThan(902)
  expect((await listStranded({ store, from })).sessions).toEqual([])
})

test('a session of OpenCode 1 extends the one that was converted from its start', async () => {
  const [store, from] = [copyFixture('v2'), copyFixture('v1', channelStore())]
  const id = idOf(from, 'Fix the greeting')
  const early = copyFixture('v1', join(home(), 'early.db'))
  cut(early, id, 3)
  await recover({ store, from: early, ids: [id] })
  expect((await recover({ store, from, ids: [id] })).ids).toEqual([id])
  const turns = ({ messages }) => messages.filter(({ type }) => type !== 'system')
  expect(turns((await exportsOf(store))[id])).toEqual(turns((await exportsOf(from, { format: 'v2' }))[id]))
  expect(sessionRow(store, id).cost).toBeCloseTo(sessionRow(from, id).cost)
  expect((await recover({ store, from, ids: [id] })).ids).toEqual([])
})
