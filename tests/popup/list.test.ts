import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { generateStore } from '../bench/generate.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, sql } from '../support/stores.ts'
import { display, listedIds, markAllRead, open, openFixture, openRow } from './setup.ts'

const WORKING = 'FROM session_v2 WHERE parent_id IS NULL AND time_archived IS NULL'
const firstBy = (db, order) => sql(db, `SELECT id ${WORKING} ORDER BY ${order}, id LIMIT 4`).map(({ id }) => id)
const firstListed = (window) => async () => (await listedIds(window)).slice(0, 4)
const retitle = (db, id, title) => sql(db, 'UPDATE session_v2 SET title = ? WHERE id = ?', title, id)

test('a row shows its facts, lights up under the mouse, and opens and closes with a click', async () => {
  const { db, window } = await openFixture('v2')
  const [, id] = await listedIds(window)
  const [row] = sql(db, 'SELECT title, directory FROM session_v2 WHERE id = ?', id)
  await window.find(row.directory)
  await window.find(/^\d+ messages?$/)

  await window.hover('Reset size')
  const { x, y } = await window.find(id)
  const plain = await window.pixel(x - 4, y)
  await window.hover(id)
  await expect.poll(() => window.pixel(x - 4, y)).not.toBe(plain)

  await window.click(id)
  await window.find('Rename')
  await window.click(id, { atEnd: true })
  await window.gone('Rename')
  await window.click(id, { button: 3 })
  await window.click(id, { button: 3 })
  await window.choose('More', 'Copy id')
  await expect.poll(window.clipboard).toBe(id)
})

test('every control has an accessible name', async () => {
  const { db, window } = await openFixture('v2')
  await openRow(window, idOf(db, 'Plain chat'))
  await window.choose('More', 'Copy id')
  await window.find('Dismiss')
  const controls = (await window.shown()).filter(({ role }) => /button|text|check box/.test(role))
  expect(controls.length).toBeGreaterThan(15)
  expect(controls.filter(({ name }) => /^(Gtk|$)/.test(name))).toEqual([])
})

test('the sort order applies at once and is remembered', async () => {
  const db = markAllRead(copyFixture('v2'))
  sql(
    db,
    `UPDATE session_v2 SET title = coalesce(title, 'zzz'), time_updated = 4e12 - time_created, cost = rowid * (parent_id IS NULL)`,
  )
  const window = await open(db)
  await expect.poll(firstListed(window)).toEqual(firstBy(db, 'time_updated DESC'))
  for (const [choice, order] of [
    ['Start date', 'time_created DESC'],
    ['Cost', 'cost DESC'],
    ['Name', 'lower(title)'],
  ]) {
    await window.choose('Sort', choice)
    await expect.poll(firstListed(window)).toEqual(firstBy(db, order))
  }
  await window.click('Close')
  expect(await window.exited).toBe(0)

  const again = await open(db)
  await expect.poll(firstListed(again)).toEqual(firstBy(db, 'lower(title)'))
  await again.choose('Sort', 'Size')
  await again.find(/^[\d.]+ kB +· +\d+ messages$/)
  expect(readFileSync(join(home(), '.config/session-list-popup/sort'), 'utf8')).toBe('size\n')
})

test('typing filters by title in any case and script, and Escape clears and then closes', async () => {
  const db = markAllRead(copyFixture('v2'))
  const id = idOf(db, 'Plain chat')
  retitle(db, id, 'ПРИВЕТ Élan')
  const window = await open(db)
  await window.find('Start')

  await window.press('Down')
  await window.type('ELAN')
  await expect.poll(() => listedIds(window)).toEqual([id])
  await window.type('qqq')
  await window.find('No matches')
  await window.click('Clear search')
  await expect.poll(async () => (await listedIds(window)).length).toBeGreaterThan(4)

  await window.paste('привет')
  await expect.poll(() => listedIds(window)).toEqual([id])
  await window.press('Escape')
  await window.gone('Clear search')
  await window.press('Escape')
  expect(await window.exited).toBe(0)
})

test('the filter menu narrows the list to one project, or to the archive', async () => {
  const db = markAllRead(copyFixture('v2'))
  const id = idOf(db, 'Plain chat')
  sql(db, `UPDATE session_v2 SET project_id = 'none', directory = '/srv/lonely' WHERE id = ?`, id)
  const window = await open(db)
  await window.find(/^\d+ working$/)
  await window.choose('Filter', 'lonely')
  await expect.poll(() => listedIds(window)).toEqual([id])
  await window.choose('Filter', 'Only archived')
  await window.click('Show all')
  await window.choose('Filter', 'Only archived')
  const archived = sql(db, 'SELECT id FROM session_v2 WHERE time_archived IS NOT NULL').map((row) => row.id)
  await expect.poll(() => listedIds(window)).toEqual(archived)
})

test('sub-agents unfold under their parent, by mouse and by key', async () => {
  const { db, window } = await openFixture('v2')
  const [child] = sql(db, 'SELECT id, parent_id FROM session_v2 WHERE parent_id IS NOT NULL')
  await window.type(child.parent_id.slice(-8))
  await expect.poll(() => listedIds(window)).toEqual([child.parent_id])
  await window.click('1 sub-agent')
  await expect.poll(() => listedIds(window)).toEqual([child.parent_id, child.id])
  await window.press('Up', 'Left')
  await expect.poll(() => listedIds(window)).toEqual([child.parent_id])
})

test('the search box finds a sub-agent by id or title, under its parent, and marks an archived one', async () => {
  const db = markAllRead(copyFixture('v2'))
  const [child] = sql(db, 'SELECT id, parent_id FROM session_v2 WHERE parent_id IS NOT NULL')
  sql(db, `UPDATE session_v2 SET title = 'Quixotic errand', time_archived = 1 WHERE id = ?`, child.id)
  const window = await open(db)
  await window.find('Start')
  for (const typed of [child.id.slice(-8), 'QUIXOTIC']) {
    await window.press('ctrl+f')
    await window.type(typed)
    await expect.poll(() => listedIds(window)).toEqual([child.parent_id, child.id])
    await window.find('Archived')
    await window.click('Clear search')
  }
})

test('Space opens and closes the buttons, Tab reaches them, and Escape closes them before the window', async () => {
  const { window } = await openFixture('v2')
  await window.press('space')
  await window.find('More')
  await window.press('space')
  await window.gone('More')
  await window.press('space', 'Tab', 'Tab')
  await window.find('Archive', ({ focused }) => focused)
  await window.press('Escape')
  await window.gone('More')
  await window.find('Sessions')
  await window.press('Escape')
  expect(await window.exited).toBe(0)
})

test('the keys reach both ends of a long list, and a button its archive', async () => {
  const db = join(home(), 'long.db')
  generateStore(db, 'v2', { sessions: 600, subagentShare: 0, projects: 2, messages: 2, toolOutputBytes: 10 }, 1)
  const [last] = sql(db, 'SELECT id FROM session_v2 ORDER BY time_archived IS NULL, time_updated LIMIT 1')
  const window = await open(db)
  await window.find(/^\d+ working$/)
  await window.click(/^\d+ archived$/)
  await window.find(/^Archived +· /, ({ y }) => y < 130)
  await window.press('End')
  expect((await window.find(last.id)).y).toBeLessThan(700)
  await window.press('Home')
  await expect.poll(firstListed(window)).toEqual(firstBy(db, 'time_updated DESC'))
})

test('the wheel leaves no gap in a long list, however far it goes and whatever the text size', async () => {
  const db = join(home(), 'long.db')
  generateStore(db, 'v2', { sessions: 600, subagentShare: 0, projects: 2, messages: 2, toolOutputBytes: 10 }, 1)
  sql(db, 'UPDATE session_v2 SET time_archived = NULL, time_viewed = time_idle')
  const all = sql(db, 'SELECT id FROM session_v2 ORDER BY time_updated DESC, id').map(({ id }) => id)
  const window = await open(db)
  await window.find('600 working')
  /** Where the first run of so many neighbouring rows starts. GTK 4.8 also reports a few that are out of sight. */
  const startOfRun = (length) => async () => {
    const listed = new Set(await listedIds(window))
    return all.findIndex(
      (_, first) => all.slice(first, first + length).filter((id) => listed.has(id)).length === length,
    )
  }

  await window.click(sql(db, 'SELECT title FROM session_v2 WHERE id = ?', all[3])[0].title, { button: 5, times: 60 })
  await expect.poll(startOfRun(12)).toBeGreaterThan(50)
  await window.press('ctrl+minus', 'ctrl+minus', 'ctrl+minus', 'ctrl+minus')
  await expect.poll(startOfRun(18)).toBeGreaterThan(50)
  await display.xdotool('click', '--repeat', '90', '--delay', '10', '4')
  await expect.poll(startOfRun(18)).toBe(0)
})

test('the list follows what other programs write, down to an empty store', async () => {
  const { db, window } = await openFixture('v2')
  retitle(db, (await listedIds(window))[1], 'Renamed elsewhere')
  await window.find('Renamed elsewhere')
  sql(db, 'DELETE FROM session_v2')
  await window.find('No sessions yet')
})

test('a store that is migrated, removed, damaged, put back and given a newer format is followed all the way', async () => {
  const { db, window } = await openFixture('v1')
  const replace = (write) => {
    write(`${db}.new`)
    for (const suffix of ['-wal', '-shm']) rmSync(db + suffix, { force: true })
    renameSync(`${db}.new`, db)
  }
  replace((path) => copyFixture('migrated', path))
  const [{ id }] = sql(db, 'SELECT id FROM session_v2 WHERE id NOT IN (SELECT id FROM session)')
  await window.find(id)

  rmSync(db)
  await window.find('There is no store yet')
  replace((path) => writeFileSync(path, 'not a database '.repeat(500)))
  await window.find(/is not a SQLite database/)
  await window.click('Try again')
  replace((path) => copyFixture('v2', path))
  await window.find(firstBy(db, 'time_updated DESC')[0])

  sql(db, 'CREATE TABLE session_v3 (id TEXT PRIMARY KEY)')
  await window.find(/is in the format of a newer OpenCode/)
})

test('a missing store gets an error page, and is not created', async () => {
  const window = await open(join(home(), 'nothing.db'))
  await window.find('There is no store yet')
  expect(() => readFileSync(join(home(), 'nothing.db'))).toThrow(/ENOENT/)
})

test('markup, escapes and NULs in a title or a message are shown as text, and broken JSON costs one message', async () => {
  const db = markAllRead(copyFixture('v2'))
  const [id] = firstBy(db, 'time_updated DESC')
  const chat = idOf(db, 'Plain chat')
  retitle(db, chat, '<span size="huge">&amp; \x1b[31m\0_x\u202e 🎉\n../y')
  sql(db, 'UPDATE session_v2 SET time_updated = 9e15, directory = ? WHERE id = ?', '/<b>\0\n', chat)
  const text = JSON.stringify({ text: '<i>hi</i> & \0\x1b [a](javascript:x) <a href="x">\uffff', time: { created: 1 } })
  sql(db, `UPDATE session_message SET data = iif(type = 'user', ?, '{') WHERE session_id = ?`, text, chat)
  const window = await open(db)

  await window.find('<span size="huge">&amp; \ufffd[31m\ufffd_x\ufffd 🎉 ../y')
  await window.find(/^<i>hi<\/i> & \ufffd\ufffd \[a\]\(javascript:x\) <a href="x">/)
  await window.find(/JSON/)
  await window.find(id)
  await window.press('Delete')
  await window.find(/^Delete "<span size="huge">&amp; /)
})
