import { expect, onTestFinished, test, vi } from 'vitest'
import { COMMANDS, runCommand } from '../../popup/actions/commands.ts'
import { newItem } from '../../popup/jobs/item.ts'
import { badgesOf } from '../../popup/state/badges.ts'
import { applies, refusal } from '../../popup/state/command.ts'
import { ContentSearch } from '../../popup/state/content-search.ts'
import { showFirstScreens } from '../../popup/state/first-screen.ts'
import { Follower } from '../../popup/state/follower.ts'
import { groupItems } from '../../popup/state/groups.ts'
import { WindowState } from '../../popup/state/state.ts'
import { Threads } from '../../popup/state/threads.ts'
import { generateStore } from '../bench/generate.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, sql } from '../support/stores.ts'

const item = (id, more = {}) => ({
  ...newItem({ id, label: `Title ${id}`, directory: '/code', created: 1, updated: 1 }, 'working'),
  ...more,
})
const newState = (db = 'one.db', current?) => new WindowState({ db, current, sort: 'updated', textSize: 11 })
const read = (state, items) => state.learn('one.db', { listing: { items, sort: 'updated', children: new Map() } })
const selected = (state) => state.now.selected.map(({ id }) => id).join('')

function stateWith(ids, current?) {
  const state = newState('one.db', current)
  read(
    state,
    [...ids].map((id) => item(id)),
  )
  return state
}

test('the list opens at its top, wherever the first rows end up in the whole list', () => {
  const state = newState()
  state.learn('one.db', { listing: { items: [item('z')], children: new Map() } })
  read(
    state,
    [...'abz'].map((id) => item(id)),
  )
  expect(selected(state)).toBe('a')
  expect([selected(stateWith('abc', 'c')), selected(stateWith('abcdefghijklm', 'm'))]).toEqual(['c', 'a'])
})

test.each(['updated', 'created'] as const)(
  'the first rows are the latest %s, in whatever order they were stored',
  (sort) => {
    const db = `${home()}/many.db`
    generateStore(db, 'v2', { sessions: 80, subagentShare: 0, projects: 1, messages: 2, toolOutputBytes: 10 })
    sql(db, `UPDATE session_v2 SET time_archived = NULL, time_updated = rowid, time_created = rowid`)
    sql(db, `UPDATE session_v2 SET time_${sort} = 1000 - rowid`)
    const state = new WindowState({ db, current: undefined, sort, textSize: 11 })
    showFirstScreens(state)
    expect(state.now.items.map(({ id }) => ({ id }))).toEqual(
      sql(db, 'SELECT id FROM session_v2 ORDER BY rowid LIMIT 13'),
    )
  },
)

test.each([
  ['typing', (state) => state.search('title'), 'a'],
  ['another sort', (state) => state.setSort('created'), 'a'],
  ['Home', (state) => state.select(-Infinity), 'a'],
  ['End', (state) => state.select(Infinity), 'e'],
  ['Shift+End', (state) => state.select(Infinity, 'extend'), 'bcde'],
  ['picking a row', (state) => state.select(1), 'd'],
])('after %s among the first rows, the whole list has the right selection', (_, act, expected) => {
  const state = newState()
  state.learn('one.db', { listing: { items: [item('b'), item('d')], children: new Map() } })
  act(state)
  read(
    state,
    [...'abcde'].map((id) => item(id)),
  )
  expect(selected(state)).toBe(expected)
})

test.each([
  ['palette', 'b'],
  ['copyId', 'b'],
  ['database', 'a'],
])('after the command %s among the first rows, the whole list has %s selected', async (name, expected) => {
  const state = newState()
  state.learn('one.db', { listing: { items: [item('b')], children: new Map() } })
  const command = COMMANDS.find((other) => other.name === name)
  using _ = vi.spyOn(command, 'run').mockImplementation(() => {})
  await runCommand({ state }, name)
  read(state, [item('a'), item('b')])
  expect(selected(state)).toBe(expected)
})

test('a wish to read waits for the row, but not past the search or the next key', () => {
  const readsAfter = (meanwhile) => {
    const state = newState()
    state.search('title b')
    state.setReading(true)
    meanwhile(state)
    read(state, [item('a'), item('b')])
    return [selected(state), state.now.reading]
  }
  expect(readsAfter(() => {})).toEqual(['b', true])
  expect(readsAfter((state) => state.search('title a'))).toEqual(['a', false])
  expect(readsAfter((state) => read(state, [item('a')]))).toEqual(['b', false])
})

test('the selection keeps to its sessions, and never holds one that is not listed', () => {
  const state = stateWith('abcde')
  state.select(1)
  state.select(3, 'extend')
  state.select(2, 'toggle')
  expect(selected(state)).toBe('bd')
  read(
    state,
    [...'xbce'].map((id) => item(id)),
  )
  expect(selected(state)).toBe('b')
  state.select(0, 'all')
  state.search('TITLE C')
  expect(selected(state)).toBe('c')
  state.showPage('another page')
  expect(selected(state)).toBe('')
})

test('a watcher hears only of its own fields, until it stops', () => {
  const state = stateWith('ab')
  const heard = []
  const stop = state.watch(['cursor'], ({ cursor }) => heard.push(cursor.key))
  state.setTextSize(20)
  state.select(1)
  stop()
  state.select(0)
  expect(heard).toEqual(['a', 'b'])
})

test('what is read from a store that the window has left is dropped', () => {
  const state = stateWith('ab')
  state.switchStore('two.db')
  read(state, [item('c')])
  expect(state.now).toMatchObject({ entries: [], complete: false })
})

test('a narrow window shows the conversation only while it is being read', () => {
  const state = stateWith('ab')
  const steps = [
    () => state.setNarrow(true),
    () => state.setReading(true),
    () => state.search('b'),
    () => state.setNarrow(false),
    () => state.toggleReader(),
    () => state.setReading(true),
  ]
  const shown = steps.map((step) => {
    step()
    return state.now.readerShown
  })
  expect(shown).toEqual([false, true, false, true, false, true])
})

test('sessions are grouped by calendar day, after the pinned and before the archive', () => {
  const at = (id, month, day, more = {}) => item(id, { updated: +new Date(2026, month, day, 23, 59), ...more })
  const items = [
    at('a', 2, 10, { place: 'archived' }),
    at('b', 2, 10),
    at('c', 2, 9),
    at('d', 2, 3),
    at('e', 2, 2),
    at('f', 0, 5),
    at('g', 0, 4, { pinned: true }),
    at('h', 0, 3, { place: 'archived', pinned: true }),
  ]
  const groups = (sort) =>
    groupItems(items, { ...newState().now, sort }, new Date(2026, 2, 10, 0, 1)).map(
      ([title, group]) => `${title}: ${group.map(({ id }) => id)}`,
    )
  expect(groups('updated')).toEqual([
    'Pinned: g',
    'Today: b',
    'Yesterday: c',
    'Previous 7 days: d',
    'Previous 30 days: e',
    'January 2026: f',
    'Archived: h,a',
  ])
  expect(groups('name')).toEqual(['Pinned: g', 'Working: b,c,d,e,f', 'Archived: h,a'])
})

test('a running session is marked, and commands that spare it say why', () => {
  const state = stateWith('ab')
  state.learn('one.db', { storeInfo: { running: new Set('a'), protections: new Map([['a', 'it runs']]), trash: [] } })
  const command = { label: 'Archive', sparesProtected: true, applies: () => true } as const
  expect(badgesOf(state.now.cursor, state.now).map(({ text }) => text)).toEqual(['Running'])
  expect(refusal(command, state.now)).toBe('Protected: it runs.')
  state.select(1)
  expect(refusal(command, state.now)).toBeUndefined()
  state.search('nothing has this')
  expect(applies(command, state.now)).toBe(false)
})

test('the state follows a real store, and searches what was said in it', async () => {
  const db = copyFixture('v2')
  const id = idOf(db, 'Plain chat')
  const state = newState(db)
  const follower = new Follower(state)
  onTestFinished(() => follower.stop())
  new ContentSearch(state, new Threads())
  await follower.start()
  sql(db, `UPDATE session_v2 SET title = 'Renamed elsewhere' WHERE id = ?`, id)
  state.search('help readers')
  await expect.poll(() => state.now.entries.find(({ hit }) => hit?.id === id)?.item.label).toBe('Renamed elsewhere')
})

test('a wish to read, made before the list is known, opens what is then found in a conversation', async () => {
  const state = newState(copyFixture('v2'))
  const follower = new Follower(state)
  onTestFinished(() => follower.stop())
  new ContentSearch(state, new Threads())
  state.search('help readers')
  state.setReading(true)
  await follower.start()
  await expect.poll(() => state.now.reading).toBe(true)
  expect(state.now.cursor.hit).toBeDefined()
})

test('a changed row is shown at once, and a read that began before the change does not take it back', async () => {
  const db = copyFixture('v2')
  const id = idOf(db, 'Plain chat')
  const state = newState(db)
  const follower = new Follower(state)
  onTestFinished(() => follower.stop())
  await follower.start()
  const listed = () => state.now.items.find((one) => one.id === id)
  const gone = state.now.items.find((one) => one.id !== id).id

  const reading = follower.reload()
  await new Promise(setImmediate)
  const changed = { ...listed(), place: 'archived', updated: 9e15 }
  follower.patch(
    db,
    new Map([
      [id, changed],
      [gone, null],
    ]),
  )
  await reading
  expect(state.now.items[0]).toBe(changed)
  expect(state.now.items.map((one) => one.id)).not.toContain(gone)
  await follower.reload()
  expect(listed().place).toBe('working')
})
