import { expect, test } from 'vitest'
import { addSessions } from '../support/slow-store.ts'
import { copyFixture, idOf, sessionRow, sql } from '../support/stores.ts'
import { listedIds, markAllRead, open, openFixture } from './setup.ts'

test('in half of a 1366x768 screen, Enter and a double click go to the conversation, and Escape or Back returns', async () => {
  const { db, window } = await openFixture('v2')
  await window.resize(683, 768)
  await window.gone('Start')
  expect((await window.find('Search sessions')).width).toBeGreaterThan(180)
  expect((await window.shown()).filter(({ x, width }) => x + width > 684)).toEqual([])

  await window.press('Return')
  await window.find('Run something slow.')
  await window.click('Search sessions')
  await window.gone('Start')
  await window.press('Return')
  await window.find('Start')
  await window.press('Escape')
  await window.gone('Start')

  // The first click takes the buttons from a row above, which moves this one from under the pointer.
  await window.press('space')
  await window.find('Read')
  await window.click(idOf(db, 'Plain chat'), { times: 2 })
  await window.find('What is a write-ahead log?')
  await window.click('Back to the list')
  await window.find(idOf(db, 'Plain chat'))
})

test('the focus does not fall on a button of the footer when the list or a page goes', async () => {
  const { window } = await openFixture('v2')
  await window.press('Down', 'alt+2')
  await window.find('The trash is empty')
  await window.press('alt+4')
  await window.click('From')
  await window.press('alt+1')
  await window.find(/^\d+ working$/)
  await window.press('space')
  await window.find('More')
  await window.press('alt+2')
  await window.find('The trash is empty')
  expect((await window.find('A-')).focused).toBe(false)
})

test("a row's main actions are on one line, and the Menu key has the rest", async () => {
  const { window } = await openFixture('v2')
  await window.press('space')
  const { y } = await window.find('More')
  for (const name of ['Resume', 'Archive', 'Rename', 'Transcript.md', 'Delete'])
    await window.find(name, (node) => node.y === y)
  await window.press('Menu')
  for (const name of ['Pin', 'Move', 'Export.json', 'Stats', 'Copy id']) await window.find(name)
})

test('the palette runs a command on the selection, and reaches pages and sorts', async () => {
  const { db, window } = await openFixture('v2')
  const [id] = await listedIds(window)
  const run = async (typed) => {
    await window.press('ctrl+shift+p')
    await window.find('Command')
    await window.type(typed)
    await window.press('Return')
    await window.gone('Command')
  }
  await run('archi')
  await expect.poll(() => sessionRow(db, id).time_archived).toBeTypeOf('number')
  await run('sort name')
  await window.find(/^Working +· /)
  await run('trash')
  await window.find('The trash is empty')
})

test('it opens at the top, under Today, though the session stored last is the oldest', async () => {
  const db = markAllRead(copyFixture('v2'))
  const [{ id }] = sql(db, 'SELECT id FROM session_v2 WHERE parent_id IS NULL AND time_archived IS NULL ORDER BY rowid')
  addSessions(db, 300)
  sql(db, 'UPDATE session_v2 SET time_updated = 1000 - rowid')
  sql(db, 'UPDATE session_v2 SET time_updated = ? WHERE id = ?', Date.now() + 60_000, id)
  const window = await open(db)
  await window.find(/^Today +· +1$/)
  expect((await listedIds(window))[0]).toBe(id)
  expect((await listedIds(window)).length).toBeGreaterThan(10)
})
