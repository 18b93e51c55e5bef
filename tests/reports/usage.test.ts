import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { readProjects, scopeOf } from '../../src/opencode/projects/projects.ts'
import { withStore } from '../../src/opencode/store.ts'
import { databaseReport } from '../../src/reports/database/database.ts'
import { GROUPINGS, usageReport } from '../../src/reports/usage/usage.ts'
import { cli, cliJson } from '../support/cli.ts'
import { copyFixture, FIXTURES, idOf, KINDS, sessionRow, sql } from '../support/stores.ts'

const STEP = 0.00426

afterEach(() => vi.unstubAllEnvs())

/** Moves the two replies of "Plain chat" to these times. */
function redate(store, ...times) {
  const query = `SELECT id FROM session_message WHERE session_id = ? AND type = 'assistant' ORDER BY seq`
  for (const [index, { id }] of sql(store, query, idOf(store, 'Plain chat')).entries()) {
    const update = `UPDATE session_message SET time_created = ?, data = json_set(data, '$.time.created', ?) WHERE id = ?`
    sql(store, update, Date.parse(times[index]), Date.parse(times[index]), id)
  }
}

test("without compaction, v2's figures are the host's own", async () => {
  const host = JSON.parse(readFileSync(join(FIXTURES, 'stats-v2.json'), 'utf8'))
  const { spend, tools, usage } = await databaseReport({ store: copyFixture('v2') })
  const { cache, ...tokens } = host.tokens
  expect(spend.conversation).toEqual({
    steps: host.steps,
    cost: expect.closeTo(host.cost, 9),
    estimatedCost: 0,
    unpricedTokens: 0,
    tokens: { ...tokens, cacheRead: cache.read, cacheWrite: cache.write },
  })
  expect(spend.compaction).toMatchObject({ steps: 1, cost: STEP })
  expect(spend.total.cost).toBeCloseTo(host.cost + STEP, 9)
  expect(usage.model.map(({ steps }) => steps)).toEqual(host.models.map(({ steps }) => steps))
  expect(Object.fromEntries(tools.map(({ name, calls, failures }) => [name, [calls, failures]]))).toEqual(
    Object.fromEntries(host.tools.usage.map(({ name, calls, failed }) => [name, [calls, failed]])),
  )
})

test("a v1 fork's copies are counted once, even when nothing in its title marks it", async () => {
  const store = copyFixture('v1')
  sql(store, `UPDATE session SET title = 'Renamed' WHERE title LIKE '%fork%'`)
  const [{ cost }] = sql(store, 'SELECT total(cost) AS cost FROM session')
  const { total, compaction } = await usageReport({ store })
  expect(total.cost).toBeCloseTo(cost - 2 * STEP, 9)
  expect(compaction.cost).toBe(STEP)
})

describe.each(KINDS)('%s', (kind) => {
  test.each(GROUPINGS)('the rows by %s add up to the conversation line', async (by) => {
    const { rows, conversation } = await usageReport({ store: copyFixture(kind), by })
    expect(conversation.cost).toBeGreaterThan(0.05)
    expect(rows.reduce((sum, { cost }) => sum + cost, 0)).toBeCloseTo(conversation.cost, 9)
    expect(rows.reduce((sum, { steps }) => sum + steps, 0)).toBe(conversation.steps)
  })

  test('a scope keeps to one project', async () => {
    const store = copyFixture(kind)
    const { project_id, directory } = sessionRow(store, idOf(store, 'Plain chat'))
    const scope = scopeOf(await withStore(store, readProjects), { projectId: project_id, directory })
    const all = await usageReport({ store, by: 'project' })
    expect(all.rows.length).toBe(2)
    expect((await usageReport({ store, by: 'project', scope })).rows).toEqual(
      all.rows.filter(({ key }) => key === directory),
    )
  })
})

test('spend is dated by message in local time, whichever zone filled the cache', () => {
  const store = copyFixture('v2')
  redate(store, '2027-02-28T18:14:00Z', '2027-02-28T18:16:00Z')
  const later = (by) => cliJson('usage', '--by', by, '--since', '2027-02-01').rows.map(({ key, steps }) => [key, steps])
  vi.stubEnv('TZ', 'UTC')
  expect(later('day')).toEqual([['2027-02-28', 2]])
  vi.stubEnv('TZ', 'Asia/Kathmandu')
  expect(later('day')).toEqual([
    ['2027-02-28', 1],
    ['2027-03-01', 1],
  ])
  expect(later('week')).toEqual([
    ['2027-02-22', 1],
    ['2027-03-01', 1],
  ])
  expect(later('month')).toEqual([
    ['2027-02', 1],
    ['2027-03', 1],
  ])
})

test('`since` is exact to the message', async () => {
  const store = copyFixture('v2')
  redate(store, '2027-03-01T10:01:00Z', '2027-03-01T10:03:00Z')
  const steps = async (time) => (await usageReport({ store, since: Date.parse(`2027-03-01T${time}Z`) })).total.steps
  expect([await steps('10:00'), await steps('10:01'), await steps('10:02'), await steps('10:04')]).toEqual([2, 2, 1, 0])
})

test('the command shows compaction as a line of its own, and refuses what it cannot read', () => {
  copyFixture('v2')
  expect(cli('usage', '--by', 'model').stdout).toMatch(/mock\/demo +23 .*Compaction +1 +\$0\.0043.*Total +27/s)
  expect(cli('usage', '--since', '2099-01-01').stdout).toContain('Nothing was spent.')
  expect(cli('usage', '--since', 'soon').status).toBe(2)
  expect(cli('usage', '--by', 'year').status).toBe(2)
})
