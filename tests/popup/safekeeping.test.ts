import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { backUp } from '../../src/maintenance/backup/backup.ts'
import { exportSessions } from '../../src/transcript/export.ts'
import { conversations, filesIn, machine, newStore, textOf } from '../backup/machines.ts'
import { HARMLESS, overwritePage, pagesOf } from '../repair/damage.ts'
import { hostDelete } from '../support/history.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, sessionRow, sql } from '../support/stores.ts'
import { display, listedIds, open, openFixture, writeInHome } from './setup.ts'

const titles = (db) =>
  conversations(db)
    .map(({ title }) => title)
    .sort()

test('a machine with no store is told to start OpenCode, and then offered an import, which can be undone', async () => {
  const other = copyFixture('v2', join(home(), 'other.db'))
  const id = idOf(other, 'Plain chat')
  await exportSessions({ store: other, ids: [id], out: join(home(), 'exports') })
  writeInHome('exports/torn.json', '{"info":')
  const db = join(home(), 'new.db')
  const window = await open(db)
  await window.find('There is no store yet')
  expect(existsSync(db)).toBe(false)

  newStore('v2', db)
  await window.click('Import…')
  await window.find('Type or choose what to import.')
  await window.paste('~/exports')
  await window.find('This would import 1 session:')
  await window.find(/torn\.json was not imported/)
  expect(titles(db)).toEqual([])
  await window.click('Import')
  await window.find('Imported "Plain chat".')
  expect(titles(db)).toEqual(['Plain chat'])
  await window.click('Undo')
  await window.find('No sessions yet')
})

test('a backup says what it writes, remembers its folder, mends damage, and prunes only when told to', async () => {
  const { db, window } = await openFixture('v2')
  const folder = join(home(), 'backup')
  await window.press('ctrl+b')
  await window.find(/^Type or choose a folder/)
  await window.paste('~/backup')
  await window.find(/^This backs up (\d+) of \1 sessions/)
  expect(existsSync(folder)).toBe(false)
  await window.click('Back up')
  await window.find(/^Backed up \d+ new or changed sessions/)
  expect(textOf(folder)).toContain('Plain chat')

  const [pack] = filesIn(folder, '**/packs/*.zst')
  writeFileSync(pack, readFileSync(pack).subarray(0, 40))
  await window.press('ctrl+b')
  await window.find('Last backup to this folder: just now.')
  await window.click('Verify every file of the backup')
  await window.find(/Every file is then read/)
  await window.click('Back up')
  await window.find(/found damage, and mended [1-9]/)

  hostDelete(db, idOf(db, 'Plain chat'))
  await window.press('ctrl+b')
  await window.click('Then prune old versions, keeping')
  await window.find(/Afterwards you are shown what a prune would take/)
  await window.click('Age')
  await window.hover('Back up')
  await window.press('ctrl+a')
  // The click comes while the plan is being made again, and counts for the new age.
  await window.type('0d')
  await display.xdotool('click', '1')
  await window.find(/^the whole deleted session, the last copy of \d+ messages$/)
  expect(textOf(folder)).toContain('Plain chat')
  await window.click('Prune')
  await window.find(/^Pruned 1 old version/)
  expect(textOf(folder)).not.toContain('"Plain chat"')
})

test('Enter straight after the path starts a backup, unless its plan then fails', async () => {
  const { window } = await openFixture('v2')
  await window.press('ctrl+b')
  await window.find(/^Type or choose a folder/)
  await window.type('x')
  await window.press('BackSpace', 'Return')
  await window.find('Back up', ({ enabled }) => !enabled)
  await window.type('~/backup')
  await window.press('Return')
  await window.find(/^Backed up \d+ new or changed sessions/)
  expect(textOf(join(home(), 'backup'))).toContain('Plain chat')
})

test('a session that only a backup holds is read there, and recovered', async () => {
  const db = copyFixture('v1')
  const id = idOf(db, 'Plain chat')
  const before = conversations(db).find((one) => one.id === id)!
  await backUp({ store: db, folder: join(home(), 'backup') })
  hostDelete(db, id)
  const window = await open(db)
  await window.find(/^\d+ working$/)
  await window.choose('Main menu', 'Browse a backup…')
  await window.find(/^It holds 1 session that this store lacks/)
  await window.click('Browse')
  await window.find('Backup in ~/backup')
  expect(await listedIds(window)).toEqual([id])
  await window.find(before.said[0])

  await window.press('ctrl+r')
  await window.find('This would recover 1 session:')
  expect(sessionRow(db, id)).toBeUndefined()
  await window.click('Recover')
  await window.find('Nothing to recover')
  await window.find(/^Recovered /)
  expect(conversations(db)).toContainEqual(before)
  await window.click('Close the backup')
  await window.find('Nothing is stranded')
})

test("a sync shows and brings in another machine's sessions, and Undo takes them out", async () => {
  const laptop = machine('laptop', 'v2')
  await laptop.on(backUp)
  const db = newStore('v2')
  const window = await open(db)
  await window.click('Sync…')
  await window.find(/^Type or choose the folder/)
  await window.paste('~/shared')
  await window.find('There is nothing to send. These would change in this store:')
  expect(titles(db)).toEqual([])
  await window.click('Sync')
  await window.find(/^Synced with ~\/shared: added \d+ sessions/)
  expect(titles(db)).toEqual(titles(laptop.store))
  await window.click('Undo')
  await window.find('No sessions yet')
})

test('a store that cannot be opened leads to the repair, after which it is listed', async () => {
  const db = copyFixture('v2')
  const before = conversations(db)
  HARMLESS['the first page'](db)
  const window = await open(db)
  await window.find('Cannot read the sessions')
  await window.click('Check and repair…')
  await window.find(/The store has damaged pages/)
  await window.click('Repair')
  await window.find(/^Salvaged the store/)
  await window.find(/^\d+ working$/)
  expect(conversations(db)).toEqual(before)
  await window.gone('The store is damaged.')
})

test('a store that is listed past its damage says so, until it is repaired', async () => {
  const db = copyFixture('v2')
  overwritePage(db, pagesOf(db, 'project', 'leaf')[0])
  const window = await open(db)
  await window.find('The store is damaged.')
  await window.click('Check and repair…')
  await window.click('Repair')
  await window.find(/^Salvaged the store/)
  await window.gone('The store is damaged.')
  expect(sql(db, 'PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }])
})

test('the check finds broken JSON, and its repair can be undone', async () => {
  const db = copyFixture('v2')
  const broken = () => sql(db, 'SELECT id FROM session_message WHERE NOT json_valid(data)').length
  const tear = `UPDATE session_message SET data = '{"text":"torn' WHERE session_id = ? AND type = 'user'`
  sql(db, tear, idOf(db, 'Plain chat'))
  const count = broken()
  const window = await open(db)
  await window.find(/^\d+ working$/)
  await window.choose('Main menu', 'Check and repair…')
  await window.find(/Broken JSON in/)
  await window.click('Repair')
  await window.find('Repaired "Plain chat".')
  expect(broken()).toBe(0)
  await window.click('Undo')
  await expect.poll(broken).toBe(count)
})

test('several exports are picked in the file chooser, and Cancel imports none', async () => {
  const other = copyFixture('v2', join(home(), 'other.db'))
  const ids = ['Plain chat', 'Reverted idea'].map((title) => idOf(other, title))
  await exportSessions({ store: other, ids, out: join(home(), 'Downloads') })
  const db = newStore('v2')
  const window = await open(db)
  await window.click('Import…')
  await window.click('Files…')
  // The chooser's rows have no accessible names, so the first is found under its column's heading.
  await window.click('Size', { below: 26 })
  await window.press('ctrl+a')
  await window.click(/^Choose( Choose)?$/)
  await window.find('This would import 2 sessions:')
  await window.click('Cancel')
  await window.gone('Import sessions')
  expect(titles(db)).toEqual([])
})
