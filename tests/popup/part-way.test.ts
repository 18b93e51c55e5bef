import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { home } from '../support/home.ts'
import { makeRepository } from '../support/host.ts'
import { addSessions, archivedAmong, slowDown } from '../support/slow-store.ts'
import { age, copyFixture, idOf, sql } from '../support/stores.ts'
import { listedIds, markAllRead, open } from './setup.ts'

const count = (db, where) => sql(db, `SELECT count(*) AS count FROM session_v2 WHERE ${where}`)[0].count

test.each([
  ['Archive them', 'UPDATE', /^Archived \d+ sessions\.$/],
  ['Move them to the trash', 'DELETE', /^Moved \d+ sessions to the trash\.$/],
])('Cancel during "%s" shows what was done, and Ctrl+Z undoes just that', async (action, write, toast) => {
  const db = markAllRead(copyFixture('v2'))
  const ids = addSessions(db, 300)
  const working = () => count(db, `id GLOB 'ses_bulk*' AND time_archived IS NULL`)
  const window = await open(db)
  await window.find(/^\d+ working$/)
  await window.press('ctrl+p')
  await window.find(/^Pinned "/)
  const speedUp = slowDown(db, write)

  await window.press('ctrl+k')
  await window.click(action)
  await window.find(write === 'UPDATE' ? /^This archives 299/ : /^This moves to the trash 299/)
  await window.click('Clean up')
  await expect.poll(working, { timeout: 20_000 }).toBeLessThan(ids.length - 1)
  await window.click('Cancel')
  await window.find(toast)
  await window.find(/stayed.*Cancelled/)
  expect(working()).toBeGreaterThan(0)

  speedUp()
  await window.press('ctrl+z')
  await expect.poll(working, { timeout: 20_000 }).toBe(ids.length)
  await window.find('Pinned')
})

test('an undo that is cancelled is finished by the next Ctrl+Z', async () => {
  const db = copyFixture('v2')
  const ids = addSessions(db, 300)
  const archived = () => archivedAmong(db, ids).length
  const window = await open(db)
  await window.find(/^\d+ working$/)
  await window.press('ctrl+k')
  await window.click('Clean up')
  await window.find('Archived 300 sessions.')
  const speedUp = slowDown(db)
  await window.press('ctrl+z')
  await expect.poll(archived, { timeout: 20_000 }).toBeLessThan(ids.length)
  await window.click('Cancel')
  await window.find('Undo the rest')
  speedUp()
  await window.press('ctrl+z')
  await expect.poll(archived, { timeout: 20_000 }).toBe(0)
})

test('filtered to a plain folder, the list and Clean up leave out the repository beneath it', async () => {
  const db = copyFixture('v2')
  age(db, 200)
  const plain = join(home(), 'plain')
  mkdirSync(plain)
  const id = idOf(db, 'Fix the greeting')
  sql(db, 'UPDATE session_v2 SET directory = ?', makeRepository(join(plain, 'repository')))
  sql(db, 'UPDATE session_v2 SET directory = ? WHERE id = ?', plain, id)
  const window = await open(db)
  await window.find(/^\d+ working$/)
  await window.choose('Filter', 'plain')
  await expect.poll(() => listedIds(window)).toEqual([id])
  await window.press('ctrl+k')
  await window.find('This archives 1 session:')
})
