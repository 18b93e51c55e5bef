import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { archive, restore } from '../../src/changes/archive.ts'
import { deleteSessions } from '../../src/changes/delete.ts'
import { rename } from '../../src/changes/rename.ts'
import { undo } from '../../src/changes/undo.ts'
import { backup, listSnapshots } from '../../src/state/snapshots.ts'
import { stateRoot, undoPath } from '../../src/support/paths.ts'
import { home } from '../support/home.ts'
import { copyFixture, dumpTables, idOf, KINDS, sessionRow, sessionTable, sql } from '../support/stores.ts'

describe.each(KINDS)('in a %s store', (kind) => {
  test('archive and restore set only the two times', async () => {
    const store = copyFixture(kind)
    const id = idOf(store, 'Plain chat')
    const before = sessionRow(store, id)

    expect(await archive({ store, ids: [id, id] })).toMatchObject({
      summary: 'Archived "Plain chat".',
      ids: [id],
      notes: [],
    })
    const archived = sessionRow(store, id)
    expect(archived).toEqual({ ...before, time_archived: archived!.time_updated, time_updated: expect.any(Number) })
    expect(archived!.time_updated).not.toBe(before!.time_updated)
    expect(await archive({ store, ids: [id] })).toMatchObject({ changeId: null, ids: [] })

    await restore({ store, ids: [id] })
    expect(sessionRow(store, id)).toEqual({ ...before, time_updated: expect.any(Number) })
  })

  test('one bad id changes nothing', async () => {
    const store = copyFixture(kind)
    const id = idOf(store, 'Plain chat')
    const before = dumpTables(store)
    for (const near of [id.slice(0, -1), id.toLowerCase(), `${id.slice(0, -1)}_`, '%', `' OR 1 --`]) {
      await expect(archive({ store, ids: [id, near] })).rejects.toThrow('ids must be exact')
      await expect(deleteSessions({ store, ids: [id, near] })).rejects.toThrow('ids must be exact')
    }
    expect(dumpTables(store)).toEqual(before)
  })

  test('the current session and its ancestors are protected, even by force', async () => {
    const store = copyFixture(kind)
    const [parent, current] = [idOf(store, 'Delegate'), idOf(store, 'Survey the repo')]
    for (const change of [archive, deleteSessions]) {
      await expect(change({ store, ids: [current], current, force: true })).rejects.toThrow('it is the current session')
      await expect(change({ store, ids: [parent], current, force: true })).rejects.toThrow('one of its sub-agents')
    }
  })

  test('undo keeps work done since, and refuses a value that was changed again', async () => {
    const store = copyFixture(kind)
    const id = idOf(store, 'Plain chat')
    const set = (assignments) => sql(store, `UPDATE ${sessionTable(store)} SET ${assignments} WHERE id = ?`, id)
    await archive({ store, ids: [id] })
    await rename({ store, id, title: `Robert'); DROP TABLE session;--` })
    set(`title = 'By the host', time_updated = 4000000000000`)

    await expect(undo({ store })).rejects.toThrow('its title has been changed again')
    await undo({ store, skip: true })
    expect((await undo({ store })).summary).toBe('Undid the archive of "By the host".')
    expect(sessionRow(store, id)).toMatchObject({
      time_archived: null,
      title: 'By the host',
      time_updated: 4000000000000,
    })
    await expect(undo({ store })).rejects.toThrow('nothing to undo')
  })

  test('a change is undone by its id, whatever came after', async () => {
    const store = copyFixture(kind)
    const [first, second] = [idOf(store, 'Plain chat'), idOf(store, 'Reverted')]
    const { changeId } = await archive({ store, ids: [first] })
    await archive({ store, ids: [second] })
    await undo({ store, changeId: changeId! })
    expect([first, second].map((id) => sessionRow(store, id)!.time_archived !== null)).toEqual([false, true])
    await expect(undo({ store, changeId: changeId! })).rejects.toThrow('already been undone')
  })
})

test('a bare run claim protects a session until it is forced', async () => {
  const store = copyFixture('running')
  const ids = [idOf(store, 'Still running')]
  await expect(archive({ store, ids })).rejects.toThrow('marked as running')
  expect((await archive({ store, ids, force: true })).ids).toEqual(ids)
})

test('on v1 a fresh unfinished reply is a run claim, and an old one is not', async () => {
  const store = copyFixture('v1')
  const ids = [idOf(store, 'Plain chat')]
  const startedAt = (time) => {
    sql(
      store,
      `UPDATE message SET time_created = ?, data = json_remove(data, '$.time.completed') WHERE session_id = ?`,
      time,
      ...ids,
    )
    sql(store, 'UPDATE session SET time_updated = ? WHERE id = ?', time, ...ids)
  }
  startedAt(Date.now())
  await expect(archive({ store, ids })).rejects.toThrow('marked as running')
  startedAt(Date.now() - 2 * 86_400_000)
  expect((await archive({ store, ids })).ids).toEqual(ids)
})

test('the newest three automatic snapshots are kept, and every backup', async () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  await backup({ store })
  for (const title of ['1', '2', '3', '4', '5']) await rename({ store, id, title })
  process.env.OPENCODE_SESSION_SNAPSHOT = 'never'
  await rename({ store, id, title: '6' })

  const kept = listSnapshots(store).map(({ kind, path }) => [kind, sessionRow(path, id)!.title])
  expect(kept).toEqual([
    ['auto', '4'],
    ['auto', '3'],
    ['auto', '2'],
    ['backup', 'Plain chat'],
  ])
  process.env.OPENCODE_SESSION_SNAPSHOT = 'sometimes'
  await expect(rename({ store, id, title: '7' })).rejects.toThrow('auto, always or never')
})

test('our files are private, and kept apart for each store', async () => {
  const stores = [copyFixture('v2'), copyFixture('v2', join(home(), 'copy/opencode.db'))]
  await deleteSessions({ store: stores[0]!, ids: [idOf(stores[0], 'Plain chat')] })
  await expect(undo({ store: stores[1]! })).rejects.toThrow('nothing to undo')

  const entries = readdirSync(stateRoot(), { recursive: true }).map((name) => statSync(join(stateRoot(), String(name))))
  expect(entries.length).toBeGreaterThan(5)
  for (const entry of entries) expect(entry.mode & 0o777).toBe(entry.isDirectory() ? 0o700 : 0o600)
})

test('a kind of change that this release does not know is refused, not reported as undone', async () => {
  const store = copyFixture('v2')
  await archive({ store, ids: [idOf(store, 'Plain chat')] })
  sql(undoPath(store), `UPDATE change SET kind = 'teleport'`)
  await expect(undo({ store })).rejects.toThrow('from a newer release')
})
