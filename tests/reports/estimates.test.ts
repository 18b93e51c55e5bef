import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { findPrice } from '../../src/model/prices.ts'
import { databaseReport } from '../../src/reports/database/database.ts'
import { databaseDocument } from '../../src/reports/database/document.ts'
import { renderText } from '../../src/reports/document/text.ts'
import { sessionDocument } from '../../src/reports/session/document.ts'
import { sessionStats } from '../../src/reports/session/stats.ts'
import { activityReport } from '../../src/reports/usage/activity.ts'
import { usageDocument } from '../../src/reports/usage/document.ts'
import { usageReport } from '../../src/reports/usage/usage.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, sessionRow, sql } from '../support/stores.ts'

/** Every step of the fixtures has 1,000 tokens in, 80 out and 200 from the cache. */
const [PAID, ESTIMATED, TOKENS] = [0.00426, (1000 * 10 + 80 * 50 + 200 * 1) / 1e6, 1280]

/** The first reply of "Plain chat" is recorded as a subscription would, in the same quarter of an hour as a paid one. */
function withSubscription() {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  const first = `SELECT id FROM session_message WHERE session_id = ? AND type = 'assistant' ORDER BY seq LIMIT 1`
  sql(store, `UPDATE session_message SET data = json_set(data, '$.cost', 0) WHERE id = (${first})`, id)
  return { store, id }
}

function writeV1Catalogue(cost = { input: 10, output: 50, cache_read: 1 }) {
  const folder = join(process.env.XDG_CACHE_HOME!, 'opencode')
  mkdirSync(folder, { recursive: true })
  writeFileSync(join(folder, 'models.json'), JSON.stringify({ mock: { models: { demo: { cost } } } }))
}

function writeV2Catalogue(store) {
  const cost = {
    text: { input: { price: 10, cache: { read: 1, write: { '5m': 12.5, '1h': 20 } } }, output: { price: 50 } },
  }
  const value = JSON.stringify({ updatedAt: 1, body: JSON.stringify({ mock: { models: { demo: { cost } } } }) })
  sql(store, `INSERT INTO kv (key, value, time_created, time_updated) VALUES ('models-dev:v2:catalog', ?, 1, 1)`, value)
}

test.each([
  ["v1's", () => writeV1Catalogue()],
  ["v2's", writeV2Catalogue],
])('free steps are estimated from %s catalogue, apart from what was spent', async (_, writeCatalogue) => {
  const { store, id } = withSubscription()
  const unpriced = await usageReport({ store, by: 'session' })
  expect(unpriced.total).toMatchObject({ estimatedCost: 0, unpricedTokens: TOKENS })
  expect(renderText(usageDocument(unpriced))).toContain('no list price on this machine for mock/demo')

  writeCatalogue(store)
  const report = await usageReport({ store, by: 'session' })
  expect(report.total).toMatchObject({ cost: unpriced.total.cost, estimatedCost: ESTIMATED, unpricedTokens: 0 })
  expect(report.rows.find(({ key }) => key === id)).toMatchObject({
    label: 'Plain chat',
    cost: PAID,
    estimatedCost: ESTIMATED,
  })
  expect(renderText(usageDocument(report))).toMatch(/Cost +Estimate[\s\S]*~\$0\.0142[\s\S]*not part of the cost/)
  expect(await usageReport({ store, by: 'session' })).toEqual(report)
})

test('the reports on a session and on the store give the estimate too, with that of sub-agents', async () => {
  const { store, id } = withSubscription()
  writeV1Catalogue()
  const stats = await sessionStats({ store, id })
  const database = await databaseReport({ store })
  for (const row of [stats.own, stats.models[0], stats.providers[0], database.spend.total, database.providers[0]])
    expect(row).toMatchObject({ estimatedCost: ESTIMATED })
  for (const document of [sessionDocument(stats), databaseDocument(database)])
    expect(renderText(document)).toMatch(/Cost +Estimate[\s\S]*~\$0\.0142[\s\S]*not part of the cost/)

  const parent = idOf(store, 'Delegate')
  const [{ id: child }] = sql(store, 'SELECT id FROM session_v2 WHERE parent_id = ?', parent)
  sql(store, 'UPDATE session_v2 SET cost = 0 WHERE id = ?', child)
  const free = `UPDATE session_message SET data = json_set(data, '$.cost', 0) WHERE session_id = ? AND type = 'assistant'`
  const steps = sql(store, `${free} RETURNING id`, child).length
  const { own, withSubagents } = await sessionStats({ store, id: parent })
  expect([own.estimatedCost, withSubagents.cost]).toEqual([0, own.cost])
  expect(steps).toBeGreaterThan(0)
  expect(withSubagents.estimatedCost).toBeCloseTo(steps * ESTIMATED, 9)
})

test('a new catalogue replaces the prices that were kept', async () => {
  const { store } = withSubscription()
  writeV1Catalogue()
  await usageReport({ store })
  writeV1Catalogue({ input: 1000, output: 0, cache_read: 0 })
  expect((await usageReport({ store })).total.estimatedCost).toBe(1)
})

test("a store from elsewhere is priced from the usual store's catalogue", async () => {
  writeV2Catalogue(copyFixture('v2'))
  const store = copyFixture('1.18.33', join(home(), 'other.db'))
  expect((await usageReport({ store })).listPrices).toEqual({
    'mock/demo': { input: 10, output: 50, cacheRead: 1, cacheWrite: 12.5, listedAs: 'mock/demo' },
  })
})

test('a model that its plan lists as free gets the price that most providers ask', () => {
  const at = (input) => ({ input, output: 5 * input, cacheRead: input / 10, cacheWrite: 0 })
  const prices = { 'dear/big-4-5': at(9), 'maker/big-4-5': at(3), 'router/maker/Big-4.5': at(3), 'maker/big-4': at(1) }
  expect(findPrice(prices, 'plan/big-4.5')).toEqual({ ...at(3), listedAs: 'maker/big-4-5' })
  expect(findPrice(prices, 'dear/big-4-5')).toMatchObject(at(9))
  expect(findPrice(prices, 'plan/big')).toBeNull()
})

test('with no cost and no price, sessions are in the order of their tokens', async () => {
  const store = copyFixture('v2')
  sql(store, `UPDATE session_message SET data = json_replace(data, '$.cost', 0)`)
  const tokens = (await usageReport({ store, by: 'session' })).rows.map((row) => row.unpricedTokens)
  expect(new Set(tokens).size).toBeGreaterThan(2)
  expect(tokens).toEqual(tokens.toSorted((a, b) => b - a))
})

test('a time splits usage in two, and a project is found from its folder', async () => {
  const { store, id } = withSubscription()
  const { time_created: middle, directory } = sessionRow(store, idOf(store, 'Delegate'))
  const steps = async (filter) => (await usageReport({ store, ...filter })).total.steps
  const [all, before, after] = [await steps({}), await steps({ until: middle }), await steps({ since: middle })]
  expect([before > 0, after > 0, before + after]).toEqual([true, true, all])
  expect(() => usageReport({ store, since: middle, until: middle })).toThrow('No time lies between')

  sql(store, `UPDATE session_v2 SET directory = ?, project_id = 'global' WHERE id = ?`, home(), id)
  expect(await steps({ scope: home() })).toBe(2)
  expect(await steps({ scope: directory })).toBeLessThanOrEqual(all - 2)
})

test('every view of the activity adds up to its total, and names its sessions', async () => {
  const { store } = withSubscription()
  writeV1Catalogue()
  const activity = await activityReport({ store, since: 0, until: Infinity })
  expect(activity.total).toEqual((await usageReport({ store })).total)
  const sessions = activity.projects.flatMap((project) => project.sessions)
  for (const parts of [activity.days, activity.projects, activity.models, sessions]) {
    expect(parts.reduce((sum, { cost }) => sum + cost, 0)).toBeCloseTo(activity.total.cost, 9)
    expect(new Set(parts.flatMap(({ sessionIds }) => sessionIds))).toEqual(new Set(activity.sessionIds))
  }
  expect(activity.sessionIds.map((id) => sessionRow(store, id).parent_id).filter(Boolean)).toEqual([])
  expect(sessions.find(({ label }) => label.startsWith('Fix the greeting')).files).toBeGreaterThan(0)
  expect(await activityReport({ store, since: 0, until: 1 })).toMatchObject({ sessionIds: [], files: 0 })
})
