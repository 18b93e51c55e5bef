import { expect, test } from 'vitest'
import { list } from '../../popup/jobs/listing.ts'
import { listSessions } from '../../src/opencode/sessions/listing.ts'
import { withStore } from '../../src/opencode/store.ts'
import { UNWATCHED } from '../../src/support/task.ts'
import { generateStore } from '../bench/generate.ts'
import { cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, sql } from '../support/stores.ts'

const reader = (db) => (sort) => list({ db, sort, expanded: [] }, UNWATCHED)

test('the window has the same list as the other doors', async () => {
  const db = `${home()}/many.db`
  generateStore(db, 'v2', { sessions: 300, subagentShare: 0.4, projects: 3, messages: 2, toolOutputBytes: 10 })
  const expected = (sort) => withStore(db, (store) => listSessions(store, { sort }).sessions.map(({ id }) => id))
  for (const sort of ['updated', 'created', 'name']) {
    expect((await reader(db)(sort)).items.map(({ id }) => id)).toEqual(await expected(sort))
  }
})

test('the size of a session in use follows its messages, though its time stands still', async () => {
  const db = copyFixture('v2')
  const id = idOf(db, 'Plain chat')
  sql(db, 'UPDATE session_v2 SET time_updated = ? WHERE id = ?', Date.now(), id)
  const read = reader(db)
  const before = (await read('size')).weights.get(id)
  sql(db, `UPDATE session_message SET data = json_set(data, '$.more', ?) WHERE session_id = ?`, 'x'.repeat(5000), id)
  sql(db, 'UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ?', id)
  expect((await read('size')).weights.get(id)).toBeGreaterThan(before + 5000)
})

test("a session's size follows its sub-agents, however old it is", async () => {
  const db = copyFixture('v2')
  const [parent, child] = [idOf(db, 'Delegate'), idOf(db, 'Survey the repo')]
  sql(db, 'UPDATE session_v2 SET time_updated = 1000')
  const read = reader(db)
  const size = async () => (await read('size')).weights.get(parent)
  const before = await size()
  cliJson('delete', child, '--yes')
  expect(await size()).toBeLessThan(before!)
  cliJson('undo')
  expect(await size()).toBe(before)
})
