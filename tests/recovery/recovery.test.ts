import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { deleteSessions } from '../../src/changes/delete.ts'
import { undo } from '../../src/changes/undo.ts'
import { recover } from '../../src/maintenance/recovery/recover.ts'
import { listStranded, strandedV1Ids } from '../../src/maintenance/recovery/stranded.ts'
import { withStore } from '../../src/opencode/store.ts'
import { backup } from '../../src/state/snapshots.ts'
import { generateStore } from '../bench/generate.ts'
import { CLI, cli, cliJson } from '../support/cli.ts'
import { say } from '../support/history.ts'
import { home } from '../support/home.ts'
import { copyFixture, dumpTables, FIXTURES, idOf, sql } from '../support/stores.ts'
import { read, readJson } from '../transcript/helpers.ts'
import { addV1Message, channelStore, exportsOf, said } from './helpers.ts'

const V1_ONLY = 'ses_d2c7c7465ffeQHjhb2kCnjJFY1'

const stranded = async (store, from?) => (await listStranded({ store, from })).sessions

describe('a migrated store', () => {
  test('shows what only its v1 tables hold, which can be read, saved and recovered', async () => {
    const store = copyFixture('migrated')
    const before = dumpTables(store)
    expect(cliJson('stranded')).toMatchObject([
      { id: V1_ONLY, label: 'Generated title', reason: 'v1-only', copy: false },
    ])
    expect(cli('stranded', V1_ONLY).stdout).toMatch(/^# Generated title[\s\S]*## Assistant/)
    expect(read(cliJson('transcript', V1_ONLY).open)).toContain('# Generated title')
    const saved = readJson(cliJson('export', V1_ONLY).open)
    expect(cli('recover', '--all', '--dry-run').stdout).toContain('This would recover 1 session')
    expect(dumpTables(store)).toEqual(before)

    expect(cliJson('recover', V1_ONLY).ids).toEqual([V1_ONLY])
    expect((await exportsOf(store))[V1_ONLY]).toEqual(saved)
    const once = dumpTables(store)
    expect(cliJson('recover', V1_ONLY).ids).toEqual([])
    expect(cliJson('recover', '--all').ids).toEqual([])
    expect(dumpTables(store)).toEqual(once)
    expect(cliJson('stranded')).toEqual([])
  })

  test('a permanent delete names a snapshot that holds the session only in its v1 tables', async () => {
    const store = copyFixture('migrated')
    const { path } = await backup({ store })
    await recover({ store, ids: [V1_ONLY] })
    const { notes } = await deleteSessions({ store, ids: [V1_ONLY], permanent: true })
    expect(notes.join()).toContain(basename(path))
  })

  test('undo leaves the session stranded as it was, and it can be recovered again', async () => {
    const store = copyFixture('migrated')
    const before = dumpTables(store)
    await recover({ store, all: true })
    await undo({ store })
    expect({ ...dumpTables(store), event_sequence: [] }).toEqual({ ...before, event_sequence: [] })
    expect((await recover({ store, all: true })).ids).toEqual([V1_ONLY])
  })

  test('a session continued in both comes in as a copy with its own sub-agents, once', async () => {
    const store = copyFixture('migrated')
    const [parent, child] = [idOf(store, 'Delegate'), idOf(store, 'Survey')]
    say(store, parent, 'meanwhile in v2')
    addV1Message(store, parent, {}, said(`later, about "${child}"`))
    expect((await withStore(store, strandedV1Ids)).sort()).toEqual([parent, child, V1_ONLY].sort())
    expect(read(cliJson('transcript', parent, '--stranded').open)).toContain('later, about')
    const before = await exportsOf(store)
    const spend = cliJson('usage')

    const {
      ids: [copy],
    } = await recover({ store, ids: [parent] })
    const after = await exportsOf(store)
    expect(after).toMatchObject(before)
    const copiedChild = Object.values(after).find(({ info }) => info.parentID === copy)
    expect(after[copy].info.title).toBe('Delegate a survey (recovered)')
    expect(after[copy].messages[1].content[0].state.metadata).toMatchObject({ sessionId: copiedChild.info.id })
    expect(after[copy].messages.findLast(({ type }) => type === 'user').text).toBe(`later, about "${child}"`)
    expect(copiedChild.messages).toHaveLength(before[child].messages.length)
    expect(cliJson('usage')).toEqual(spend)

    expect((await recover({ store, ids: [parent] })).ids).toEqual([])
    expect(await withStore(store, strandedV1Ids)).toEqual([V1_ONLY])
    addV1Message(store, parent, {}, said('later still'))
    expect((await stranded(store)).map(({ reason }) => reason).sort()).toEqual(['continued', 'v1-only'])
  })

  test('messages that were reverted in v2 are not stranded', async () => {
    const store = copyFixture('migrated')
    sql(
      store,
      'DELETE FROM session_message WHERE session_id = ? AND seq > 0 AND time_created < (SELECT time_created FROM kv)',
      idOf(store, 'Plain chat'),
    )
    expect((await stranded(store)).map(({ id }) => id)).toEqual([V1_ONLY])
  })

  test('a sub-agent that only v1 has comes back under its parent', async () => {
    const store = copyFixture('migrated')
    const before = await exportsOf(store)
    const child = idOf(store, 'Survey')
    sql(store, 'DELETE FROM session_message WHERE session_id = ?', child)
    sql(store, 'DELETE FROM session_v2 WHERE id = ?', child)
    sql(store, 'UPDATE event_sequence SET seq = 0 WHERE aggregate_id = ?', child)
    await recover({ store, ids: [child] })
    expect(await exportsOf(store)).toEqual(before)
    expect(sql(store, 'SELECT seq FROM event_sequence WHERE aggregate_id = ?', child)[0].seq).toBeGreaterThanOrEqual(3)
  })

  test('while the migration is unfinished, a session comes in under an id that it will not overwrite', async () => {
    const store = copyFixture('migrated')
    sql(store, `UPDATE kv SET value = '{"phase":"sessions"}'`)
    expect((await recover({ store, all: true })).ids).toEqual([expect.not.stringMatching(V1_ONLY)])
    expect(await stranded(store)).toEqual([])
  })
})

describe('other stores', () => {
  test.each([
    ['v2', 'migrated'],
    ['v2', 'v2'],
    ['v1', 'v1'],
  ])('every session of a %s store arrives whole in a %s one, and the source is untouched', async (kind, targetKind) => {
    const store = copyFixture(targetKind)
    if (kind === targetKind) for (const table of Object.keys(dumpTables(store))) sql(store, `DELETE FROM ${table}`)
    const from = copyFixture(kind, channelStore())
    const source = dumpTables(from)
    await recover({ store, all: true })
    expect(await exportsOf(store)).toMatchObject(await exportsOf(from))
    expect(sql(store, 'PRAGMA foreign_key_check')).toEqual([])
    expect(dumpTables(from)).toEqual(source)
    expect(await stranded(store)).toEqual([])
  })

  test('a session that was running there does not resume here', async () => {
    const store = copyFixture('migrated')
    const { notes } = await recover({ store, all: true, from: copyFixture('running', join(home(), 'old.db')) })
    expect(sql(store, 'SELECT id FROM session_v2 WHERE time_suspended IS NOT NULL')).toEqual([])
    expect(notes.join()).toContain('will not resume')
  })

  test('two stores with one session give it once, and once more only where they differ', async () => {
    const store = copyFixture('v2')
    const [, second] = ['dev', 'beta'].map((name) => copyFixture('v1', channelStore(name)))
    for (const [index, file] of [channelStore('dev'), second].entries())
      addV1Message(file, V1_ONLY, {}, said(`branch ${index}`))
    expect(await stranded(store)).toHaveLength(11)
    await recover({ store, all: true })
    expect(sql(store, `SELECT title FROM session_v2 WHERE title LIKE 'Generated%' ORDER BY 1`)).toEqual([
      { title: 'Generated title' },
      { title: 'Generated title (recovered)' },
    ])
    expect(await stranded(store)).toEqual([])
  })

  test('what the user deleted here stays deleted, unless it is asked for by id', async () => {
    const store = copyFixture('v2')
    copyFixture('v2', channelStore())
    const [trashed, erased] = [idOf(store, 'Plain chat'), idOf(store, 'Reverted')]
    await deleteSessions({ store, ids: [trashed] })
    await deleteSessions({ store, ids: [erased], permanent: true })
    expect(await stranded(store)).toMatchObject([{ deleted: true }, { deleted: true }])
    expect(await recover({ store, all: true })).toMatchObject({
      ids: [],
      notes: [expect.stringContaining('2 sessions that you deleted')],
    })
    await expect(recover({ store, ids: [erased, trashed] })).rejects.toThrow(`undelete ${trashed}`)
    expect((await recover({ store, ids: [erased] })).ids).toEqual([erased])
  })

  test('a snapshot offers what OpenCode itself has deleted, but not to --all', async () => {
    const store = copyFixture('v2')
    const [lost, erased] = [idOf(store, 'Plain chat'), idOf(store, 'Reverted')]
    const snapshot = await backup({ store })
    await deleteSessions({ store, ids: [erased], permanent: true })
    sql(store, 'DELETE FROM session_message WHERE session_id = ?', lost)
    sql(store, 'DELETE FROM session_v2 WHERE id = ?', lost)
    expect(await stranded(store)).toMatchObject([{ id: lost, reason: 'snapshot' }])
    expect((await recover({ store, all: true })).ids).toEqual([])
    expect((await recover({ store, all: true, from: snapshot.path })).ids).toEqual([lost])
  })

  test('stores lists them all, and a damaged one costs only itself', async () => {
    const store = copyFixture('migrated')
    copyFixture('v1', channelStore())
    writeFileSync(channelStore('broken'), 'not a database, but long enough to be taken for one')
    await backup({ store })
    const kinds = cliJson('stores').map(({ kind, inUse, generation, sessions }) =>
      [kind, inUse, generation, sessions].join(),
    )
    expect(kinds.sort()).toEqual([
      'channel,false,,0',
      'channel,false,v1,10',
      'release,true,v2,10',
      'snapshot,false,v2,10',
    ])
    expect(cli('stranded')).toMatchObject({
      status: 0,
      stdout: expect.stringContaining(V1_ONLY),
      stderr: expect.stringContaining('opencode-broken.db was passed over'),
    })
    expect(cli('recover', V1_ONLY).status).toBe(0)
    expect(cli('recover', '--all')).toMatchObject({ status: 1, stderr: expect.stringContaining('opencode-broken.db') })
  })

  test('a request that cannot be met changes nothing', () => {
    const store = copyFixture('v1')
    const from = copyFixture('v2', channelStore())
    const before = dumpTables(store)
    const refusal = (...args) => cli('recover', ...args)
    expect(refusal().status).toBe(2)
    expect(refusal(idOf(from, 'Plain chat')).stderr).toContain('OpenCode 1 store cannot hold')
    expect(refusal(idOf(from, 'Survey')).stderr).toContain('is a sub-agent of "Delegate a survey"')
    expect(refusal('ses_none')).toMatchObject({ status: 1, stderr: expect.stringContaining('No stranded session') })
    expect(refusal('--all', '--from', 'nowhere.db')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('nowhere.db'),
    })
    expect(refusal('--all').stderr).toContain('Left out 12 sessions of OpenCode 2')
    expect(dumpTables(store)).toEqual(before)
  })
})

test("export --format v2 gives the host's own export of each session that it migrated and then left alone", async () => {
  const converted = await exportsOf(copyFixture('v1'), { format: 'v2' })
  const untouched = Object.values(converted).filter(
    ({ info }) => !/^(Plain chat|Cache design.*|Generated title)$/.test(info.title),
  )
  expect(untouched).toHaveLength(8)
  for (const ours of untouched)
    expect(ours).toEqual(readJson(join(FIXTURES, 'export-v1-migrated-to-v2', `${ours.info.id}.json`)))
})

test('after kill -9 no session is half there, and the next run finishes the job', async () => {
  const shape = {
    sessions: 30,
    subagentShare: 0.5,
    projects: 1,
    messages: 10,
    toolOutputBytes: 2000,
    giant: { messages: 3000, toolOutputBytes: 8000 },
  }
  const from = generateStore(join(home(), 'old.db'), 'v1', shape, 1).file
  const counts = (store) =>
    sql(
      store,
      'SELECT id, (SELECT count(*) FROM session_message WHERE session_id = s.id) AS n FROM session_v2 s ORDER BY id',
    )
  const rows = (store) => sql(store, 'SELECT count(*) AS n FROM session_message')[0].n
  const uninterrupted = copyFixture('v2', join(home(), 'whole.db'))
  await recover({ store: uninterrupted, all: true, from })

  const store = copyFixture('v2')
  const signals = []
  for (const share of [0.1, 0.4, 0.7]) {
    const child = spawn(process.execPath, [CLI, 'recover', '--all', '--from', from], { stdio: 'ignore' })
    const ended = once(child, 'exit')
    while (child.exitCode === null && rows(store) < share * rows(uninterrupted)) await new Promise(setImmediate)
    child.kill('SIGKILL')
    signals.push((await ended)[1])
    expect(counts(uninterrupted)).toEqual(expect.arrayContaining(counts(store)))
  }
  expect(signals).toContain('SIGKILL')
  expect(cli('recover', '--all', '--from', from).status).toBe(0)
  expect(counts(store)).toEqual(counts(uninterrupted))
  expect(sql(store, 'PRAGMA foreign_key_check')).toEqual([])
  expect(cliJson('trash')).toEqual([])
})
