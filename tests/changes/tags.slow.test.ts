import { renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { deleteSessions, emptyTrash } from '../../src/changes/delete.ts'
import { tag } from '../../src/changes/tags.ts'
import { undelete } from '../../src/changes/undelete.ts'
import { undo } from '../../src/changes/undo.ts'
import { recover } from '../../src/maintenance/recovery/recover.ts'
import { sync } from '../../src/maintenance/sync/sync.ts'
import { withStore } from '../../src/opencode/store.ts'
import { runTool } from '../../src/plugin/run-tool.ts'
import { searchTyped } from '../../src/search/search-box.ts'
import { readTags } from '../../src/state/tags.ts'
import { undoPath } from '../../src/support/paths.ts'
import { UNWATCHED } from '../../src/support/task.ts'
import { choices } from '../../src/tui/jobs.ts'
import { matching } from '../../src/tui/matching.ts'
import { machine } from '../backup/machines.ts'
import { home } from '../support/home.ts'
import { copyFixture, dumpTables, idOf, sql } from '../support/stores.ts'
import { cliHere } from '../survival/doors.ts'

const tagsIn = async ({ store }) => Object.fromEntries(await withStore(store, readTags))
const json = async (...args) => JSON.parse((await cliHere(...args, '--json')).stdout)

describe.each(['v1', 'v2'] as const)('in a %s store', (kind) => {
  test('tags are added, removed and undone, and the store is not written to', async () => {
    const store = copyFixture(kind)
    const [plain, fix] = [idOf(store, 'Plain chat'), idOf(store, 'Fix the greeting')]
    const before = dumpTables(store)
    await json('tag', plain, fix, '--add', 'Work,#später', '--add', 'c++')
    expect((await json('tag', plain, '--add', 'WORK')).changeId).toBeNull()
    await json('tag', plain, '--remove', 'work')
    expect(await tagsIn({ store })).toEqual({ [plain]: ['c++', 'später'], [fix]: ['c++', 'später', 'work'] })
    expect(await json('--tag', 'Work')).toMatchObject([{ id: fix, tags: ['c++', 'später', 'work'] }])
    expect((await cliHere()).stdout).toContain('Plain chat #c++ #später')

    await undo({ store })
    expect((await tagsIn({ store }))[plain]).toContain('work')
    await undo({ store })
    expect(await tagsIn({ store })).toEqual({})
    expect(dumpTables(store)).toEqual(before)
  })

  test('every way of searching keeps to a tag, and covers its sub-agents', async () => {
    const store = copyFixture(kind)
    const id = idOf(store, 'Delegate a survey')
    await tag({ store, ids: [id], add: 'work' })
    const found = async (...args) => (await json('-s', 'the', ...args)).groups.map(({ session }) => session.id)
    expect((await found()).length).toBeGreaterThan(1)
    for (const mode of [[], ['--regex'], ['--tool-output']]) {
      expect(await found('--tag', 'work', ...mode)).toEqual([id])
      expect(await found('--tag', 'other', ...mode)).toEqual([])
    }
    const { groups } = await searchTyped({ store, query: 'survey tag:Work' }, UNWATCHED)
    expect(groups.map(({ subagents }) => subagents.length)).toEqual([1])
    expect(matching('tag:work', await choices(store)).map(({ value }) => value)).toEqual([id])
    expect(matching('tag:wor', await choices(store))).toEqual([])

    const call = { sessionId: idOf(store, 'Plain chat'), permit: async () => {} }
    await runTool('tag', { session_ids: [id], add: 'agent', remove: 'work' }, call)
    expect(await runTool('list_sessions', { tag: 'agent', scope: 'all' }, call)).toMatch(/^1 active.*\n.*#agent/)
    expect(await runTool('search', { query: 'survey', tag: 'agent', scope: 'all' }, call)).toContain(id)
    expect(await runTool('search', { query: 'survey', tag: 'work', scope: 'all' }, call)).not.toContain(id)
  })
})

test('a bad tag or id changes nothing, and undo refuses tags that have changed again', async () => {
  const store = copyFixture('v2')
  const ids = [idOf(store, 'Plain chat')]
  for (const add of ['ok <b>', '-x', 'x'.repeat(41), "';--"])
    await expect(tag({ store, ids, add })).rejects.toThrow(/cannot be a tag/)
  await expect(tag({ store, ids, add: ' , ' })).rejects.toThrow(/Name a tag/)
  await expect(tag({ store, ids: [...ids, 'ses_none'], add: 'a' })).rejects.toThrow(/No session/)
  expect(await tagsIn({ store })).toEqual({})
  const { changeId } = await tag({ store, ids, add: 'a' })
  await tag({ store, ids, add: 'b' })
  await expect(undo({ store, changeId })).rejects.toThrow(/changed again/)

  writeFileSync(undoPath(store), 'damaged'.repeat(1000))
  expect((await cliHere()).failed).toBe(false)
  expect((await cliHere('--tag', 'a')).text).toMatch(/undo file .* is damaged/)
})

test('tags come back from the trash, and go with an erase', async () => {
  const store = copyFixture('v2')
  const ids = [idOf(store, 'Plain chat')]
  await tag({ store, ids, add: 'walrus' })
  await deleteSessions({ store, ids })
  await undelete({ store, ids })
  expect(await json('--tag', 'walrus')).toHaveLength(1)
  await deleteSessions({ store, ids })
  await emptyTrash({ store })
  expect(JSON.stringify(dumpTables(undoPath(store)))).not.toContain('walrus')
})

test('tags follow a merge of state folders', async () => {
  const [first, second] = ['first.db', 'second.db'].map((name) => copyFixture('v2', join(home(), name)))
  const id = idOf(first, 'Plain chat')
  await tag({ store: first, ids: [id], add: 'one' })
  await tag({ store: second, ids: [id], add: 'two' })
  sql(first, 'PRAGMA journal_mode = DELETE')
  rmSync(second)
  renameSync(first, second)
  symlinkSync(second, first)
  expect(await tagsIn({ store: first })).toEqual({ [id]: ['one', 'two'] })
})

test('sync and backups carry tags', async () => {
  const [a, b, c] = [machine('a', 'v2'), machine('b', 'v2', { empty: true }), machine('c', 'v2', { empty: true })]
  const id = idOf(a.store, 'Plain chat')
  await a.on(tag, { ids: [id], add: 'one two' })
  for (const one of [a, b]) await one.on(sync)
  expect(await b.on(tagsIn)).toEqual({ [id]: ['one', 'two'] })
  await c.on(recover, { from: c.folder, ids: [id] })
  expect(await c.on(tagsIn)).toEqual({ [id]: ['one', 'two'] })

  await b.on(tag, { ids: [id], remove: 'one two' })
  for (const one of [b, a]) await one.on(sync)
  expect(await a.on(tagsIn)).toEqual({})
  await a.on(undo)
  expect(await a.on(tagsIn)).toEqual({ [id]: ['one', 'two'] })
})
