import { beforeEach, expect, test, vi } from 'vitest'
import { KnownItems } from '../../popup/list/known-items.ts'
import { listSessions } from '../../src/opencode/sessions/listing.ts'
import { withStore } from '../../src/opencode/store.ts'
import { generateStore } from '../bench/generate.ts'
import { cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, sql } from '../support/stores.ts'

// The reader thread's module remembers what it has sent.
beforeEach(() => vi.resetModules())

async function reader(db) {
  const { list } = await import('../../popup/jobs/listing.ts')
  const known = new KnownItems()
  return async (sort) => {
    const sent = []
    const emit = (updates) => sent.push(...structuredClone(updates))
    const { orders, weights } = await list({ db, sort, expanded: [] }, { emit, progress() {} })
    known.take(sent)
    known.keepOnly(orders.updated!)
    return { known, weights, sent: sent.map(([, { id }]) => id), ids: known.inOrder(orders[sort]).map(({ id }) => id) }
  }
}

test('the window is sent only what differs, and ends up with the same list as the other doors', async () => {
  const db = `${home()}/many.db`
  generateStore(db, 'v2', { sessions: 300, subagentShare: 0.4, projects: 3, messages: 2, toolOutputBytes: 10 })
  const expected = (sort) => withStore(db, (store) => listSessions(store, { sort }).sessions.map(({ id }) => id))
  const read = await reader(db)
  const { ids } = await read('updated')
  expect(ids).toEqual(await expected('updated'))
  expect(await read('name')).toMatchObject({ sent: [], ids: await expected('name') })

  const [{ deleted }] = sql(
    db,
    'SELECT parent_id AS deleted FROM session_v2 WHERE parent_id IS NOT NULL ORDER BY rowid LIMIT 1',
  )
  const orphans = sql(db, 'SELECT id FROM session_v2 WHERE parent_id = ?', deleted).map(({ id }) => id)
  const renamed = ids.find((id) => id !== deleted)
  sql(db, `UPDATE session_v2 SET title = 'Renamed' WHERE id = ?`, renamed)
  sql(db, 'DELETE FROM session_v2 WHERE id = ?', deleted)
  const after = await read('name')
  expect(after.ids).toEqual(await expected('name'))
  expect(after.sent.sort()).toEqual([renamed, ...orphans].sort())
  expect(after.known.find(deleted)).toBeUndefined()
})

test('the size of a session in use follows its messages, though its time stands still', async () => {
  const db = copyFixture('v2')
  const id = idOf(db, 'Plain chat')
  sql(db, 'UPDATE session_v2 SET time_updated = ? WHERE id = ?', Date.now(), id)
  const read = await reader(db)
  const before = (await read('size')).weights.get(id)
  sql(db, `UPDATE session_message SET data = json_set(data, '$.more', ?) WHERE session_id = ?`, 'x'.repeat(5000), id)
  sql(db, 'UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ?', id)
  expect((await read('size')).weights.get(id)).toBeGreaterThan(before + 5000)
})

test("a session's size follows its sub-agents, however old it is", async () => {
  const db = copyFixture('v2')
  const [parent, child] = [idOf(db, 'Delegate'), idOf(db, 'Survey the repo')]
  sql(db, 'UPDATE session_v2 SET time_updated = 1000')
  const read = await reader(db)
  const size = async () => (await read('size')).weights.get(parent)
  const before = await size()
  cliJson('delete', child, '--yes')
  expect(await size()).toBeLessThan(before!)
  cliJson('undo')
  expect(await size()).toBe(before)
})
