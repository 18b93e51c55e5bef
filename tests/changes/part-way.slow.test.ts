import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { archive, restore } from '../../src/changes/archive.ts'
import { clean } from '../../src/changes/clean.ts'
import { move } from '../../src/changes/move.ts'
import { undo } from '../../src/changes/undo.ts'
import { Cancelled } from '../../src/support/errors.ts'
import { UNWATCHED } from '../../src/support/task.ts'
import { CLI, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { generations, startHost, waitFor } from '../support/host.ts'
import { addSessions, archivedAmong, slowDown } from '../support/slow-store.ts'
import { copyFixture, sessionTable, sql } from '../support/stores.ts'

const cancelledAt = (count) => ({
  ...UNWATCHED,
  progress(label, done) {
    if (label === 'Updating sessions' && done >= count) throw new Cancelled()
  },
})

const rows = (store) =>
  sql(store, `SELECT id, directory, project_id, time_archived, time_updated FROM ${sessionTable(store)} ORDER BY id`)
const changedIds = (store, before) =>
  rows(store).flatMap((row, index) => (JSON.stringify(row) === JSON.stringify(before[index]) ? [] : row.id))

/** Cancels each kind of edit, and then the undo of one. */
async function cancelEachEdit(store, ids) {
  const edits = [
    ['Archived', (task) => archive({ store, ids }, task)],
    ['Archived', (task) => clean({ store, ids, action: 'archive', empty: true }, task)],
    ['Moved', (task) => move({ store, ids, to: home() }, task)],
  ] as const
  async function cancelAndUndo(verb, edit) {
    const before = rows(store)
    const result = await edit(cancelledAt(2))
    expect(result).toMatchObject({
      incomplete: true,
      summary: expect.stringContaining(`${verb} ${result.ids.length} sessions`),
    })
    expect(result.notes).toContainEqual(expect.stringMatching(/^\d+ sessions? stayed unchanged: Cancelled/))
    expect(changedIds(store, before)).toEqual(result.ids.toSorted())
    await undo({ store, changeId: result.changeId })
    expect(rows(store)).toEqual(before)
  }
  for (const [verb, edit] of edits) await cancelAndUndo(verb, edit)

  const before = rows(store)
  await archive({ store, ids })
  await cancelAndUndo('Restored', (task) => restore({ store, ids }, task))
  const partly = await undo({ store }, cancelledAt(2))
  expect(partly.incomplete).toBe(true)
  expect(archivedAmong(store, ids)).toEqual(ids.filter((id) => !partly.ids.includes(id)))
  await undo({ store })
  expect(rows(store)).toEqual(before)
}

describe.each(generations)('on OpenCode %s', (generation) => {
  test('an edit in SQL that is cancelled says what it did, and that much is undone', async () => {
    const store = copyFixture(generation)
    const ids = addSessions(store, 10)
    slowDown(store)
    await cancelEachEdit(store, ids)
  })

  test('so does one beside a running host', async () => {
    await using host = await startHost({ generation, service: true, env: { HOME: home() } })
    const ids: string[] = []
    while (ids.length < 8) ids.push(await host.createSession())
    // OpenCode 1 can neither restore nor move across projects, so those go in SQL.
    if (generation === 'v1') slowDown(host.store)
    await cancelEachEdit(host.store, ids.sort())
  })

  test('a tool call that is aborted stops, and what it archived can be undone', async () => {
    await using host = await startHost({ generation, service: true, plugin: true, env: { HOME: home() } })
    const caller = await host.createSession()
    const ids = addSessions(host.store, 100)
    const speedUp = slowDown(host.store)
    const called = host.callTool(caller, 'archive', { session_ids: ids }).catch(() => {})
    await waitFor('the first to be archived', () => archivedAmong(host.store, ids).length > 0)
    await host.api('POST', generation === 'v2' ? `/api/session/${caller}/interrupt` : `/session/${caller}/abort`)
    await called
    const undone = cliJson('undo').ids
    speedUp()
    expect(undone.length).toBeLessThan(ids.length)
    expect(archivedAmong(host.store, ids)).toEqual([])
  })
})

test('an edit that fails part of the way gives the cause and what it did', async () => {
  const store = copyFixture('v2')
  const ids = addSessions(store, 10)
  slowDown(store)
  const refusal = `WHEN new.id = '${ids.at(-1)}' BEGIN SELECT RAISE(ABORT, 'refused'); END`
  sql(store, `CREATE TRIGGER refuse BEFORE UPDATE ON session_v2 ${refusal}`)
  const result = await archive({ store, ids })
  expect(result).toMatchObject({
    incomplete: true,
    ids: archivedAmong(store, ids),
    notes: [expect.stringContaining('refused')],
  })
})

test('Ctrl+C stops a command, which says what it did', async () => {
  const store = copyFixture('v2')
  const ids = addSessions(store, 200)
  slowDown(store)
  const child = spawn(process.execPath, [CLI, 'archive', ...ids, '--json'])
  const [printed, ended] = [text(child.stdout), once(child, 'exit')]
  await waitFor('the first to be archived', () => archivedAmong(store, ids).length > 0)
  child.kill('SIGINT')
  expect(await ended).toEqual([130, null])
  expect(JSON.parse(await printed)).toMatchObject({ incomplete: true, ids: archivedAmong(store, ids) })
})
