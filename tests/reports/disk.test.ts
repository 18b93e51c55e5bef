import { mkdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { reclaim } from '../../src/maintenance/reclaim/reclaim.ts'
import { diskReport } from '../../src/reports/disk/disk.ts'
import { addFreePages, orphan } from '../reclaim/litter.ts'
import { cli } from '../support/cli.ts'
import { copyFixture, idOf, KINDS, sessionTable, sql } from '../support/stores.ts'

const MEGABYTE = 1_000_000
const FILLER = 'x'.repeat(MEGABYTE)

async function megabytes(store) {
  const { causes } = await diskReport({ store })
  return Object.fromEntries(
    causes.map(({ cause, bytes }) => [cause, Math.round(bytes / MEGABYTE)]).filter(([, size]) => size),
  )
}

test.each(KINDS)('%s: the causes add up to the file', async (kind) => {
  const store = copyFixture(kind)
  addFreePages(store, 100_000)
  const { causes } = await diskReport({ store })
  const inStore = causes.filter((cause) => cause.inStore).reduce((sum, { bytes }) => sum + bytes, 0)
  expect(inStore / statSync(store).size).toBeCloseTo(1, 3)
  expect(causes.filter(({ bytes }) => !(bytes >= 0))).toEqual([])
})

const tool = (state) => ({ type: 'tool', state })
const text = { type: 'text', text: 'short' }

test.each([
  ['v2', 'session_message', 'conversation', { content: [{ type: 'text', text: FILLER }] }],
  ['v2', 'session_message', 'conversation', `{"broken":"${FILLER}`],
  [
    'v2',
    'session_message',
    'toolOutput',
    { content: [...Array(20).fill(text), tool({ content: [{ text: FILLER }] })] },
  ],
  ['v2', 'session_message', 'images', { content: [tool({ content: [text, { uri: FILLER }, { uri: 'data:' }] })] }],
  ['v2', 'session_message', 'images', { files: [{ data: FILLER }] }],
  ['v2', 'session_message', 'diffs', { content: [tool({ metadata: { files: [{ patch: FILLER }] } })] }],
  ['v1', 'part', 'toolOutput', tool({ output: FILLER })],
  ['v1', 'part', 'images', { type: 'file', url: FILLER }],
  ['v1', 'message', 'diffs', { summary: { diffs: [{ patch: FILLER }] } }],
  ['v1', 'event', 'events', { text: FILLER }],
  ['migrated', 'part', 'v1Tables', tool({ output: FILLER })],
] as const)('%s: a megabyte in %s is put down to %s (%#)', async (kind, table, cause, data) => {
  const store = copyFixture(kind)
  const json = typeof data === 'string' ? data : JSON.stringify(data)
  sql(store, `UPDATE ${table} SET data = ? WHERE rowid = (SELECT max(rowid) FROM ${table})`, json)
  expect(await megabytes(store)).toEqual({ [cause]: 1 })
})

test.each(['v1', 'v2'] as const)(
  "%s: a sub-agent's revert data counts for its parent and project, until it is left over",
  async (kind) => {
    const store = copyFixture(kind)
    const child = idOf(store, 'Survey the repo')
    sql(store, `UPDATE ${sessionTable(store)} SET revert = ? WHERE id = ?`, FILLER, child)
    sql(
      store,
      `UPDATE ${kind === 'v1' ? 'message' : 'session_message'} SET data = ? WHERE session_id = ?`,
      FILLER.slice(0, 300_000),
      child,
    )
    expect(await megabytes(store)).toEqual({ diffs: 1, conversation: 1 })
    const { sessions, projects } = await diskReport({ store })
    expect(sessions[0]!.label).toBe('Delegate a survey')
    expect(projects[0]!.bytes).toBeGreaterThan(sessions[0]!.bytes)

    orphan(store, 'Survey the repo')
    expect(await megabytes(store)).toEqual({ leftovers: 1, freePages: 1 })
    await reclaim({ store })
    expect(Object.keys(await megabytes(store))).toEqual(['backups'])
  },
)

test("the command lists OpenCode's folders too, each with what can be done about it", () => {
  const store = copyFixture('v2')
  mkdirSync(join(store, '../snapshot/project/objects'), { recursive: true })
  writeFileSync(join(store, '../snapshot/project/objects/pack'), FILLER)
  addFreePages(store)
  const { stdout } = cli('disk')
  expect(stdout).toMatch(/Free pages +2\.0 MB +Yes: reclaim/)
  expect(stdout).toMatch(/file snapshots +1\.0 MB +In part: reclaim/)
})
