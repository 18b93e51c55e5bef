// Stores of earlier OpenCode releases lack columns and counters that later ones keep.
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { startHost } from '../support/host.ts'
import { copyFixture, dumpTables, idOf, RELEASES, sessionTable, sql } from '../support/stores.ts'
import { readJson } from '../transcript/helpers.ts'
import { pricedFixture } from './priced.ts'

const found = (word) => cliJson('-s', word).groups.map(({ session }) => session.id)

describe.each(RELEASES)('a store of OpenCode %s', (release) => {
  test('has the same cost and tokens in every command', () => {
    const { alpha, beta } = pricedFixture(release)
    const forks = release.startsWith('1.') ? [0] : []
    const sessions = cliJson('--sort', 'cost')
    expect(sessions.map(({ cost }) => cost)).toEqual([3, 2, ...forks])
    expect(sessions.slice(0, 2).map(({ id }) => id)).toEqual([alpha, beta])
    expect(cliJson(alpha).session.own).toMatchObject({ cost: 3, tokens: { input: 20, output: 10 } })
    expect(cli('transcript', alpha, '--out', '-').stdout).toContain('- **Cost:** $3.00')
    expect(cliJson('-s', 'Beta').groups[0].session.cost).toBe(2)
    expect(cli('usage').stdout).toMatch(/Total +3 +\$5\.00 +30 +15/)
    for (const format of [[], ['--format', 'v2']]) {
      const { info } = readJson(cliJson('export', alpha, ...format).open)
      expect(info).toMatchObject({ cost: 3, tokens: { input: 20, output: 10, cache: { read: 0, write: 0 } } })
    }
  })

  test('has that cost in the plans of clean and move, and when it is stranded', () => {
    const { store, alpha } = pricedFixture(release)
    const costIn = (sessions) => sessions.find(({ id }) => id === alpha).cost
    expect(costIn(cliJson('clean', '--older-than', '2099-01-01', '--archive', '--dry-run').sessions)).toBe(3)
    expect(cliJson('move', alpha, '--to', home(), '--dry-run')[0].session.cost).toBe(3)
    const inUse = copyFixture('v2', join(dirname(store), 'opencode-dev.db'))
    expect(costIn(cliJson('stranded', '--db', inUse))).toBe(3)
  })

  test("adds a sub-agent's cost to its parent's", () => {
    const { store, alpha, beta } = pricedFixture(release)
    sql(store, `UPDATE ${sessionTable(store)} SET parent_id = ? WHERE id = ?`, alpha, beta)
    expect(cliJson(alpha).session.withSubagents).toMatchObject({ cost: 5, tokens: { input: 30 } })
    expect(cli('transcript', alpha, '--out', '-').stdout).toContain('$3.00 ($5.00 with 1 sub-agent)')
  })

  test('has no table that doctor takes for a newer one, and is whole after changes are undone', () => {
    const store = copyFixture(release)
    const [alpha, before] = [idOf(store, 'Alpha walrus'), dumpTables(store)]
    expect(cli('doctor').stdout).toMatch(/New to us +none/)
    for (const change of [['archive'], ['rename', 'Other'], ['delete', '--yes']]) {
      cliJson(change[0], alpha, ...change.slice(1))
      expect(dumpTables(store)).not.toEqual(before)
      cliJson('undo')
    }
    const tables = ['message', 'part', 'session_message']
    const after = dumpTables(store)
    expect(tables.map((table) => after[table])).toEqual(tables.map((table) => before[table]))
    expect(cliJson().find(({ id }) => id === alpha)).toMatchObject({ title: 'Alpha walrus', archived: null })
  })
})

describe.each(['1.2.27', '1.14.48', '1.15.13'])('with no counter of writes, on %s', (release) => {
  test('a changed part is searched and reported again', () => {
    const store = copyFixture(release)
    const alpha = idOf(store, 'Alpha walrus')
    // A session that is recovered from a later release brings a counter, which this one never raises.
    if (release === '1.15.13') sql(store, 'INSERT INTO event_sequence (aggregate_id, seq) SELECT id, 7 FROM session')
    cliJson('index')
    expect(found('narwhal')).toEqual([])
    expect(cli('stats').stdout).not.toContain('narwhal-kind')

    const change = `UPDATE part SET data = replace(data, ?, ?), time_updated = time_updated + 1 WHERE session_id = ?`
    sql(store, change, 'second turn', 'narwhal now', alpha)
    sql(store, change, 'step-start', 'narwhal-kind', alpha)
    expect(found('narwhal now')).toEqual([alpha])
    expect(cli('stats').stdout).toContain('narwhal-kind')
  })

  test('a finished todo is counted', () => {
    const store = copyFixture(release)
    const beta = idOf(store, 'Beta')
    const todos = () => cliJson().find(({ id }) => id === beta).todos
    sql(store, `INSERT INTO todo VALUES (?, 'Write it', 'pending', 'high', 0, 1, 1)`, beta)
    expect(todos()).toEqual({ done: 0, total: 1 })
    sql(store, `UPDATE todo SET status = 'completed'`)
    expect(todos()).toEqual({ done: 1, total: 1 })
  })
})

test('in OpenCode 1.14.48, a turn has its tokens and an edited part is found', async () => {
  await using host = await startHost({ generation: 'v1', release: '1.14.48', env: { HOME: home() } })
  process.env.OPENCODE_DB = host.store
  const id = await host.createSession()
  await host.prompt(id, 'About walruses')
  cliJson('index')
  const [{ raw }] = await host.messages(id)
  const [part] = raw.parts
  await host.api('PATCH', `/session/${id}/message/${raw.info.id}/part/${part.id}`, { ...part, text: 'About narwhals' })
  expect(found('narwhals')).toEqual([id])
  expect(readJson(cliJson('export', id).open).info.tokens).toMatchObject({ input: 1000, output: 80 })
})
