import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { deleteSessions } from '../../src/changes/delete.ts'
import { buildIndex } from '../../src/search/index/build.ts'
import { indexPath } from '../../src/search/index/schema.ts'
import { snippetText } from '../../src/search/query/snippet.ts'
import { search } from '../../src/search/search.ts'
import { Cancelled } from '../../src/support/errors.ts'
import { generateStore } from '../bench/generate.ts'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { makeRepository } from '../support/host.ts'
import { copyFixture, idOf, KINDS, sql } from '../support/stores.ts'
import { hostWriter } from './writing.ts'

const hitsOf = async (store, query, request = {}) =>
  (await search({ store, query, ...request })).groups.flatMap(({ hits }) => hits)
const shown = async (store, query, request = {}) =>
  (await hitsOf(store, query, request)).map(({ snippet }) => snippetText(snippet, (match) => `<${match}>`))
const titles = async (store, query, request = {}) =>
  (await search({ store, query, ...request })).groups.map(({ session }) => session.label)

describe.each(KINDS)('in a %s store', (kind) => {
  test('finds titles, prompts, reasoning, summaries, tool input and errors, each with its part id', async () => {
    const store = copyFixture(kind)
    const partId = kind === 'v1' ? /^prt_/ : /^msg_\w+#\d$/
    for (const query of [
      '"what is a write-ahead"',
      'think isolation',
      'Objective',
      'src/greet.js',
      'typed by the user',
    ]) {
      expect((await hitsOf(store, query))[0]?.partId, query).toMatch(partId)
    }
    expect(await hitsOf(store, 'مرحبا')).toMatchObject([{ source: 'title' }])
    expect(await hitsOf(store, '"not found"')).toMatchObject([{ source: 'tool input', tool: 'read' }])
    expect(await hitsOf(store, 'iVBORw0KGgo', { toolOutput: true })).toEqual([])
  })

  test('files a hit in a sub-agent under its parent, and marks reverted ones', async () => {
    const store = copyFixture(kind)
    const [group] = (await search({ store, query: '"Survey the repo"' })).groups
    expect(group).toMatchObject({
      session: { label: 'Delegate a survey' },
      subagents: [{ id: idOf(store, 'Survey the repo') }],
    })
    const hits = await hitsOf(store, 'idea', { session: idOf(store, 'Reverted') })
    // The host's migration drops a staged revert.
    expect(hits.some(({ reverted }) => reverted)).toBe(kind !== 'migrated')
    expect(hits.some(({ reverted }) => !reverted)).toBe(true)
  })

  test.each([{}, { toolOutput: true }])('filters by project, date, role, tool and file, with %j', async (mode) => {
    const store = copyFixture(kind)
    const find = (query, filter) => titles(store, query, { ...mode, ...filter })
    expect(await find('greeting', { project: '/tmp/demo/beta', exact: true })).toEqual([])
    expect(await find('typo', { project: '/tmp/demo/alpha' })).toEqual(['Fix the greeting typo'])
    expect(await find('typo', { since: Date.UTC(2027, 0, 3) })).toEqual([])
    expect(await find('typo', { until: Date.UTC(2027, 0, 1) })).toEqual([])
    expect(await hitsOf(store, 'typo', { ...mode, role: 'user' })).toMatchObject([{ role: 'user' }])
    expect(new Set((await hitsOf(store, 'greet', { ...mode, tool: 'edit' })).map(({ tool }) => tool))).toEqual(
      new Set(['edit']),
    )
    expect(await find('typo', { model: 'MOCK/' })).toContain('Fix the greeting typo')
    expect(await find('typo', { model: 'no-such' })).toEqual([])
    expect(await find('e', { file: './src/idea.js' })).toEqual(['Reverted idea'])
    expect(await find('', { file: 'NOTES.md' })).toEqual(['Fix the greeting typo'])
  })
})

describe.each(['v2', 'v1'] as const)('on %s', (kind) => {
  test('finds what people type', async () => {
    const store = copyFixture(kind)
    using host = hostWriter(store)
    const session = host.session('ses_a', 'Notes')
    host.say(session, { text: 'Call getUserById first.\nTypeError: can\'t read "x" (a+b)*' })
    host.say(session, { text: 'Straße, cre\u0300me brûlée, 数据库连接 и Ошибка 猫' })

    expect(await shown(store, 'UserById')).toEqual(['Call get<UserById> first. TypeError: can\'t read "x" (a+b)*'])
    expect(await shown(store, '"first. typeerror:"')).toEqual([expect.stringContaining('<first. TypeError:>')])
    expect(await shown(store, 'ОШИБКА crème BRULEE strasse')).toEqual([
      '<Straße>, <cre\u0300me> <brûlée>, 数据库连接 и <Ошибка> 猫',
    ])
    expect(await shown(store, '连接')).toEqual([expect.stringContaining('库<连接>')])
    expect(await shown(store, '猫')).toEqual([expect.stringContaining('<猫>')])
    for (const typed of ['(a+b)*', 'can\'t read "x"', '"getUser', '“call getuser”'])
      expect(await titles(store, typed, { exact: true }), typed).toEqual(['Notes'])
    for (const typed of ['"first call"', 'NEAR(a b) AND ^x', '"""', 'a\0b\ud800', '%_\\'])
      expect(await titles(store, typed, { exact: true }), typed).toEqual([])
  })

  test('ranks title over conversation over tool input over output, and equals by recency', async () => {
    const store = copyFixture(kind)
    using host = hostWriter(store)
    host.session('ses_a', 'Zebra in the title')
    host.say(host.session('ses_b', 'Said earlier'), { text: 'zebra' })
    host.say(host.session('ses_c', 'Said later'), { text: 'zebra' })
    host.say(host.session('ses_d', 'Run'), { text: '', command: 'feed zebra' })
    host.say(host.session('ses_e', 'Printed'), { text: '', output: 'zebra' })

    const order = ['Zebra in the title', 'Said later', 'Said earlier', 'Run', 'Printed']
    expect(await titles(store, 'zebra')).toEqual(order)
    expect(await titles(store, 'z.b[r]a', { regex: true })).toEqual(order)
    expect(await titles(store, 'zebra', { toolOutput: true })).toEqual(order)
    expect(await search({ store, query: 'zebra', limit: 2 })).toMatchObject({ groups: { length: 2 }, more: true })
  })

  test('`index` catches an edit by another program', async () => {
    const store = copyFixture(kind)
    await buildIndex({ store })
    sql(
      store,
      `UPDATE ${kind === 'v1' ? 'part' : 'session_message'} SET data = replace(data, 'write-ahead', 'quokka-tail')`,
    )
    expect(await titles(store, 'write-ahead', { exact: true })).toEqual([])
    cliJson('index')
    expect(await titles(store, 'quokka')).toHaveLength(2)
  })
})

test('snippets and the CLI mask secrets, even one that the cut would halve', async () => {
  const store = copyFixture('v2')
  using host = hostWriter(store)
  const key = `ghp_${'a1B2'.repeat(30)}`
  host.say(host.session('ses_a', 'Keys'), { text: `${key} needle \x1b[2J ${key}` })
  for (const json of [[], ['--json']]) expect(cli('-s', 'needle', ...json).stdout).not.toMatch(/a1B2/)
  const { stdout, stderr } = cli('-s', 'needle')
  expect(stdout).toContain('[masked] needle \ufffd[2J [masked]')
  expect(stderr).toContain('--tool-output includes it')
  expect(cli('-s', 'needle', '--raw').stdout).toContain('a1B2')
})

test('a value is masked by the name that it has in a tool input, and numbers are found', async () => {
  const store = copyFixture('v2')
  using host = hostWriter(store)
  const command = { host: 'db.internal', port: 6543, password: 'horse-battery', headers: { 'x-api-key': 'abcdefgh' } }
  host.say(host.session('ses_a', 'Connect'), { text: 'It’s up', command })
  expect(await shown(store, '6543')).toEqual(['db.internal <6543> password: "[masked]" x-api-key: "[masked]"'])
  expect(await shown(store, "it's")).toEqual(['<It’s> up'])
})

test('a rename, or a move to a folder whose name is as long, shows in the very next search', async () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Reverted')
  for (const name of ['one', 'two']) {
    const project = makeRepository(join(home(), name), 'the same')
    cliJson('move', id, '--to', project)
    expect(await titles(store, 'idea', { project })).toEqual(['Reverted idea'])
  }
  sql(store, `UPDATE session_v2 SET title = 'Quokka', time_updated = time_updated + 1 WHERE id = ?`, id)
  expect(await titles(store, 'quokka')).toEqual(['Quokka'])
})

test('after a move, relative paths are found under the new folder', async () => {
  const store = copyFixture('v2')
  sql(store, `UPDATE session_message SET data = replace(data, '/tmp/demo/beta/', '')`)
  await buildIndex({ store })
  cliJson('move', idOf(store, 'Reverted'), '--to', home())
  expect(cliJson('-s', '', '--file', join(home(), 'src/idea.js')).groups).toHaveLength(1)
})

test('names the messages that it had to skip', async () => {
  const store = copyFixture('v2')
  const [{ id }] = sql(store, `UPDATE session_message SET data = '{' WHERE rowid = 1 RETURNING id`)
  for (const regex of [false, true]) expect((await search({ store, query: 'log', regex })).skipped).toEqual([id])
})

test('refuses a long query, a broken pattern and one that runs away', async () => {
  const store = copyFixture('v2')
  using host = hostWriter(store)
  host.say(host.session('ses_a', 'Run'), { text: `${'a'.repeat(60)}!` })
  await expect(search({ store, query: 'x'.repeat(1001) })).rejects.toThrow('the limit is 1,000')
  await expect(search({ store, query: '(', regex: true })).rejects.toThrow('mend the pattern')
  expect(cli('-s', '^(a+)+$', '--regex')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('over 10 seconds'),
  })
})

test('a damaged index is built anew, and one that cannot be written is done without', async () => {
  const store = copyFixture('v2')
  const expected = await titles(store, 'log')
  const file = indexPath(store)
  expect([statSync(file).mode & 0o777, statSync(dirname(file)).mode & 0o777]).toEqual([0o600, 0o700])
  for (const from of [0, 100, 8192]) {
    writeFileSync(file, readFileSync(file).fill(7, from))
    expect(await titles(store, 'log')).toEqual(expected)
    expect(sql(file, 'PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }])
  }
  process.env.OPENCODE_SESSION_INDEX_DIR = join(store, 'not-a-folder')
  expect(await titles(store, 'log')).toEqual(expected)
})

test('a permanent delete leaves nothing of the session in the index', async () => {
  const store = copyFixture('v2')
  using host = hostWriter(store)
  host.say(host.session('ses_a', 'Confidential merger'), { text: 'ǂǁǀ' })
  const traces = () =>
    ['confidential', 'merger', 'ǂǁǀ', 'ses_a'].filter((text) => readFileSync(indexPath(store)).includes(text))
  await buildIndex({ store })
  expect(traces()).toHaveLength(4)
  await deleteSessions({ store, ids: ['ses_a'], permanent: true })
  expect(traces()).toEqual([])
})

test('the index stays within 15% of the store', async () => {
  const store = join(home(), 'wordy.db')
  generateStore(store, 'v1', { sessions: 1200, messages: 8, toolOutputBytes: 1500 }, 5)
  const { bytes } = await buildIndex({ store })
  expect(bytes / statSync(store).size).toBeLessThan(0.15)
})

describe('on a store too large to index at once', () => {
  const generate = async () => {
    const store = join(home(), 'large.db')
    await generateStore(
      store,
      'v2',
      { sessions: 1300, subagentShare: 0.5, projects: 3, messages: 16, toolOutputBytes: 100 },
      7,
    )
    return store
  }
  const best = ({ groups }) => groups.map(({ session, hits }) => [session.id, hits[0].partId])

  test('the first search is already whole, and a stopped build resumes', async () => {
    const store = await generate()
    const first = await search({ store, query: 'handler value' })
    expect(first.unindexed).toBeGreaterThan(0)
    expect(first.groups).toHaveLength(20)

    let left = first.unindexed
    const stopEarly = (_, done, total) => {
      left = total - done
      if (done > 100) throw new Cancelled()
    }
    await expect(buildIndex({ store }, { progress: stopEarly, emit() {} })).rejects.toThrow('Cancelled')
    const totals = new Set()
    await Promise.all([
      buildIndex({ store }, { progress: (_, __, total) => totals.add(total), emit() {} }),
      buildIndex({ store }),
    ])
    expect(totals).toContain(left)

    const indexed = await search({ store, query: 'handler value' })
    expect(indexed.unindexed).toBe(0)
    expect(best(indexed)).toEqual(best(first))
  })

  test('the CLI leaves a builder running, which finishes the index', async () => {
    process.env.OPENCODE_DB = await generate()
    expect(cli('-s', 'handler').stderr).toContain('being indexed in the background')
    await expect.poll(() => cliJson('doctor').index.unindexed, { timeout: 50_000, interval: 500 }).toBe(0)
    cliJson('index', '--new')
  })

  test('a scan hands over groups before it ends, and can be cancelled', async () => {
    const store = await generate()
    const emitted: unknown[] = []
    const request = { store, query: 'hand.er', regex: true, limit: 5000 }
    const progress = () => {
      if (emitted.length > 0) throw new Cancelled()
    }
    const { groups } = await search(request, { emit: (group) => emitted.push(group), progress() {} })
    expect(emitted).toEqual(groups)
    await expect(search({ store, query: 'handler', toolOutput: true }, { emit() {}, progress })).rejects.toThrow(
      'Cancelled',
    )
  })
})
