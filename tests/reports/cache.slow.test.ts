import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { cachePath, forgetSessions } from '../../src/cache/cache.ts'
import { readCache } from '../../src/cache/catch-up.ts'
import { FACTS } from '../../src/cache/facts.ts'
import { selectSpend } from '../../src/cache/spend.ts'
import { groupSpend } from '../../src/model/spend.ts'
import { withStore } from '../../src/opencode/store.ts'
import { databaseReport } from '../../src/reports/database/database.ts'
import { usageReport } from '../../src/reports/usage/usage.ts'
import { cacheDir } from '../../src/support/paths.ts'
import { removeDatabase } from '../../src/support/private-files.ts'
import { generateStore } from '../bench/generate.ts'
import { CLI, cliJson } from '../support/cli.ts'
import { home, REPO } from '../support/home.ts'
import { generations, run, runBun, startHost } from '../support/host.ts'
import { copyFixture, idOf, sql } from '../support/stores.ts'

import { figures, steady } from './figures.ts'

async function expectCurrent(store) {
  const cached = await figures(store)
  removeDatabase(cachePath(store, FACTS))
  expect(cached).toEqual(await figures(store))
  return cached
}

describe.each(generations)('%s', (generation) => {
  test('follows a running OpenCode', async () => {
    await using host = await startHost({ generation })
    const id = await host.createSession({ title: 'Live' })
    for (const steps of [1, 2]) {
      await host.prompt(id, 'Hello')
      const report = await expectCurrent(host.store)
      expect(report.spend.total.steps).toBe(steps)
      expect((await databaseReport({ store: host.store })).processes).toHaveLength(1)
    }
  })

  test('several processes, each with several threads, build one right cache, under Node and Bun', async () => {
    mkdirSync(join(home(), 'big'))
    const store = join(home(), 'big/store.db')
    generateStore(
      store,
      generation,
      { sessions: 300, subagentShare: 0.5, projects: 3, messages: 30, toolOutputBytes: 50 },
      1,
    )
    const script = join(home(), 'report.ts')
    writeFileSync(
      script,
      `import { databaseReport } from '${REPO}/src/reports/database/database.ts'
       console.log(JSON.stringify(await databaseReport({ store: '${store}' })))`,
    )
    const viaCli = () => run(process.execPath, [CLI, 'stats', '--json', '--raw', '--db', store])
    const runs = await Promise.all([viaCli(), viaCli(), runBun([script])])
    const expected = await expectCurrent(store)
    expect(expected.messages).toBeGreaterThan(8000)
    for (const { stdout, stderr } of runs) expect(steady(JSON.parse(stdout || stderr))).toEqual(expected)
  })
})

test('takes out what changed sessions and deleted ones had added', async () => {
  const store = copyFixture('v2')
  const before = await figures(store)
  sql(store, 'DELETE FROM session_v2 WHERE id = ?', idOf(store, 'Reverted idea'))
  sql(store, `DELETE FROM session_message WHERE data LIKE '%"name":"patch"%'`)
  const after = await expectCurrent(store)
  expect(after.fileCount).toBe(before.fileCount - 2)
  expect(after.tools.map(({ name }) => name)).not.toContain('patch')
})

test('reads only a session that keeps changing', async () => {
  const store = copyFixture('v2')
  await usageReport({ store })
  const totals: number[] = []
  for (let write = 0; write < 2; write++) {
    sql(store, 'UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ?', idOf(store, 'Plain chat'))
    await usageReport({ store }, { progress: (_label, _done, total) => void totals.push(total), emit() {} })
  }
  expect(new Set(totals)).toEqual(new Set([1]))
})

test('a session whose id is not valid text is counted like any other', async () => {
  const store = copyFixture('v2')
  const { sessions } = await figures(store)
  removeDatabase(cachePath(store, FACTS))
  sql(store, `UPDATE session_v2 SET id = id || CAST(x'ff' AS TEXT) WHERE id = ?`, idOf(store, 'Cache'))
  expect((await expectCurrent(store)).sessions).toEqual(sessions)
})

test('a session that is deleted while it is being read is left out, and its neighbours are not', async () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Cache')
  const progress = () => void sql(store, 'DELETE FROM session_v2 WHERE id = ?', id)
  const report = await databaseReport({ store }, { progress, emit() {} })
  expect(readFileSync(cachePath(store, FACTS), 'latin1')).not.toContain(id)
  expect(steady(report).sessions).toEqual((await expectCurrent(store)).sessions)
})

test('days follow the time zone', () => {
  copyFixture('v2')
  const firstDay = (zone) => {
    process.env.TZ = zone
    return cliJson('usage').rows[0].key
  }
  expect(['UTC', 'Asia/Tokyo', 'UTC'].map(firstDay)).toEqual(['2027-01-01', '2027-01-02', '2027-01-01'])
  delete process.env.TZ
})

test('an absurd figure leaves the totals right once its session is gone', async () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  await figures(store)
  const inflate = `UPDATE session_message SET data = json_set(data, '$.cost', 1e305, '$.tokens.input', 1e200)`
  sql(store, `${inflate} WHERE session_id = ? AND type = 'assistant'`, id)
  sql(store, 'UPDATE event_sequence SET seq = seq + 1 WHERE aggregate_id = ?', id)
  expect((await figures(store)).spend.total.tokens.input).toBeGreaterThan(1e199)
  sql(store, 'DELETE FROM session_v2 WHERE id = ?', id)
  expect((await expectCurrent(store)).spend.total.cost).toBeGreaterThan(0)
})

test.each([
  ['overwritten', (path) => writeFileSync(path, 'not a database, and long enough to be taken for none')],
  ['cut short', (path) => writeFileSync(path, readFileSync(path).subarray(0, 9000))],
  ['without a table', (path) => sql(path, 'DROP TABLE spend')],
  ['of another version', (path) => sql(path, 'PRAGMA user_version = 99')],
])('is rebuilt, private, when %s', async (_, damage) => {
  const store = copyFixture('v2')
  const expected = await figures(store)
  damage(cachePath(store, FACTS))
  expect(await figures(store)).toEqual(expected)
  expect(sql(cachePath(store, FACTS), 'SELECT id FROM cached_session')).toHaveLength(13)
  expect(statSync(cachePath(store, FACTS)).mode & 0o777).toBe(0o600)
})

test('a report does without a cache that cannot be written', async () => {
  const store = copyFixture('v2')
  writeFileSync(process.env.XDG_CACHE_HOME!, 'a file where the folder should be')
  expect((await usageReport({ store })).total.steps).toBe(27)
})

test('forgetting a session leaves none of its text in the file', async () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Reverted idea')
  await usageReport({ store })
  const bytes = () => readFileSync(cachePath(store, FACTS), 'latin1')
  expect(bytes()).toContain('idea.js')
  forgetSessions([FACTS], store, [id])
  for (const trace of ['idea.js', id]) expect(bytes()).not.toContain(trace)
  expect((await expectCurrent(store)).sessions.topLevel).toBeGreaterThan(10)
})

test('erasing removes caches of older formats, in the folder of any store, and nothing else', async () => {
  const store = copyFixture('v2')
  const folder = cacheDir(join(home(), 'copy.db'))
  mkdirSync(join(folder, 'last-reports'), { recursive: true })
  for (const name of ['last-reports/usage.json', 'todo-counts.json', 'notes.txt', 'reports.db', 'search.db'])
    writeFileSync(join(folder, name), '')
  for (const name of ['reports.db', 'search.db']) sql(join(folder, name), 'PRAGMA user_version = 3')
  cliJson('delete', idOf(store, 'Plain chat'), '--permanent', '--yes')
  expect(readdirSync(folder)).toEqual(['notes.txt'])
})

test('spend in a range of time is that of exactly its messages', async () => {
  const store = copyFixture('v2')
  const replies = sql(
    store,
    `SELECT m.time_created AS time, session_id AS id FROM session_message m JOIN session_v2 s ON s.id = session_id
     WHERE type = 'assistant' AND m.time_created >= s.time_created ORDER BY time`,
  )
  const [since, until] = [replies[3].time, replies.at(-4).time]
  const rows = await withStore(store, (opened) =>
    readCache(opened, FACTS, {}, (db) => selectSpend(opened, db, { since, until })('session')),
  )
  const expected = Map.groupBy(
    replies.filter(({ time }) => time >= since && time < until),
    ({ id }) => id,
  )
  const replied = groupSpend(
    rows.filter(({ compaction }) => !compaction),
    ({ key }) => key,
  )
  expect(new Map(replied.map(({ key, steps }) => [key, steps]))).toEqual(
    new Map([...expected].map(([id, all]) => [id, all.length])),
  )
})
