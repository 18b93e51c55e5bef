import { describe, expect, test } from 'vitest'
import { archive } from '../../src/changes/archive.ts'
import { lockChanges } from '../../src/state/lock.ts'
import { UNWATCHED } from '../../src/support/task.ts'
import { copyFixture, dumpTables, idOf, KINDS, sessionRow, sessionTable, sql } from '../support/stores.ts'
import { display, listedIds, open, openFixture, openRow } from './setup.ts'

const archivedAt = (db, id) => () => sessionRow(db, id)?.time_archived
const parentId = (db) => sql(db, `SELECT parent_id FROM ${sessionTable(db)} WHERE parent_id IS NOT NULL`)[0].parent_id

describe.each(KINDS)('on a %s store', (kind) => {
  test('Archive, Restore and Rename change the row, and undoing all three leaves every table as it was', async () => {
    const { db, window } = await openFixture(kind)
    const before = dumpTables(db)
    const id = idOf(db, 'Plain chat')

    await openRow(window, id)
    await window.click('Archive')
    await expect.poll(archivedAt(db, id)).toBeTypeOf('number')
    await window.find('1 archived')

    await window.click(id, { button: 3 })
    await window.click('Restore')
    await expect.poll(archivedAt(db, id)).toBeNull()
    await window.find(/^1 working$/)

    await window.click(id, { button: 3 })
    await window.click('Rename')
    await window.find('Rename session')
    await window.type('A <b>new</b> & name')
    await window.press('Return')
    await expect.poll(() => sessionRow(db, id).title).toBe('A <b>new</b> & name')
    await window.find(/^Renamed/)

    await window.click('Undo')
    await expect.poll(() => sessionRow(db, id).title).toBe('Plain chat')
    await window.press('ctrl+z', 'ctrl+z')
    await expect.poll(() => dumpTables(db)).toEqual(before)
  })

  test('Delete asks first, takes the sub-agent too, and the Trash view brings both back', async () => {
    const { db, window } = await openFixture(kind)
    const before = dumpTables(db)
    const id = parentId(db)

    await openRow(window, id)
    await window.click('Delete')
    await window.find(/^\d+ messages and 1 sub-agent go to the trash.*shared link.*may stay public/s)
    await window.press('Return')
    await window.gone('Cancel')
    expect(dumpTables(db)).toEqual(before)

    await window.click('Delete')
    await window.find('Archive instead')
    await window.click('Delete')
    await expect.poll(() => sql(db, `SELECT id FROM ${sessionTable(db)} WHERE ? IN (id, parent_id)`, id)).toEqual([])
    await window.find('Undo')

    await window.click('Trash')
    await window.click(id, { button: 3 })
    await window.click('Restore')
    await window.find('No matches')
    await expect.poll(() => dumpTables(db)).toEqual(before)
  })
})

test('"Archive instead" deletes nothing', async () => {
  const { db, window } = await openFixture('v2')
  const [id] = await listedIds(window)
  await window.press('Delete')
  await window.click('Archive instead')
  await expect.poll(archivedAt(db, id)).toBeTypeOf('number')
})

test('a change that is under way when the window closes is finished', async () => {
  const { db, window } = await openFixture('v2')
  const [id] = await listedIds(window)
  const release = await lockChanges(db, UNWATCHED)
  await window.press('ctrl+e')
  await window.find('Cancel')
  await window.press('Escape')
  await expect.poll(display.windows).toEqual([])
  release()
  expect(await window.exited).toBe(0)
  expect(archivedAt(db, id)()).toBeTypeOf('number')
})

test('Ctrl+Z after typing undoes the typing, and leaves the store alone', async () => {
  const { db, window } = await openFixture('v2')
  const [id] = await listedIds(window)
  await window.press('ctrl+e')
  await window.find('Undo')
  await window.type('qqq')
  await window.find('Clear search')
  await window.press('ctrl+z')
  await window.gone('Clear search')
  await window.click('Close')
  await window.exited
  expect(archivedAt(db, id)()).toBeTypeOf('number')
})

test('emptying the trash asks, and cannot be undone', async () => {
  const { db, window } = await openFixture('v2')
  const [id] = await listedIds(window)
  await window.press('Delete')
  await window.find('Archive instead')
  await window.click('Delete')
  await window.click('Trash')
  await window.click('Empty trash…')
  await window.find(/for good\?$/)
  await window.click('Erase')
  await window.find('The trash is empty')
  await window.press('ctrl+z')
  await window.find(/erased\.$/)
  expect(sessionRow(db, id)).toBeUndefined()
})

test('the current session and one left running are marked, and say why they cannot be archived or deleted', async () => {
  const db = copyFixture('running')
  const [current, running] = [idOf(db, 'Plain chat'), idOf(db, 'Still running')]
  sql(db, 'UPDATE session_v2 SET time_suspended = ? WHERE id = ?', Date.now(), running)
  const window = await open(db, { args: ['--current', current] })

  for (const [id, mark, reason] of [
    [current, 'Current', /it is the current session/],
    [running, 'OpenCode stopped in the middle of a turn', /it is marked as running/],
  ] as const) {
    await openRow(window, id)
    await window.find(mark)
    await window.find(reason)
    const enabled = async (name) => (await window.find(name, (node) => node.role === 'button')).enabled
    expect([await enabled('Archive'), await enabled('Delete'), await enabled('Rename')]).toEqual([false, false, true])
    await window.press('ctrl+e')
    await window.click('Dismiss')
    expect(sessionRow(db, id).time_archived).toBeNull()
  }
})

test('several rows are archived together, and one Undo brings them all back', async () => {
  const { db, window } = await openFixture('v2')
  const before = dumpTables(db)
  const ids = await listedIds(window)
  await window.click(ids[1], { holding: 'shift' })
  await window.click(ids[3], { holding: 'ctrl' })
  await window.find('3 selected')
  await window.click('Archive')
  await window.find('Archived 3 sessions.')
  expect(ids.slice(0, 4).map((id) => sessionRow(db, id).time_archived !== null)).toEqual([true, true, false, true])
  await window.click('Undo')
  await expect.poll(() => dumpTables(db)).toEqual(before)
})

test("Ctrl+Z undoes this window's change, and never a later one made elsewhere", async () => {
  const { db, window } = await openFixture('v2')
  const [ours, theirs] = await listedIds(window)
  await window.press('ctrl+e')
  await window.find('Undo')
  await archive({ store: db, ids: [theirs] })
  await window.press('ctrl+z', 'ctrl+z')
  await window.find('This window has no change to undo.')
  expect([archivedAt(db, ours)(), typeof archivedAt(db, theirs)()]).toEqual([null, 'number'])
})
