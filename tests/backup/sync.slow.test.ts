import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { archive, restore } from '../../src/changes/archive.ts'
import { deleteSessions } from '../../src/changes/delete.ts'
import { fork } from '../../src/changes/fork.ts'
import { pin, unpin } from '../../src/changes/pins.ts'
import { rename } from '../../src/changes/rename.ts'
import { undo } from '../../src/changes/undo.ts'
import { backUp, withBackup } from '../../src/maintenance/backup/backup.ts'
import { planPrune, prune } from '../../src/maintenance/backup/prune.ts'
import { rewrite } from '../../src/maintenance/backup/rewrite.ts'
import { verifyBackup } from '../../src/maintenance/backup/verify.ts'
import { recover } from '../../src/maintenance/recovery/recover.ts'
import { planSync, sync } from '../../src/maintenance/sync/sync.ts'
import { withStore } from '../../src/opencode/store.ts'
import { pinsForListing } from '../../src/state/pins.ts'
import { undoPath } from '../../src/support/paths.ts'
import { UNWATCHED } from '../../src/support/task.ts'
import { Random } from '../bench/generate/random.ts'
import { CLI } from '../support/cli.ts'
import { hostDelete, backUp as keepCopy, say, sessionsSaying } from '../support/history.ts'
import { run } from '../support/host-process.ts'
import { dumpTables, idOf, sessionRow, sessionTable, sql } from '../support/stores.ts'
import { conversations, damage, filesIn, homeVariables, machine, newStore } from './machines.ts'

afterEach(() => vi.useRealTimers())

const cliOn = (one, ...args) =>
  run(process.execPath, [CLI, ...args], { env: { ...process.env, ...homeVariables(one.home) } })

const pins = (one) => one.on(({ store }) => withStore(store, pinsForListing))

/** All but the ids, which differ where a session went two ways. */
async function shown(one) {
  const pinned = await pins(one)
  return conversations(one.store)
    .map(({ id, ...rest }) => JSON.stringify({ ...rest, pinned: pinned.includes(id) }))
    .sort()
}

async function inTurn(...machines) {
  for (const one of machines) expect((await one.on(sync)).incomplete).toBeUndefined()
}

/** Two machines in step, of which the second began with nothing. */
async function pair(kind = 'v2', second = kind) {
  const [a, b] = [machine('a', kind), machine('b', second, { empty: true })]
  await inTurn(a, b, a)
  return { a, b, id: idOf(a.store, 'Plain chat') }
}

describe.each(['v2', 'v1'])('between %s stores', (kind) => {
  test('a session is extended under its own id, and its title, archive and pin follow', async () => {
    const { a, b, id } = await pair(kind)
    expect(await shown(b)).toEqual(await shown(a))
    say(b.store, id, 'from b')
    await b.on(rename, { id, title: 'Renamed on b' })
    await b.on(archive, { ids: [id] })
    await b.on(pin, { ids: [id] })
    await inTurn(b, a)
    expect(sessionsSaying(a.store, 'from b')).toEqual([id])
    expect(conversations(a.store)).toContainEqual(expect.objectContaining({ title: 'Renamed on b', archived: true }))
    expect(await pins(a)).toEqual([id])

    await a.on(restore, { ids: [id] })
    await a.on(unpin, { ids: [id] })
    await a.on(rename, { id, title: 'Plain chat' })
    await inTurn(a, b)
    expect(sessionRow(b.store, id)).toMatchObject({ title: 'Plain chat', time_archived: null })
    expect(await pins(b)).toEqual([])
  })

  test.each(['Plain chat (fork', 'Delegate a survey'])(
    '"%s", continued on both, stays two as both go on',
    async (title) => {
      const { a, b } = await pair(kind)
      const [id, count] = [idOf(a.store, title), conversations(a.store).length]
      for (const round of [1, 2]) {
        say(a.store, id, `a ${round}`)
        say(b.store, id, `b ${round}`)
        await inTurn(a, b, a, b)
      }
      const [copy] = sessionsSaying(a.store, 'b 2')
      say(a.store, copy, 'a, in the copy')
      await inTurn(a, b, a)
      expect(conversations(a.store)).toHaveLength(count + 1)
      expect(await shown(b)).toEqual(await shown(a))
      expect(sessionsSaying(b.store, 'a, in the copy')).toEqual([id])
      expect(sessionsSaying(a.store, 'a 2')).toEqual([id])

      const fresh = machine('fresh', kind, { empty: true })
      await fresh.on(recover, { from: a.folder, all: true })
      expect(await shown(fresh)).toEqual(await shown(a))

      hostDelete(a.store, copy)
      say(b.store, id, 'b 3')
      await inTurn(b, a)
      expect(conversations(a.store)).toHaveLength(count)
    },
  )

  test('an older copy in the place of the store catches up, and takes nothing back', async () => {
    const { a, b, id } = await pair(kind)
    const [renamed, deleted] = ['Delegate a survey', 'Fix the greeting'].map((title) => idOf(b.store, title))
    hostDelete(b.store, deleted)
    const putBack = keepCopy(b.store)
    await b.on(rename, { id: renamed, title: 'A newer title' })
    await inTurn(b, a)
    say(b.store, id, 'not yet on a')
    await b.on(fork, { id })
    await inTurn(b)
    const latest = await shown(b)
    putBack()

    expect((await b.on(planSync)).sessions.map(({ fate }) => fate).sort()).toEqual(['added', 'extended'])
    await inTurn(b, a, b)
    expect(await shown(b)).toEqual(latest)
    expect(sessionsSaying(a.store, 'not yet on a')).toHaveLength(2)
    expect(sessionRow(a.store, renamed).title).toBe('A newer title')
    expect((await b.on(sync)).summary).toContain('nothing has changed')
  })

  test('one undo takes a whole sync back, and the next sync does it again', async () => {
    const [a, b] = [machine('a', kind), machine('b', kind)]
    const [id, other, added] = ['Plain chat', 'Delegate a survey', 'Fix the greeting'].map((title) =>
      idOf(a.store, title),
    )
    hostDelete(b.store, added)
    say(a.store, id, 'from a')
    say(a.store, other, 'a goes one way')
    say(b.store, other, 'b goes another')
    await a.on(rename, { id, title: 'Renamed on a' })
    await a.on(pin, { ids: [id] })
    await a.on(sync)

    const [before, tables, files] = [await shown(b), dumpTables(b.store), filesIn(a.folder)]
    const plan = await b.on(planSync)
    expect([dumpTables(b.store), filesIn(a.folder)]).toEqual([tables, files])
    expect(plan.sessions.map(({ fate }) => fate).sort()).toEqual(['added', 'extended', 'kept-as-two'])
    expect(await b.on(sync)).toMatchObject({ sessions: plan.sessions, marks: plan.marks })
    const after = await shown(b)

    await b.on(undo)
    expect(await shown(b)).toEqual(before)
    await inTurn(b, a)
    expect(await shown(b)).toEqual(after)
    expect(sessionRow(a.store, id).title).toBe('Renamed on a')
  })
})

test('a session deleted here stays deleted here, and stays there', async () => {
  const { a, b, id } = await pair()
  const parent = idOf(a.store, 'Delegate a survey')
  const [{ id: child }] = sql(b.store, 'SELECT id FROM session_v2 WHERE parent_id = ?', parent)
  hostDelete(b.store, id)
  await b.on(deleteSessions, { ids: [child], permanent: true })
  for (const session of [id, parent]) say(a.store, session, 'goes on')
  await inTurn(a, b, a, b)
  expect(sessionsSaying(a.store, 'goes on')).toHaveLength(2)
  expect(sessionRow(a.store, child)).toBeDefined()
  expect(sessionsSaying(b.store, 'goes on')).toEqual([parent])
  expect(sessionRow(b.store, child)).toBeUndefined()
})

/** A machine whose part of the folder has another line in the place of the prompt that says `marker`. */
async function withStrangeLine(line) {
  const [a, b] = [machine('a', 'v2'), machine('b', 'v2', { empty: true })]
  const id = idOf(a.store, 'Plain chat')
  say(a.store, id, 'marker')
  await inTurn(a)
  const edit = (old) => (old.includes('"text\\":\\"marker') ? Buffer.from(line(id)) : old)
  await a.on((request) => withBackup(request, UNWATCHED, ({ own }) => rewrite(own, own.all(), UNWATCHED, edit)))
  return { a, b, id }
}

test('a folder can write to no table but those of sessions', async () => {
  const row = { id: 'per_1', project_id: 'global', action: 'shell', resource: '*', time_created: 1, time_updated: 1 }
  const { b, id } = await withStrangeLine((session_id) =>
    JSON.stringify({ table: 'permission', row: { ...row, session_id } }),
  )
  await inTurn(b)
  expect(sessionRow(b.store, id)).toBeDefined()
  expect(sql(b.store, 'SELECT * FROM permission')).toEqual([])
})

test('a row that cannot be read holds up no other session', async () => {
  const { a, b, id } = await withStrangeLine(() => '{"table":')
  const fresh = machine('fresh', 'v2', { empty: true })
  const failure = { code: 1, stderr: expect.stringMatching(`${id}.*is not JSON`) }
  for (const more of [['--dry-run'], []]) {
    expect(await cliOn(fresh, 'recover', '--all', '--from', a.folder, ...more)).toMatchObject(failure)
    expect(await cliOn(b, 'sync', b.folder, ...more)).toMatchObject(failure)
  }
  for (const { store } of [fresh, b]) expect(conversations(store)).toHaveLength(conversations(a.store).length - 1)
})

test('a title that an undo puts back does not spread, though its version has been pruned', async () => {
  const { a, b, id } = await pair()
  await a.on(rename, { id, title: 'Renamed on a' })
  await inTurn(a, b)
  const before = Date.now() + 1000
  await b.on(prune, { before, shown: await b.on(planPrune, { before }) })
  await b.on(undo)
  await inTurn(b, a)
  expect([a, b].map(({ store }) => sessionRow(store, id).title)).toEqual(['Renamed on a', 'Renamed on a'])
})

test('a copy keeps its label though its sync ended before it could record the copy', async () => {
  const { a, b, id } = await pair()
  say(a.store, id, 'a goes one way')
  say(b.store, id, 'b goes another')
  // A title that is newer than anything that the copy's own could be dated by.
  vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2050-01-01'), shouldAdvanceTime: true })
  await a.on(rename, { id, title: 'Renamed on a' })
  await inTurn(a)
  vi.useRealTimers()

  const inUndoFile = (statement) => b.on(({ store }) => sql(undoPath(store), statement))
  await inUndoFile(
    `CREATE TRIGGER stop BEFORE INSERT ON synced WHEN new.state = 'done' BEGIN SELECT raise(ABORT, 'stopped'); END`,
  )
  expect((await b.on(sync)).incomplete).toBe(true)
  const [copy] = sessionsSaying(b.store, 'a goes one way')
  await inUndoFile('DROP TRIGGER stop')
  await inTurn(b)
  expect(sessionRow(b.store, copy).title).toMatch(/^Renamed on a \(continued on \w+\)$/)
})

test('a new store in the place of a lost one gets everything again', async () => {
  const { a, b } = await pair()
  for (const suffix of ['', '-wal', '-shm']) rmSync(b.store + suffix, { force: true })
  newStore('v2', b.store)
  await inTurn(b)
  expect(await shown(b)).toEqual(await shown(a))
})

test('the later of two renames wins whoever syncs first, and one made after a sync wins whatever the clock says', async () => {
  const { a, b, id } = await pair()
  await a.on(rename, { id, title: 'Earlier' })
  await b.on(rename, { id, title: 'Later' })
  await inTurn(b, a, b)
  expect([a, b].map(({ store }) => sessionRow(store, id).title)).toEqual(['Later', 'Later'])

  vi.useFakeTimers({ toFake: ['Date'], now: Date.parse('2001-01-01'), shouldAdvanceTime: true })
  await a.on(rename, { id, title: 'By a slow clock' })
  await inTurn(a)
  vi.useRealTimers()
  await inTurn(b)
  expect(sessionRow(b.store, id).title).toBe('By a slow clock')
})

test.each(['packs', 'index'])('files in %s that have half arrived are waited for', async (kind) => {
  const { a, b, id } = await pair()
  const earlier = filesIn(a.folder)
  say(a.store, id, 'on its way')
  await a.on(sync)
  const file = filesIn(a.folder, `*/*/${kind}/*`).find((path) => !earlier.includes(path))!
  const whole = readFileSync(file)
  writeFileSync(file, whole.subarray(0, -10))
  const waited = await b.on(sync)
  expect(waited).toMatchObject({ ids: [], notes: [expect.stringMatching(/not fully arrived.*backup --verify on/)] })
  expect(waited.incomplete).toBeUndefined()
  expect((await b.on(recover, { from: a.folder, all: true })).incomplete).toBe(true)
  writeFileSync(file, whole)
  expect((await b.on(sync)).ids).toEqual([id])
})

test.each(['packs', 'index'])(
  'a damaged file in %s is named as a failure, and --verify there ends it',
  async (kind) => {
    const { a, b, id } = await pair()
    const earlier = filesIn(a.folder)
    say(a.store, id, 'on its way')
    await a.on(sync)
    const file = filesIn(a.folder, `*/*/${kind}/*`).find((path) => !earlier.includes(path))!
    damage(file)
    const notes = [expect.stringMatching(`${file} is damaged.*backup --verify on`)]
    for (const work of [planSync, sync])
      expect(await b.on(work)).toMatchObject({ notes, waiting: [], incomplete: true })
    await a.on(verifyBackup)
    await inTurn(b)
    expect(sessionsSaying(b.store, 'on its way')).toEqual([id])
  },
)

test("damage to our backup of a deleted copy does not hold up the other machine's session for ever", async () => {
  const { a, b, id } = await pair()
  say(a.store, id, 'a goes one way')
  say(b.store, id, 'b goes another')
  await inTurn(a)
  await b.on(backUp)
  const earlier = filesIn(a.folder)
  await inTurn(b)
  const ofCopy = filesIn(a.folder, '*/*/packs/*').filter((file) => !earlier.includes(file))
  await inTurn(a, b)
  hostDelete(b.store, sessionsSaying(b.store, 'a goes one way')[0])
  for (const file of ofCopy) damage(file)
  say(a.store, sessionsSaying(a.store, 'b goes another')[0], 'a goes a third way')
  say(b.store, id, 'b goes on')
  await a.on(sync)
  await inTurn(b)
  expect(sessionsSaying(b.store, 'a goes a third way')).toHaveLength(1)
})

test('a copy does not bring back a title that was redacted in its session alone', async () => {
  const { a, b, id } = await pair()
  await a.on(rename, { id, title: 'About swordfish1234' })
  await inTurn(a, b)
  const file = join(b.home, 'text')
  writeFileSync(file, 'swordfish1234')
  expect((await cliOn(b, 'redact', '--text-from', file, '--session', id, '--yes')).code).toBe(0)
  say(a.store, id, 'a goes one way')
  say(b.store, id, 'b goes another')
  await inTurn(a, b)
  expect(sessionsSaying(b.store, 'a goes one way')).toHaveLength(1)
  const undoFile = await b.on(({ store }) => undoPath(store))
  expect(JSON.stringify([b.store, undoFile].map(dumpTables)).includes('swordfish1234')).toBe(false)
})

test('a live session is left for the next run', async () => {
  const { a, b, id } = await pair()
  say(a.store, id, 'from a')
  await a.on(archive, { ids: [id] })
  await a.on(sync)
  sql(b.store, 'UPDATE session_v2 SET time_suspended = 1 WHERE id = ?', id)
  expect(await b.on(sync)).toMatchObject({ ids: [], notes: [expect.stringContaining('marked as running')] })
  sql(b.store, 'UPDATE session_v2 SET time_suspended = NULL WHERE id = ?', id)
  await b.on(sync)
  expect(await shown(b)).toEqual(await shown(a))
})

test('OpenCode 1 sessions reach an OpenCode 2 store and are extended there, and the way back is explained', async () => {
  const { a, b, id } = await pair('v1', 'v2')
  say(a.store, id, 'from a')
  await inTurn(a, b)
  expect(sessionsSaying(b.store, 'from a')).toEqual([id])
  expect(conversations(b.store)).toHaveLength(conversations(a.store).length)
  expect((await a.on(sync)).notes).toEqual([expect.stringContaining('has OpenCode 2 too')])
})

test('folders are matched by the map, by repository and by home, and the map is remembered', async () => {
  const [a, b] = [machine('a', 'v2'), machine('b', 'v2', { empty: true })]
  const ids = conversations(a.store).map(({ id }) => id)
  const place = (id, directory, project, path) =>
    sql(
      a.store,
      'UPDATE session_v2 SET directory = ?, project_id = ?, path = ? WHERE id = ?',
      directory,
      project,
      path,
      id,
    )
  const [clone, notes, mapped] = ['elsewhere/clone', 'notes', 'mapped'].map((name) => join(b.home, name))
  for (const folder of [join(clone, 'src'), notes, join(mapped, 'x')]) mkdirSync(folder, { recursive: true })
  const columns = 'id, worktree, vcs, sandboxes, time_created, time_updated'
  sql(b.store, `INSERT INTO project (${columns}) VALUES ('repository', ?, 'git', '[]', 1, 1)`, clone)
  place(ids[0], join(a.home, 'code/app/src'), 'repository', 'src')
  place(ids[1], join(a.home, 'notes'), 'plain', '')
  place(ids[2], '/srv/old/x', 'other', '')

  const there = (...args) => cliOn(b, 'sync', b.folder, ...args)
  expect((await there('--map', `/srv/old=${mapped}`, '--map', `/opt=${notes}`)).code).toBe(0)
  await a.on(sync)
  expect((await there('--dry-run')).stdout).toContain('~/mapped/x')
  await b.on(sync)
  expect(ids.slice(0, 3).map((id) => sessionRow(b.store, id).directory)).toEqual([
    join(clone, 'src'),
    notes,
    join(mapped, 'x'),
  ])
  expect((await there('--map', 'nonsense')).stderr).toContain('OLD=NEW')
})

test('two syncs at once bring each session in once', async () => {
  const [a, b] = [machine('a', 'v2'), machine('b', 'v2', { empty: true })]
  await a.on(sync)
  const runs = await Promise.all([1, 2].map(() => cliOn(b, 'sync', b.folder)))
  expect(runs.map(({ code }) => code)).toEqual([0, 0])
  expect(await shown(b)).toEqual(await shown(a))
})

const SEEDS = Array.from({ length: Number(process.env.SYNC_SEEDS ?? 4) }, (_, index) => index + 1)

test.each(SEEDS)(
  'three stores that change and sync at random end the same (seed %i)',
  { timeout: 180_000 },
  async (seed) => {
    process.env.OPENCODE_SESSION_SNAPSHOT = 'never'
    const random = new Random(seed)
    const kind = seed % 2 ? 'v2' : 'v1'
    const any = (items) => items[random.between(0, items.length - 1)]
    const machines = ['a', 'b', 'c'].map((name) => machine(name, kind, { empty: name === 'c' }))
    const kept = ['Plain chat', 'Delegate a survey'].map((title) => idOf(machines[0].store, title))
    for (const { store } of machines)
      for (const { id } of conversations(store)) if (!kept.includes(id)) hostDelete(store, id)

    const said: string[] = []
    const speak = (one, id) => say(one.store, id, said[said.push(`prompt ${said.length}.`) - 1])
    const start = (one, from) => {
      const [table, id] = [sessionTable(one.store), `ses_0000${String(said.length).padStart(8, '0')}CCCCCCCCCCCCCC`]
      const columns = 'project_id, slug, directory, title, version, time_created, time_updated'
      sql(one.store, `INSERT INTO ${table} (id, ${columns}) SELECT ?, ${columns} FROM ${table} WHERE id = ?`, id, from)
      sql(one.store, 'INSERT INTO event_sequence (aggregate_id, seq) VALUES (?, 0)', id)
      speak(one, id)
    }
    const changes = [
      ...[speak, speak, speak, speak, start],
      (one, id) => one.on(rename, { id, title: any(['Red', 'Green', 'Blue']) }),
      (one, id) => one.on(any([archive, restore]), { ids: [id] }),
      (one, id) => one.on(any([pin, unpin]), { ids: [id] }),
    ]
    for (let step = 0; step < 45; step++) {
      const one = any(machines)
      const sessions = conversations(one.store)
      if (sessions.length === 0 || random.next() < 0.4) await inTurn(one)
      else await any(changes)(one, any(sessions).id)
    }

    for (let round = 0; round < 3; round++) await inTurn(...machines)
    const end = await shown(machines[0])
    for (const one of machines) expect(await shown(one)).toEqual(end)
    const histories = conversations(machines[0].store).map((session) => session.said.join('|'))
    expect(said.filter((prompt) => !histories.join().includes(prompt))).toEqual([])
    // No session is held twice, or as the mere start of another.
    expect(histories.filter((one) => histories.filter((other) => other.startsWith(one)).length > 1)).toEqual([])

    const state = () => [filesIn(machines[0].folder), ...machines.map(({ store }) => dumpTables(store))]
    const settled = state()
    await inTurn(...machines)
    expect(state()).toEqual(settled)
  },
)
