import { expect, test } from 'vitest'
import { listForAgent } from '../../src/plugin/tools/list.ts'
import { searchForAgent } from '../../src/plugin/tools/search.ts'
import { UNWATCHED } from '../../src/support/task.ts'
import { choices } from '../../src/tui/jobs.ts'
import { cli, cliJson } from '../support/cli.ts'
import { copyFixture, dumpTables, idOf, sql } from '../support/stores.ts'

const REFUSAL = /is in the format of a newer OpenCode \(it has a session_v3 table\).*; update /

/** It was in use before OpenCode was upgraded, so its caches hold answers. */
function newerStore() {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  for (const command of ['index', 'usage']) cliJson(command, '--db', store)
  sql(store, 'CREATE TABLE session_v3 (id TEXT PRIMARY KEY)')
  return { store, id }
}

test('commands refuse a store of a newer generation, and leave it as it is', () => {
  const { store, id } = newerStore()
  const before = dumpTables(store)
  const commands = `list, show ID, search chat, index, archive ID, rename ID Other, pin ID, undo, delete ID --yes,
    transcript ID, export ID, stats, usage, disk, stranded, reclaim`
  for (const command of commands.split(/,\s+/)) {
    const { status, stderr } = cli(...command.replace('ID', id).split(' '), '--db', store)
    expect({ command, status, stderr }).toEqual({ command, status: 1, stderr: expect.stringMatching(REFUSAL) })
  }
  expect(dumpTables(store)).toEqual(before)
})

test("the agent's tools and the picker refuse it too", async () => {
  const { store, id } = newerStore()
  const caller = { store, sessionId: id }
  await expect(listForAgent({ caller, scope: 'all' })).rejects.toThrow(REFUSAL)
  await expect(searchForAgent({ caller, query: 'chat', scope: 'all' }, UNWATCHED)).rejects.toThrow(REFUSAL)
  await expect(choices(store)).rejects.toThrow(REFUSAL)
})
