import { mkdirSync, readFileSync, renameSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { describe, expect, test } from 'vitest'
import { pin } from '../../src/changes/pins.ts'
import { backup, listSnapshots } from '../../src/state/snapshots.ts'
import { generateStore } from '../bench/generate.ts'
import { home } from '../support/home.ts'
import { age, copyFixture, dumpTables, idOf, sessionRow, sessionTable, sql } from '../support/stores.ts'
import { launchPopup } from '../support/window.ts'
import { display, listedIds, open, openFixture, openRow } from './setup.ts'

describe.each(['v1', 'v2'] as const)('on a %s store', (kind) => {
  test('sessions of a renamed folder are marked, filtered for, and moved to where it went', async () => {
    const db = join(home(), 'moved.db')
    const shape = { sessions: 8, subagentShare: 0.25, projects: 2, messages: 2, toolOutputBytes: 10 }
    const old = generateStore(db, kind, shape, 1).projects[0].directory
    const renamed = join(dirname(old), 'renamed')
    renameSync(old, renamed)
    const idsIn = (folder, more = '') =>
      sql(db, `SELECT id FROM ${sessionTable(db)} WHERE directory = ? ${more} ORDER BY id`, folder).map(({ id }) => id)
    const lost = idsIn(old)

    const window = await open(db)
    await window.find('Folder missing')
    await window.choose('Filter', 'Only with a missing folder')
    await expect.poll(async () => (await listedIds(window)).sort()).toEqual(idsIn(old, 'AND parent_id IS NULL'))
    await window.click('Resume')
    await window.find(/no longer exists; move the session/)

    await window.click((await listedIds(window))[0], { button: 3 })
    await window.choose('More', 'Move')
    await window.find(new RegExp(`^This moves ${lost.length} sessions`))
    expect(idsIn(renamed)).toEqual([])
    await window.click('Move')
    await window.find('No matches')
    expect(idsIn(renamed)).toEqual(lost)
    await window.click('Undo')
    await expect.poll(() => idsIn(old)).toEqual(lost)
  })

  test('clean-up shows what it takes and what it spares, and one Undo reverses it', async () => {
    const db = copyFixture(kind)
    const pinned = idOf(db, 'Plain chat')
    await pin({ store: db, ids: [pinned] })
    const before = dumpTables(db)
    const window = await open(db)
    await window.find('Pinned')
    await window.choose('Main menu', 'Clean up…')
    await window.click('Age')
    await window.press('ctrl+a')
    await window.type('soon')
    await window.find(/"soon"/)
    await window.press('ctrl+a')
    await window.type('2100-01-01')
    await window.find(/^This archives \d+ sessions:$/)
    await window.find('"Plain chat" stays: it is pinned.')
    await window.click('Move them to the trash')
    await window.find(/^This moves to the trash \d+ sessions:$/)
    expect(dumpTables(db)).toEqual(before)

    await window.click('Clean up')
    await window.find('Undo')
    expect(sql(db, `SELECT id FROM ${sessionTable(db)}`)).toEqual([{ id: pinned }])
    await window.click('Undo')
    await expect.poll(() => dumpTables(db)).toEqual(before)
  })
})

test('a session that is unticked in Clean up stays, whatever option is changed afterwards', async () => {
  const db = copyFixture('v2')
  age(db, 200)
  const window = await open(db)
  await window.find(/^\d+ working$/)
  await window.press('ctrl+k')
  const all = Number(/\d+/.exec((await window.find(/^This archives/)).name))
  await window.click('Include', { where: (_, index) => index === 0 })
  await window.find(`This archives ${all - 1} sessions:`)
  await window.click('Move them to the trash')
  await window.find(/^This moves to the trash/)
  await window.click('Clean up')
  await window.find('Undo')
  expect(sql(db, 'SELECT id FROM session_v2 WHERE parent_id IS NULL')).toHaveLength(1)
})

test('a session is moved to a typed folder, which must exist', async () => {
  const { db, window } = await openFixture('v2')
  const [id] = await listedIds(window)
  const before = dumpTables(db)
  await window.press('ctrl+m')
  await window.find('Type or choose the folder to move to.')
  await window.type('~/new place')
  await window.find(/^There is no folder /)
  await window.press('Return')
  mkdirSync(join(home(), 'new place'))
  await window.type('/')
  await window.find(/^This moves /)
  expect(dumpTables(db)).toEqual(before)
  await window.press('Return')
  await expect.poll(() => sessionRow(db, id).directory).toBe(join(home(), 'new place'))
})

test('a session is moved by the folder chooser, which starts at the nearest folder that exists', async () => {
  const { db, window } = await openFixture('v2')
  const [id] = await listedIds(window)
  const picked = join(home(), 'picked')
  mkdirSync(picked)
  await window.press('ctrl+m')
  await window.find('Type or choose the folder to move to.')
  await window.type('~/picked/gone')
  await window.click('Browse…')
  await window.click(/^Choose( Choose)?$/)
  await window.find(/^This moves /)
  await window.click('Move')
  await expect.poll(() => sessionRow(db, id).directory).toBe(picked)
})

test('a pinned session comes first until it is unpinned', async () => {
  const { window } = await openFixture('v2')
  const ids = await listedIds(window)
  await window.click(ids[2])
  await window.choose('More', 'Pin')
  await expect.poll(async () => (await listedIds(window))[0]).toBe(ids[2])
  await window.choose('More', 'Unpin')
  await expect.poll(async () => (await listedIds(window)).slice(0, 3)).toEqual(ids.slice(0, 3))
})

test('a stranded session is previewed, exported and recovered, and Undo strands it again', async () => {
  const { db, window } = await openFixture('migrated')
  const [{ id }] = sql(db, 'SELECT id FROM session WHERE id NOT IN (SELECT id FROM session_v2)')
  const [{ text }] = sql(db, `SELECT data ->> 'text' AS text FROM part WHERE session_id = ? ORDER BY id LIMIT 1`, id)
  await window.click('Stranded')
  await window.find('Only in the v1 tables')
  await window.find(text)

  await window.click(id)
  await window.choose('More', 'Export.json')
  await window.find('Open')
  const exported = JSON.parse(readFileSync(join(home(), 'Downloads/Generated title.json'), 'utf8'))
  expect(exported.messages[0]).toMatchObject({ type: 'user', text })

  await window.click('Recover')
  await window.find(/^This would recover 1 session/)
  expect(sessionRow(db, id)).toBeUndefined()
  await window.click('Recover')
  await window.find('Nothing is stranded')
  expect(sessionRow(db, id).title).toBe('Generated title')
  await window.click('Undo')
  await window.find(id)
  expect(sessionRow(db, id)).toBeUndefined()
})

test('"Recover all" brings in the sessions of another channel', async () => {
  const db = copyFixture('v2')
  const id = idOf(copyFixture('v1', join(dirname(db), 'opencode-dev.db')), 'Plain chat')
  const window = await open(db)
  await window.click('Stranded')
  await window.click('Recover all…')
  await window.find(/^This would recover \d+ sessions/)
  await window.click('Recover')
  await expect.poll(() => sessionRow(db, id)?.title).toBe('Plain chat')
})

test('the window switches to another store, changes that one, answers for it, and can come back', async () => {
  const db = copyFixture('v2', join(home(), 'my store?#é.db'))
  const dev = copyFixture('v1', join(process.env.XDG_DATA_HOME!, 'opencode/opencode-dev.db'))
  const before = dumpTables(db)
  const window = await open(db)
  await window.choose('Main menu', 'Switch store…')
  await window.click('opencode-dev.db')
  await window.find('~/.local/share/opencode/opencode-dev.db')

  const id = idOf(dev, 'Plain chat')
  await openRow(window, id)
  await window.click('Archive')
  await window.find('Undo')
  expect([typeof sessionRow(dev, id).time_archived, dumpTables(db)]).toEqual(['number', before])
  expect(await launchPopup(['--db', dev], { ...process.env, ...display.env }).exited).toBe(0)

  await window.press('ctrl+o')
  await window.click('my store?#é.db')
  await window.find('~/my store?#é.db')
  await window.press('ctrl+z')
  await expect.poll(() => sessionRow(dev, id).time_archived).toBeNull()
})

test('reclaim says what goes, waits for other programs to close, shrinks the file and then drops the old one', async () => {
  const db = copyFixture('v1')
  sql(db, 'CREATE TABLE padding AS SELECT zeroblob(3000000)')
  sql(db, 'DROP TABLE padding')
  const { event, ...kept } = dumpTables(db)
  const window = await open(db)
  await window.type('write-ahead')
  await window.find(/^In conversations/)

  const other = new DatabaseSync(db)
  other.exec('SELECT count(*) FROM session')
  await window.choose('Main menu', 'Reclaim disk space…')
  await window.find(new RegExp(`\\b${process.pid}\\b`))
  expect((await window.find('Reclaim', ({ role }) => role === 'button')).enabled).toBe(false)
  await window.click('Cancel')
  other.close()

  await window.choose('Main menu', 'Reclaim disk space…')
  await window.click(/^Also drop the event log/)
  await window.find(/^Goes: the event log/m)
  await window.click('Reclaim')
  await window.click('Keep it')
  expect(statSync(db).size).toBeLessThan(1_000_000)
  expect(event.length).toBeGreaterThan(0)
  expect(dumpTables(db)).toEqual({ ...kept, event: [] })

  await window.choose('Main menu', 'Reclaim disk space…')
  await window.click('Drop it')
  await window.find(/^Dropped the old file, which freed 3\.\d MB/)
  await openRow(window, idOf(db, 'Plain chat'))
  await window.find('What is a write-ahead log?')
})

test('a snapshot says that it is one, and can be neither changed nor resumed', async () => {
  const db = copyFixture('v2')
  await backup({ store: db })
  const [{ path }] = listSnapshots(db)
  const window = await open(path)
  await window.find(/^Snapshot, for reading only/)
  await window.press('space')
  await window.find('A snapshot is only for reading.')
  const buttons = (await window.shown()).filter(({ role, enabled }) => role === 'button' && !enabled)
  expect(buttons.map(({ name }) => name)).toEqual(['Resume', 'Archive', 'Rename', 'Delete'])
  await window.press('ctrl+Return')
  await window.find('Dismiss')
})
