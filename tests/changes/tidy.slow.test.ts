import { utimesSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { autoArchive } from '../../src/changes/auto-archive.ts'
import { clean, planClean } from '../../src/changes/clean.ts'
import { pin, unpin } from '../../src/changes/pins.ts'
import { planTitles, renameUntitled, titleFrom } from '../../src/changes/rename.ts'
import { undo } from '../../src/changes/undo.ts'
import { cameToNothing } from '../../src/model/trivial.ts'
import { autoArchiveAge } from '../../src/plugin/options.ts'
import { DAY } from '../../src/support/format.ts'
import { stateDir } from '../../src/support/paths.ts'
import { age, copyFixture, dumpTables, idOf, KINDS, sessionRow, sessionTable, sql } from '../support/stores.ts'
import { cliHere } from '../survival/doors.ts'

const KEY = `sk-ant-${'a1B2'.repeat(10)}`
const idsOf = ({ sessions }) => sessions.map(({ id }) => id)

test.each([
  ['Fix the\n\n  build', 'Fix the build'],
  ['# Task\n- **Rename** `a*b` in <Button>', 'Task Rename `a*b` in <Button>'],
  ['```\nTypeError at x\n```\nWhy is this?', 'Why is this?'],
  ['```\nTypeError at x\n```', 'TypeError at x'],
  ['<task>\nPort the parser\n</task>', 'Port the parser'],
  ['different '.repeat(20), `${'different '.repeat(6).trim()}…`],
  ['汉'.repeat(100), `${'汉'.repeat(69)}…`],
  ['... ?', null],
  ['New session - 2026-01-01T00:00:00.000Z', null],
])('the title for %j is %j', (prompt, title) => expect(titleFrom(prompt)).toBe(title))

test('a title holds no part of a key, wherever it is cut', () => {
  for (let lead = 0; lead < 70; lead++) expect(titleFrom(`${'x'.repeat(lead)} ${KEY}`)).not.toContain('a1B2')
})

const said = (role, text, more = {}) => ({
  ...{ role, queued: false, changedFiles: [], error: null },
  parts: text ? [{ type: 'text', text }] : [],
  ...more,
})
const failure = said('assistant', '', { error: 'No such model' })

test.each([
  ['nothing', true, []],
  ['a greeting', true, [said('user', 'Hi there!'), said('assistant', 'Hello.')]],
  ['a greeting in Chinese', true, [said('user', '你好！'), said('assistant', '你好')]],
  ['a request that failed', true, [said('user', 'Fix the build'), failure]],
  ['a short question', false, [said('user', 'hi, what is 2+2?'), said('assistant', '4')]],
  ['a long answer', false, [said('user', 'test'), said('assistant', 'word '.repeat(200))]],
  ['a tool call', false, [said('user', 'test'), said('assistant', '', { parts: [{ type: 'tool' }] })]],
  ['an image', false, [said('user', '', { parts: [{ type: 'file' }] }), failure]],
  ['a long request that failed', false, [said('user', 'word '.repeat(100)), failure]],
  ['a failure after an answer', false, [said('user', 'Why?'), said('assistant', 'Because.'), failure]],
  ['a request without a reply yet', false, [said('user', 'Fix the build')]],
  ['a queued prompt', false, [said('user', 'hi', { queued: true })]],
  ['an unreadable message', false, [said('user', 'hi'), said('unreadable', '')]],
])('%s is trivial: %s', (_, trivial, messages) => expect(cameToNothing(messages)).toBe(trivial))

describe.each(KINDS)('in a %s store', (kind) => {
  test('untitled sessions get titles, keep their places, and lose them with one undo', async () => {
    const store = copyFixture(kind)
    const [shown, unseen] = [idOf(store, 'Plain chat'), idOf(store, 'Fix the greeting')]
    const placeholder = 'New session - 2026-01-01T00:00:00.000Z'
    sql(store, `UPDATE ${sessionTable(store)} SET title = ? WHERE id IN (?, ?)`, placeholder, shown, unseen)
    const [before, row] = [dumpTables(store), sessionRow(store, shown)]
    const { title } = (await planTitles({ store })).sessions.find(({ id }) => id === shown)
    expect(await cliHere('rename', '--untitled')).toMatchObject({
      failed: true,
      stdout: expect.stringContaining(title),
    })
    expect((await renameUntitled({ store, ids: [shown] })).ids).toEqual([shown])
    expect(sessionRow(store, shown)).toEqual({ ...row, title })
    await undo({ store })
    await cliHere('rename', '--untitled', '--yes')
    expect((await planTitles({ store })).sessions).toEqual([])
    await undo({ store })
    expect(dumpTables(store)).toEqual(before)
  })

  test('sub-agents go once their parent is old, unless either is pinned or in use', async () => {
    const store = copyFixture(kind)
    const [parent, child] = [idOf(store, 'Delegate'), idOf(store, 'Survey the repo')]
    const request = { store, action: 'delete', subagents: true }
    const reasons = async (more) => (await planClean({ ...request, ...more })).skipped.map(({ reason }) => reason)
    sql(store, `UPDATE ${sessionTable(store)} SET time_created = ? WHERE id = ?`, Date.now(), parent)
    expect(idsOf(await planClean(request))).toEqual([])
    age(store, 100)
    expect(await reasons({ current: parent })).toEqual(['its parent is in use'])
    for (const [id, reason] of [
      [parent, 'its parent is pinned'],
      [child, 'it is pinned'],
    ]) {
      await pin({ store, ids: [id] })
      expect(await reasons()).toEqual([reason])
      await unpin({ store, ids: [id] })
    }
    expect((await clean({ ...request, ids: [] })).ids).toEqual([])

    const before = dumpTables(store)
    expect(JSON.parse((await cliHere('clean', '--subagents', '--yes', '--json')).stdout).ids).toEqual([child])
    expect([sessionRow(store, child), sessionRow(store, parent)?.id]).toEqual([undefined, parent])
    await undo({ store })
    expect(dumpTables(store)).toEqual(before)
  })
})

test('archiving runs once a day, is one change, and does not take again what was brought back', async () => {
  const store = copyFixture('v2')
  age(store, 100)
  const pinned = idOf(store, 'Plain chat')
  await pin({ store, ids: [pinned] })
  const before = dumpTables(store)
  const run = () => autoArchive({ store, age: 90 * DAY })
  const runs = (await Promise.all([run(), run(), run()])).filter((result) => result?.changeId)
  expect(runs).toHaveLength(1)
  expect(runs[0].ids).not.toContain(pinned)
  await undo({ store })
  expect(dumpTables(store)).toEqual(before)

  await unpin({ store, ids: [pinned] })
  expect(await run()).toBeUndefined()
  const yesterday = new Date(Date.now() - DAY - 1000)
  utimesSync(join(stateDir(store), 'auto-archived'), yesterday, yesterday)
  expect((await run()).ids).toEqual([pinned])
})

test('autoArchiveAfter is off by default, and takes only an age of a day or more', () => {
  const ages = [undefined, null, false, '90d'].map((autoArchiveAfter) => autoArchiveAge({ autoArchiveAfter }))
  expect(ages).toEqual([undefined, undefined, undefined, 90 * DAY])
  for (const autoArchiveAfter of [90, true, '', '0d', '90m', '2h', 'today', '2030-01-01'])
    expect(() => autoArchiveAge({ autoArchiveAfter })).toThrow(/autoArchiveAfter is .*"90d"/)
})
