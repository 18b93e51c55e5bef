import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { deleteSessions, emptyTrash, planDelete } from '../../src/changes/delete.ts'
import { rename } from '../../src/changes/rename.ts'
import { undelete } from '../../src/changes/undelete.ts'
import { undo } from '../../src/changes/undo.ts'
import { withStore } from '../../src/opencode/store.ts'
import { backup, listSnapshots } from '../../src/state/snapshots.ts'
import { listTrash } from '../../src/state/trash.ts'
import { Cancelled } from '../../src/support/errors.ts'
import { stateDir } from '../../src/support/paths.ts'
import { copyFixture, dumpTables, idOf, KINDS, sessionRow, sessionTable, sql } from '../support/stores.ts'

const trashOf = (store) => withStore(store, listTrash)

/** Runs `interfere` after the copy is saved and before anything is deleted. */
const justBeforeDeleting = (interfere) => ({ emit() {}, progress: (label) => label === 'Deleting' && interfere() })

describe.each(KINDS)('in a %s store', (kind) => {
  test('delete takes sub-agents and every row of theirs, and undelete gives back the same rows', async () => {
    const store = copyFixture(kind)
    const [parent, child] = [idOf(store, 'Delegate'), idOf(store, 'Survey the repo')]
    const before = dumpTables(store)
    const plan = await planDelete({ store, ids: [child, parent] })
    expect(plan).toMatchObject({ sessions: [{ id: parent }], subagents: 1 })

    await deleteSessions({ store, ids: [child, parent] })
    const theirs = (row) => row.includes(parent) || row.includes(child)
    const expected = Object.entries(before).map(([table, rows]) => [table, rows.filter((row) => !theirs(row))])
    expect(dumpTables(store)).toEqual(Object.fromEntries(expected))
    expect(await trashOf(store)).toMatchObject([
      { id: parent, label: 'Delegate a survey', subagents: 1, messages: plan.messages },
    ])
    await expect(undelete({ store, ids: [child] })).rejects.toThrow('as a sub-agent of "Delegate a survey"')

    await undelete({ store, ids: [parent] })
    expect(dumpTables(store)).toEqual(before)
    expect(await trashOf(store)).toEqual([])
  })

  test('tables and columns of a later OpenCode go and come back too', async () => {
    const store = copyFixture(kind)
    const id = idOf(store, 'Plain chat')
    const table = sessionTable(store)
    sql(
      store,
      `CREATE TABLE "odd note" (id TEXT PRIMARY KEY, owner TEXT REFERENCES ${table} ON DELETE CASCADE, big INTEGER)`,
    )
    sql(store, 'CREATE TABLE keyless (note TEXT REFERENCES "odd note"(id), body)')
    sql(store, `INSERT INTO "odd note" VALUES ('mine', ?, 9007199254740993), ('other', NULL, 1)`, id)
    sql(store, `INSERT INTO keyless VALUES ('mine', x'00ff'), ('mine', NULL), ('other', 1.0)`)
    const odd = () =>
      sql(store, 'SELECT quote(big), quote(body) FROM "odd note" JOIN keyless ON note = id ORDER BY 1, 2')
    const before = { odd: odd(), row: sessionRow(store, id) }

    await deleteSessions({ store, ids: [id] })
    expect(sql(store, 'SELECT note FROM keyless')).toEqual([{ note: 'other' }])
    sql(store, `ALTER TABLE ${table} ADD COLUMN mood TEXT NOT NULL DEFAULT 'calm'`)
    await undelete({ store, ids: [id] })
    expect({ odd: odd(), row: sessionRow(store, id) }).toEqual({ ...before, row: { ...before.row, mood: 'calm' } })
  })

  test('a message that arrives during a delete keeps the session', async () => {
    const store = copyFixture(kind)
    const id = idOf(store, 'Plain chat')
    const insert =
      kind === 'v1'
        ? `INSERT INTO message VALUES ('msg_late', ?, 1, 1, '{}')`
        : `INSERT INTO session_message VALUES ('msg_late', ?, 'user', 999, 1, 1, '{}')`
    let expected = {}
    const task = justBeforeDeleting(() => {
      sql(store, insert, id)
      expected = dumpTables(store)
    })

    await expect(deleteSessions({ store, ids: [id] }, task)).rejects.toThrow('changed while it was being deleted')
    expect(dumpTables(store)).toEqual(expected)
    expect(await trashOf(store)).toEqual([])
    await expect(undo({ store })).rejects.toThrow('nothing to undo')
  })

  test.each(['--permanent', 'emptying the trash'])(
    '%s erases the text from our files and snapshots, and names the backups',
    async (how) => {
      const store = copyFixture(kind)
      const ids = [idOf(store, 'Fix the greeting')]
      await rename({ store, id: ids[0]!, title: 'Secret title' })
      const snapshots = [await backup({ store })]
      if (how !== '--permanent') await deleteSessions({ store, ids })
      const { notes } =
        how === '--permanent' ? await deleteSessions({ store, ids, permanent: true }) : await emptyTrash({ store })

      const files = readdirSync(stateDir(store), { withFileTypes: true }).filter((entry) => entry.isFile())
      const kept = files.map(({ name }) => readFileSync(join(stateDir(store), name), 'latin1')).join()
      expect(kept).toContain('CREATE TABLE')
      expect(kept).not.toMatch(/Secret title|greeting|Write notes/)
      expect(listSnapshots(store)).toEqual(snapshots)
      for (const { path } of snapshots) expect(notes.join()).toContain(path.split('/').at(-1))
      await expect(undo({ store })).rejects.toThrow('nothing to undo')
    },
  )
})

test('in a migrated store, delete minds a turn that OpenCode 1 is running, and takes sub-agents left only in v1', async () => {
  const store = copyFixture('migrated')
  const [parent, child] = [idOf(store, 'Delegate'), idOf(store, 'Survey the repo')]
  sql(store, 'DELETE FROM session_v2 WHERE id = ?', child)
  sql(store, `INSERT INTO message VALUES ('msg_z', ?, ?, 1, '{"role":"assistant"}')`, parent, Date.now())
  sql(store, 'UPDATE session SET time_updated = ? WHERE id = ?', Date.now(), parent)

  await expect(deleteSessions({ store, ids: [parent] })).rejects.toThrow('marked as running')
  await deleteSessions({ store, ids: [parent], force: true })
  expect(sql(store, 'SELECT id FROM part WHERE session_id IN (?, ?)', parent, child)).toEqual([])
})

test('undoing a delete that was reversed by other means does not block earlier changes', async () => {
  const store = copyFixture('v2')
  const ids = [idOf(store, 'Plain chat')]
  const { changeId } = await deleteSessions({ store, ids })
  await undelete({ store, ids })
  expect((await undo({ store, changeId: changeId! })).ids).toEqual(ids)
})

test("the event of the host's own delete is not left behind to clash after an undelete", async () => {
  const store = copyFixture('v1')
  const ids = [idOf(store, 'Plain chat')]
  const before = dumpTables(store)
  const hostDeletes = () => {
    sql(store, 'DELETE FROM session WHERE id = ?', ...ids)
    sql(store, `INSERT INTO event VALUES ('evt_late', ?, 9999, 'session.deleted.1', '{}')`, ...ids)
  }
  await deleteSessions({ store, ids }, justBeforeDeleting(hostDeletes))
  await undelete({ store, ids })
  expect(dumpTables(store)).toEqual(before)
})

test('a fork and the images that it shares are spared', async () => {
  const store = copyFixture('v2')
  const [source, fork] = [idOf(store, 'Скриншот'), idOf(store, 'Plain chat (fork')]
  sql(store, 'UPDATE session_v2 SET fork_session_id = ? WHERE id = ?', source, fork)
  sql(store, `INSERT INTO blob_ref SELECT ?, 'msg_copy', min(hash), 1 FROM blob`, fork)
  const before = dumpTables(store)

  await deleteSessions({ store, ids: [source] })
  expect(sessionRow(store, fork)).toBeDefined()
  expect(sql(store, 'SELECT hash FROM blob')).toEqual(sql(store, 'SELECT hash FROM blob_ref'))
  await deleteSessions({ store, ids: [fork] })
  expect(sql(store, 'SELECT hash FROM blob')).toEqual([])
  await undelete({ store, ids: [source, fork] })
  expect(dumpTables(store)).toEqual(before)
})

test('a session that comes back starts no paid work, and the user is told', async () => {
  const store = copyFixture('running')
  const ids = [idOf(store, 'Still running')]
  sql(
    store,
    `INSERT INTO schedule (id, session_id, action, "when", tz, time_created, time_updated) VALUES ('s', ?, '{}', '{}', 'UTC', 1, 1)`,
    ...ids,
  )
  sql(store, `INSERT INTO session_inbox VALUES ('i', ?, 'user', '{}', 'queue', 99, 1)`, ...ids)
  for (const job of ['subagent', 'video', 'shell']) {
    const insert = `INSERT INTO job VALUES (?, 'j', ?, NULL, ?, NULL, 'running', NULL, NULL, ?, 1, 1)`
    sql(store, insert, job, ...ids, job, JSON.stringify({ kind: job }))
  }

  await deleteSessions({ store, ids, force: true })
  const { notes } = await undelete({ store, ids })
  expect(sessionRow(store, ids[0])!.time_suspended).toBeNull()
  expect(sql(store, 'SELECT status FROM schedule')).toEqual([{ status: 'paused' }])
  expect(sql(store, 'SELECT kind, status FROM job')).toEqual([{ kind: 'shell', status: 'cancelled' }])
  for (const told of ['run claim', '1 schedule', '1 queued input', '2 background jobs', 'came back cancelled'])
    expect(notes.join()).toContain(told)
  expect(await trashOf(store)).toEqual([])
})

test('a session that starts running during a batch delete stays, and Undo covers the rest', async () => {
  const store = copyFixture('v2')
  const ids = [idOf(store, 'Plain chat'), idOf(store, 'Reverted')]
  const task = justBeforeDeleting(() => sql(store, 'UPDATE session_v2 SET time_suspended = 1 WHERE id = ?', ids[1]))
  const result = await deleteSessions({ store, ids }, task)
  expect(result).toMatchObject({
    ids: [ids[0]],
    incomplete: true,
    notes: [expect.stringContaining('marked as running')],
  })
  expect((await undo({ store })).ids).toEqual([ids[0]])
})

test('undelete brings back a project that went meanwhile', async () => {
  const store = copyFixture('v2')
  const ids = [idOf(store, 'Plain chat')]
  await deleteSessions({ store, ids })
  sql(store, 'DELETE FROM project WHERE worktree LIKE ?', '%alpha')
  await undelete({ store, ids })
  expect(sql(store, 'PRAGMA foreign_key_check')).toEqual([])
})

test('an undelete, or the undo of a delete, that is cancelled says what came back and leaves the rest in the trash', async () => {
  const store = copyFixture('v2')
  const ids = Array.from({ length: 30 }, (_, index) => `ses_${index}`)
  const insert = `INSERT INTO session_v2 (id, project_id, slug, directory, version, time_created, time_updated)
    SELECT ?, project_id, slug, directory, version, 1, 1 FROM session_v2 LIMIT 1`
  for (const id of ids) sql(store, insert, id)
  const impatient = {
    emit() {},
    progress(label, done) {
      if (label.startsWith('Restoring') && done > 0) throw new Cancelled()
    },
  }
  await deleteSessions({ store, ids })

  const partly = await undelete({ store, ids }, impatient)
  expect(partly).toMatchObject({ summary: 'Brought back 20 sessions.', incomplete: true })
  expect((await undo({ store })).ids).toEqual(partly.ids)
  expect(await trashOf(store)).toHaveLength(30)

  expect(await undo({ store }, impatient)).toMatchObject({
    summary: 'Undid the delete of 20 sessions.',
    incomplete: true,
  })
  expect((await undo({ store })).ids).toHaveLength(10)
})
