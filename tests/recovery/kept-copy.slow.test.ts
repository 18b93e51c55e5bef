import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { deleteSessions } from '../../src/changes/delete.ts'
import { undo } from '../../src/changes/undo.ts'
import { backUp } from '../../src/maintenance/backup/backup.ts'
import { importSessions } from '../../src/maintenance/import/import.ts'
import { recover } from '../../src/maintenance/recovery/recover.ts'
import { exportSessions } from '../../src/transcript/export.ts'
import { conversations } from '../backup/machines.ts'
import { hostDelete, backUp as keepCopy, say, sessionsSaying } from '../support/history.ts'
import { home } from '../support/home.ts'
import { copyFixture, dumpTables, idOf, sessionTable, sql } from '../support/stores.ts'
import { addV1Message, channelStore, said } from './helpers.ts'

let exported = 0

const WAYS = {
  async import({ from, id, ...request }) {
    const out = join(home(), `exports-${exported++}`)
    await exportSessions({ store: from, ids: [id], out })
    return importSessions({ store: request.store, ...request, paths: [out] })
  },
  recover: ({ id, ...request }) => recover({ ...request, ids: [id] }),
  async backup({ from, id, ...request }) {
    const folder = join(home(), 'backup')
    await backUp({ store: from, folder })
    return recover({ ...request, from: folder, ids: [id] })
  },
}

const promptsOf = (store, id) => conversations(store).find((session) => session.id === id)?.said
const childrenOf = (store, id) =>
  sql(store, `SELECT id FROM ${sessionTable(store)} WHERE parent_id = ?`, id).map((row) => row.id)

/** A session that has gone two ways, and is kept as two. */
async function keptAsTwo(way, fromKind, kind, title = 'Plain chat', before = (_from, _id) => {}) {
  const [store, from] = [copyFixture(kind), copyFixture(fromKind, channelStore())]
  const id = idOf(from, title)
  if (fromKind !== kind) await recover({ store, from, ids: [id] })
  say(store, id, 'said here')
  say(from, id, 'first there')
  before(from, id)
  const bring = (more = {}) => WAYS[way]({ store, from, id, ...more })
  const [copy] = (await bring()).ids
  expect(copy).not.toBe(id)
  return { store, from, id, copy, bring }
}

describe.each([
  ['import', 'v1', 'v1'],
  ['import', 'v2', 'v2'],
  ['recover', 'v1', 'v2'],
  ['backup', 'v2', 'v2'],
])('by %s, from %s to %s', (way, fromKind, kind) => {
  test('each later version extends the copy, once, and undo takes out only that', async () => {
    const { store, from, id, copy, bring } = await keptAsTwo(way, fromKind, kind, 'Delegate a survey')
    const [ours, count] = [promptsOf(store, id), conversations(store).length]
    const [[child], putBack] = [childrenOf(from, id), keepCopy(from)]
    for (const text of ['second there', 'third there']) {
      say(from, id, text)
      say(from, child, `sub-agent: ${text}`)
      expect((await bring()).ids).toEqual([copy])
      expect(promptsOf(store, copy)).toEqual(promptsOf(from, id))
      expect(sessionsSaying(store, `sub-agent: ${text}`)).toEqual(childrenOf(store, copy))
    }
    expect([promptsOf(store, id), conversations(store).length]).toEqual([ours, count])
    expect(sql(store, 'PRAGMA foreign_key_check')).toEqual([])

    const once = dumpTables(store)
    expect((await bring()).ids).toEqual([])
    putBack()
    expect((await bring()).ids).toEqual([])
    expect(dumpTables(store)).toEqual(once)
    await undo({ store })
    expect(promptsOf(store, copy)?.at(-1)).toBe('second there')
  })

  test('a new sub-agent goes under the copy', async () => {
    let putBack = () => {}
    const { store, id, copy, bring } = await keptAsTwo(way, fromKind, kind, 'Delegate a survey', (from, id) => {
      say(from, childrenOf(from, id)[0], 'in the sub-agent')
      putBack = keepCopy(from)
      hostDelete(from, childrenOf(from, id)[0])
    })
    putBack()
    expect((await bring()).ids).toEqual([copy])
    expect(childrenOf(store, copy)).toEqual([expect.any(String)])
    expect(sessionsSaying(store, 'in the sub-agent')).toEqual(childrenOf(store, copy))
    expect((await bring()).ids).toEqual([])
    await undo({ store })
    expect([copy, id].map((parent) => childrenOf(store, parent).length)).toEqual([0, 1])
  })
})

test('a copy that was continued here is left as it is, and the next copy is extended', async () => {
  const { store, from, id, copy, bring } = await keptAsTwo('import', 'v2', 'v2')
  say(store, copy, 'said in the copy')
  say(from, id, 'second there')
  const { ids } = await bring()
  say(from, id, 'third there')
  expect(await bring()).toMatchObject({ ids, sessions: [{ id, fate: 'extended', arrivesAs: ids[0] }] })
  expect(promptsOf(store, copy)?.slice(-2)).toEqual(['first there', 'said in the copy'])
  expect(promptsOf(store, ids[0])).toEqual(promptsOf(from, id))
})

test('the copy is protected while it is current, and is extended though the original has been deleted', async () => {
  const { store, from, id, copy, bring } = await keptAsTwo('recover', 'v2', 'v2')
  say(from, id, 'second there')
  expect(await bring({ current: copy })).toMatchObject({ ids: [], incomplete: true })
  await deleteSessions({ store, ids: [id] })
  expect((await recover({ store, from, all: true })).ids).toEqual([copy])
  expect(sessionsSaying(store, 'second there')).toEqual([copy])
})

test('a reply that was still streaming in the copy is finished', async () => {
  let reply = ''
  const { store, from, copy, bring } = await keptAsTwo('recover', 'v1', 'v1', 'Plain chat', (from, id) => {
    reply = addV1Message(from, id, { role: 'assistant', time: { created: Date.parse('2040-01-01') } }, said('Half'))
  })
  const finish = `data = json_set(data, '$.time.completed', time_created + 1), time_updated = time_created + 1`
  sql(from, `UPDATE message SET ${finish} WHERE id = ?`, reply)
  sql(from, `UPDATE part SET data = json_set(data, '$.text', 'Half and whole') WHERE message_id = ?`, reply)
  expect((await bring()).ids).toEqual([copy])
  expect(sql(store, `SELECT session_id, data ->> 'text' AS text FROM part WHERE instr(data, 'Half')`)).toEqual([
    { session_id: copy, text: 'Half and whole' },
  ])
})

test.each([
  ['goes on from', 1],
  ['parts from', 2],
])('a second store that %s the first loses nothing in the same run', async (how, copies) => {
  const { store, from, id } = await keptAsTwo('recover', 'v2', 'v2')
  const [count, second] = [conversations(store).length, channelStore('next')]
  if (how === 'goes on from') say(from, id, 'second there')
  sql(from, 'VACUUM INTO ?', second)
  if (how === 'parts from') say(from, id, 'second there')
  say(second, id, 'in the second store')
  expect((await recover({ store, all: true })).incomplete).toBeUndefined()
  expect(conversations(store)).toHaveLength(count - 1 + copies)
  for (const text of ['second there', 'in the second store']) expect(sessionsSaying(store, text)).toHaveLength(1)
})
