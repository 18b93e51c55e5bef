import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { databaseReport } from '../../src/reports/database/database.ts'
import { sessionDocument } from '../../src/reports/session/document.ts'
import { sessionStats } from '../../src/reports/session/stats.ts'
import { cli, cliJson } from '../support/cli.ts'
import { generations, startHost } from '../support/host.ts'
import { copyFixture, idOf, KINDS, sql } from '../support/stores.ts'

const STEP = 0.00426
const statsOf = (store, title) => sessionStats({ store, id: idOf(store, title) })

describe.each(KINDS)('%s', (kind) => {
  test('counts tools, changes and todos, and groups files under their full directory', async () => {
    const stats = await statsOf(copyFixture(kind), 'Fix the greeting typo')
    expect(stats.tools.find(({ name }) => name === 'read')).toMatchObject({ failures: 1 })
    expect(stats.diff).toEqual({ files: 3, additions: 6, deletions: 2 })
    expect(stats.todos).toEqual([
      { content: 'Fix typo', status: 'completed' },
      { content: 'Write notes', status: 'completed' },
    ])
    expect(stats.providers.map(({ key }) => key)).toEqual(['mock'])
    expect(sessionDocument(stats).sections.at(-1)!.blocks).toMatchObject([
      {
        groups: [
          { heading: '/tmp/demo/alpha', items: [{ label: 'NOTES.md', value: '2 changes' }] },
          {
            heading: '/tmp/demo/alpha/src',
            items: expect.arrayContaining([{ label: 'greet.js', value: '1 read, 1 change' }]),
          },
        ],
      },
    ])
  })

  test('gives cost with and without sub-agents, and a fork only its own', async () => {
    const store = copyFixture(kind)
    const parent = await statsOf(store, 'Delegate a survey')
    expect([parent.subagents, parent.own.tokens.input, parent.withSubagents.tokens.input]).toEqual([1, 2000, 4000])
    expect(parent.withSubagents.cost).toBeCloseTo(4 * STEP, 9)
    const fork = await statsOf(store, 'Plain chat (fork')
    expect(fork.own.cost).toBeCloseTo(STEP, 9)
    expect([fork.own.tokens.input, fork.activity.copied]).toEqual([1000, 4])
  })

  test('knows of compaction and of a staged revert', async () => {
    const store = copyFixture(kind)
    const compacted = await statsOf(store, 'Cache design')
    expect(compacted.compacted).toBeGreaterThan(compacted.created)
    expect(compacted.own.cost).toBeCloseTo(4 * STEP, 9)
    if (kind !== 'migrated') expect((await statsOf(store, 'Reverted idea')).activity.reverted).toBe(3)
  })

  test('an id alone prints the last ten messages, and --all every one, oldest first', () => {
    const store = copyFixture(kind)
    const id = idOf(store, 'Fix the greeting typo')
    // That session has exactly ten on v1.
    if (kind === 'v1')
      sql(store, 'UPDATE message SET session_id = ? WHERE session_id = ?', id, idOf(store, 'Old spike'))
    const { session, messages } = cliJson(id, '--all')
    expect(messages.length).toBe(session.messages)
    expect(messages.length).toBeGreaterThan(10)
    expect(messages[0].role).toBe('user')
    const { stdout } = cli(id)
    expect(stdout.match(/^ {2}msg_\S+/gm)!.map((line) => line.trim())).toEqual(messages.slice(-10).map((one) => one.id))
    expect(stdout).toMatch(/--all prints every one.*completed +Fix typo/s)
  })
})

test('a gap over five minutes counts as five', async () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  const start = Date.parse('2027-02-01T10:00:00Z')
  const messages = sql(store, `SELECT id FROM session_message WHERE session_id = ? AND type != 'idle' ORDER BY seq`, id)
  for (const [index, minutes] of [0, 2, 62, 63].entries()) {
    const update = `UPDATE session_message SET data = json_set(data, '$.time', json_object('created', ?)) WHERE id = ?`
    sql(store, update, start + minutes * 60_000, messages[index]!.id)
  }
  expect(await sessionStats({ store, id })).toMatchObject({ spanMs: 63 * 60_000, activeMs: 8 * 60_000 })
})

test.each([
  ['v2', 'session_message'],
  ['v1', 'part'],
] as const)('on %s a broken row is named and the rest is counted', async (kind, table) => {
  const store = copyFixture(kind)
  const id = idOf(store, 'Plain chat')
  const [row] = sql(store, `SELECT id FROM ${table} WHERE session_id = ? ORDER BY rowid`, id)
  sql(store, `UPDATE ${table} SET data = ? WHERE id = ?`, `{"text":"${'x'.repeat(5000)}`, row!.id)
  expect(await sessionStats({ store, id })).toMatchObject({
    messages: 4,
    problems: [expect.stringContaining(String(row!.id))],
  })
  expect(cli('stats').stdout).toContain(row!.id)
})

test('secrets are masked unless --raw, and stored text cannot drive the terminal', () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  const key = `ghp_${'a1B2'.repeat(9)}`
  sql(store, `UPDATE session_message SET data = json_set(data, '$.text', ?) WHERE type = 'user'`, `\x1b[2J use ${key}`)
  for (const flags of [[], ['--json']]) expect(cli(id, ...flags).stdout).not.toContain(key)
  const raw = cli(id, '--raw').stdout
  expect(raw).toContain(key)
  expect(raw).not.toContain('\x1b')
})

test('an id must be exact', () => {
  const id = idOf(copyFixture('v2'), 'Plain chat')
  expect(cli('stats', id.slice(0, -1))).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringContaining('No session'),
  })
})

test.each(generations)(
  '%s: files changed by a session in a subfolder of its repository get their true paths',
  async (generation) => {
    await using host = await startHost({ generation })
    const directory = join(host.directory, 'app')
    mkdirSync(directory)
    const id = await host.createSession({ title: 'Below the root', directory })
    const input = { command: 'echo hello > made.txt', description: 'Make a file' }
    host.model.queue({ toolCalls: [{ name: generation === 'v2' ? 'shell' : 'bash', input }] }, 'Done')
    await host.prompt(id, 'Make a file')
    const expected = [{ path: join(directory, 'made.txt'), reads: 0, changes: 1 }]
    expect((await sessionStats({ store: host.store, id })).files).toEqual(expected)
    expect((await databaseReport({ store: host.store })).files).toEqual(expected)
  },
)
