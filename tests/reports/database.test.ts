import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { databaseReport } from '../../src/reports/database/database.ts'
import { databaseDocument } from '../../src/reports/database/document.ts'
import { renderText } from '../../src/reports/document/text.ts'
import { cli } from '../support/cli.ts'
import { copyFixture, idOf, KINDS, sql } from '../support/stores.ts'

test.each(KINDS)('%s: ranks sessions with their sub-agents, and leaves the store as it was', async (kind) => {
  const store = copyFixture(kind)
  const before = readFileSync(store)
  const report = await databaseReport({ store })
  expect(report).toMatchObject({ fileBytes: before.length, processes: [], sessions: { archived: 1, subagents: 1 } })
  expect(report.largest[0]!.id).toBe(idOf(store, 'Fix the greeting typo'))
  expect(report.costliest.find(({ label }) => label === 'Delegate a survey')!.cost).toBeCloseTo(0.01704, 9)
  expect(report.files[0]).toEqual({ path: '/tmp/demo/alpha/NOTES.md', reads: 0, changes: 2 })
  expect(readFileSync(store).equals(before)).toBe(true)
})

test('charts idle days too, and its text holds the sections that start folded', async () => {
  const store = copyFixture('v2')
  sql(
    store,
    `UPDATE session_message SET data = json_set(data, '$.time.created', time_created + 3 * 86400000) WHERE seq = 5`,
  )
  const shown = databaseDocument(await databaseReport({ store }))
  const [cost] = shown.sections.find(({ title }) => title === 'Usage')!.blocks
  expect(cost!.type === 'chart' && cost.points.map(({ value }) => value > 0)).toEqual([true, false, false, true])
  sql(store, `UPDATE session_message SET type = 'kind-' || rowid`)
  sql(store, 'UPDATE event_sequence SET seq = seq + 1')
  const varied = databaseDocument(await databaseReport({ store }))
  expect(varied.sections.find(({ title }) => title === 'Kinds')!.folded).toBe(true)
  expect(renderText(varied)).toContain('kind-40')
})

test('an empty store, and one whose parents form a circle, both have a report', async () => {
  const store = copyFixture('v2')
  sql(
    store,
    'UPDATE session_v2 SET parent_id = ? WHERE id = ?',
    idOf(store, 'Survey the repo'),
    idOf(store, 'Delegate'),
  )
  expect((await databaseReport({ store })).sessions).toMatchObject({ topLevel: 12, subagents: 1 })
  sql(store, 'DELETE FROM session_v2')
  const { status, stdout } = cli('stats')
  expect(status).toBe(0)
  expect(stdout).toMatch(/Sessions +0/)
  expect(stdout).not.toMatch(/NaN|Infinity|undefined/)
})
