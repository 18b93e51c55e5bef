import { copyFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { spread } from '../../src/cache/threads.ts'
import { withStore } from '../../src/opencode/store.ts'
import { buildIndex } from '../../src/search/index/build.ts'
import { findMatches } from '../../src/search/query/matches.ts'
import { snippetText } from '../../src/search/query/snippet.ts'
import { parseTypedSearch } from '../../src/search/query/typed.ts'
import { search } from '../../src/search/search.ts'
import { UNWATCHED } from '../../src/support/task.ts'
import { searchConversations } from '../../src/tui/jobs.ts'
import { generateStore } from '../bench/generate.ts'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, sql } from '../support/stores.ts'
import { dawdle } from './dawdle.ts'
import { hostWriter } from './writing.ts'

/** A store with only these sessions, oldest first. `a/b` is a sub-agent of `a`. */
function storeOf(sessions) {
  const store = copyFixture('v2')
  sql(store, 'DELETE FROM session_v2')
  add(store, sessions)
  return store
}

function add(store, sessions) {
  using host = hostWriter(store)
  for (const [path, said] of Object.entries(sessions)) {
    const [id, parent] = path.split('/').reverse()
    host.session(id, '', parent)
    for (const one of [said].flat()) host.say(id, typeof one === 'string' ? { text: one } : one)
  }
}

const groupsOf = async (store, query, request = {}) => (await search({ store, query, ...request })).groups
const ids = async (store, query, request = {}) =>
  (await groupsOf(store, query, request)).map(({ session }) => session.id)
const verdicts = async (store, query, request = {}) =>
  (await groupsOf(store, query, request)).map(({ session, match, changed, missing }) =>
    [
      session.id,
      match,
      ...changed.map(({ typed, found }) => `${typed}>${found}`),
      ...missing.map((word) => `-${word}`),
    ].join(' '),
  )
const marked = ({ snippet }) => snippetText(snippet, (match) => `<${match}>`)

async function withoutIndex(store, work) {
  process.env.OPENCODE_SESSION_INDEX_DIR = join(store, 'not-a-folder')
  return work().finally(() => delete process.env.OPENCODE_SESSION_INDEX_DIR)
}

test('a decision beats six newer chores, unless the order is by date', async () => {
  const chores = Array.from({ length: 6 }, (_, n) => [
    `chore${n}`,
    ['Bumped the linter, and the retry helper moved.', 'The policy file is formatted too.'],
  ])
  const store = storeOf({
    decision: ['Which retry policy do we want?', 'The retry policy is five tries, and no retry after that.'],
    ...Object.fromEntries(chores),
  })
  expect((await ids(store, 'retry policy'))[0]).toBe('decision')
  expect(cliJson('-s', 'retry policy', '--sort', 'recent').groups.map(({ session }) => session.id)).toEqual([
    ...chores.map(([id]) => id).reverse(),
    'decision',
  ])
})

test.each([
  ['tests', ['forms close tests>testing']],
  ['timezone', ['camel exact', 'apart close timezone>time zone']],
  ['"time zone"', ['apart exact']],
  ['"time zone"?', ['apart exact']],
  ['mind ("time zone"), quokka', ['apart close -quokka']],
  ['"zone time", mind', []],
  ['run vacuum "nightly"?', ['spread exact']],
  ['"vacuum":', ['spread close "vacuum":>vacuum']],
  ["vacuum didn't run, quokka", ['spread close -quokka']],
  ['databsae', ['spread close databsae>database']],
  ['database vacuum', ['spread exact']],
  ['database quokka', ['spread close -quokka']],
  ['vacuum?', ['spread close vacuum?>vacuum']],
  ['vacuum:database', ['spread close -vacuum:database']],
  ['time_zone', ['apart close time_zone>time zone', 'camel close time_zone>time zone']],
  ['user_id', ['camel close user_id>user id']],
  ['??', ['forms exact']],
  ['why vacuum', ['spread close -why']],
  ['"database quokka" vacuum', []],
  ['house', ['house exact']],
  ['数据库迁移失败', ['chinese close -移失 -失败']],
  ['xqzvw', []],
  ['nowhere-to-be-vacuum', []],
])('%s is judged alike with and without an index', async (query, expected) => {
  const store = storeOf({
    forms: 'Are we testing it??',
    apart: 'Mind the time zone.',
    camel: 'Set timeZone and userId first.',
    spread: 'The database is slow.',
    'spread/helper': 'Run vacuum nightly.',
    house: 'A house.',
    horse: 'A horse.',
    chinese: '数据库迁移完成了',
  })
  expect((await verdicts(store, query)).sort()).toEqual(expected.toSorted())
  expect(await withoutIndex(store, () => groupsOf(store, query))).toEqual(await groupsOf(store, query))
  expect(await verdicts(store, query, { exact: true })).toEqual(expected.filter((one) => one.endsWith('exact')))
})

test('a sub-agent stands alone once its parent is gone', async () => {
  const store = storeOf({ parent: 'Plan it.', 'parent/child': 'Found a quokka.' })
  expect(await ids(store, 'quokka')).toEqual(['parent'])
  sql(store, `DELETE FROM session_v2 WHERE id = 'parent'`)
  expect(await ids(store, 'quokka')).toEqual(['child'])
})

test('the ends of what a command printed are searched, and its middle on request', async () => {
  const noise = 'compiling\n'.repeat(300)
  const store = storeOf({ build: { text: '', command: 'make', output: `alpha\n${noise}bravo\n${noise}ENOSPC` } })
  for (const regex of [false, true]) {
    for (const word of ['alpha', 'ENOSPC']) expect(await ids(store, word, { regex })).toEqual(['build'])
    expect(await ids(store, 'bravo', { regex })).toEqual([])
    expect(await ids(store, 'bravo', { regex, toolOutput: true })).toEqual(['build'])
  }
})

test('part of a word that is too long for the index is found', async () => {
  expect(await ids(storeOf({ blob: `${'xy'.repeat(30_000)}quokka` }), 'quokka')).toEqual(['blob'])
})

test('the snippet is the best passage, with the match whole and no Markdown', async () => {
  const phrase = 'one more word '.repeat(20).trim()
  const store = storeOf({
    notes: [
      'A pool.',
      `The pool is old. ${'Nothing here. '.repeat(30)}\n## Plan\n- Set the **pool** [limit](https://example.com) in \`src/**/*.ts\``,
      phrase,
    ],
  })
  expect(marked((await groupsOf(store, 'pool limit'))[0]!.hits[0])).toMatch(
    /^….* here\. Plan Set the <pool> <limit> in src\/\*\*\/\*\.ts$/,
  )
  expect(marked((await groupsOf(store, `"${phrase}"`))[0]!.hits[0])).toBe(`<${phrase}>`)
})

test.each([
  ['cart.ts', 'See [cart.ts](/src/cart.ts) now.', 'See <cart.ts>(/src/<cart.ts>) now.'],
  ['pool', `pool ${'x'.repeat(165)} [the long name](https://example.com)`, `<pool> ${'x'.repeat(165)} the long…`],
  ['pool', `pool ${'x'.repeat(160)} [name](https://example.com) more`, `<pool> ${'x'.repeat(160)} name…`],
])('a link loses its marks though it holds the match or is cut: %#', async (query, text, snippet) => {
  expect(marked((await groupsOf(storeOf({ text }), query))[0]!.hits[0])).toBe(snippet)
})

test('a period that ends before it starts is refused', () => {
  storeOf({ one: 'A pool.' })
  for (const command of [[], ['-s', 'pool']])
    for (const until of ['2w', 'today'])
      expect(cli(...command, '--since', 'today', '--until', until)).toMatchObject({
        status: 2,
        stderr: expect.stringContaining('No time lies between'),
      })
})

test("the picker's lines keep the match in sight, and it says what it leaves out", async () => {
  const filler = 'some more words '.repeat(10)
  const sessions = Array.from({ length: 31 }, (_, n) => [`s${n}`, `${filler}reconcileInvoiceWithLedgerEntry ${filler}`])
  const store = storeOf({ ...Object.fromEntries(sessions), other: 'A quokka.' })
  const pick = (typed) => searchConversations({ store, typed }, UNWATCHED)

  const { found, notes } = await pick('reconcileInvoiceWithLedgerEntry')
  expect(found[0]!.details[0]).toMatch(/^(?=.{1,48}$).*«reconcileInvoiceWithLedgerEntry»/)
  expect(notes).toEqual(['Best 30 shown; narrow the search for more.'])
  expect((await pick('quokka')).notes).toEqual([])

  copyFixture('v2', join(dirname(store), 'opencode-next.db'))
  const [{ id }] = sql(store, `UPDATE session_message SET data = '{' WHERE session_id = 'other' RETURNING id`)
  sql(store, `UPDATE event_sequence SET seq = seq + 1`)
  expect((await pick('quokka')).notes).toEqual([expect.stringContaining(id), expect.stringContaining('No exact match')])
})

test('a search of one session gives all its hits, in the order in which they were said', async () => {
  const said = Array.from({ length: 50 }, (_, n) => `${n % 7 ? 'Tested' : 'Tests and tests'} ${n}`)
  const store = storeOf({ long: said.flatMap((text) => [text, 'Nothing.']), other: 'tests' })
  const groups = await groupsOf(store, 'tests', { session: 'long', sort: 'conversation', limit: Infinity })
  expect(groups.flatMap(({ hits }) => hits.map(({ snippet }) => snippetText(snippet)))).toEqual(said)
})

test('neither another project nor a secret has a say in what a model is told', async () => {
  const key = (word) => `DB_PASSWORD=x9-${word}-Zq81`
  const replies = async (hidden, elsewhere) => {
    const store = copyFixture('v2', join(home(), `${hidden}.db`))
    sql(store, 'DELETE FROM session_v2')
    add(store, {
      a: ['The cache is warm.', key(hidden)],
      b: ['Flush the queue.', 'Flushing is slow.'],
      c: 'A queue and a cache.',
      ...Object.fromEntries(elsewhere.map((text, n) => [`other${n}`, text])),
    })
    sql(
      store,
      `UPDATE session_v2 SET directory = '/elsewhere', project_id = (SELECT max(id) FROM project WHERE id != project_id) WHERE id LIKE 'other%'`,
    )
    const [project] = sql(store, `SELECT project_id AS projectId, directory FROM session_v2 WHERE id = 'a'`)
    const all: unknown[] = []
    for (const query of ['cahce', 'wombat', 'wobmat', 'cache queue', 'lush', 'flushed queue', 'masked'])
      all.push(await search({ store, query, project: { ...project }, matchMasked: true }))
    return all
  }
  const crowd = Array.from({ length: 300 }, (_, n) => `lush${n}`).join(' ')
  const quiet = await replies('zzzzzz', [])
  expect(quiet.map(({ groups }) => groups.length)).toEqual([2, 0, 0, 3, 1, 2, 0])
  expect(await replies('wombat', ['cahce', 'wombat flushed flushes', crowd, 'cache', 'cache'])).toEqual(quiet)
})

test('a person finds a secret, though the snippet masks it', async () => {
  const store = storeOf({ keys: 'Use DB_PASSWORD=x9-wombat-Zq81 here' })
  expect((await groupsOf(store, 'wombat'))[0]!.hits.map(marked)).toEqual(['Use DB_PASSWORD=[masked] here'])
})

test('a word that is too common to count still finds its old exact matches', async () => {
  const store = storeOf({ old: 'common rare', crowd: Array(21).fill('common '.repeat(500)) })
  expect(await verdicts(store, 'common rare')).toEqual(['old exact', 'crowd close -rare'])
  expect(await verdicts(store, 'ommo rare quokka')).toEqual(['old close -quokka'])
  expect((await ids(store, 'ommo', { exact: true })).sort()).toEqual(['crowd', 'old'])
})

test('a scan ranks a store as its index does', async () => {
  const store = join(home(), 'generated.db')
  generateStore(store, 'v2', { sessions: 150, subagentShare: 0.3, projects: 2, messages: 10, toolOutputBytes: 300 }, 3)
  await buildIndex({ store })
  const best = async (query) =>
    (await groupsOf(store, query)).map(({ session, match, hits }) => [session.id, match, hits[0]!.partId])
  for (const query of ['why does the hanlder return a value?', 'tests timeout']) {
    const indexed = await best(query)
    expect(indexed).toHaveLength(20)
    expect(await withoutIndex(store, () => best(query))).toEqual(indexed)
  }
})

test('the CLI marks a close result, and names the other stores where none is exact', () => {
  const store = storeOf({ notes: 'The database is slow.' })
  const other = join(dirname(store), 'opencode-dev.db')
  copyFileSync(store, other)
  const { stdout, stderr } = cli('-s', 'databsae quokka')
  expect(stdout).toContain('close match: lacks "quokka"; has "database" for "databsae"')
  expect(stderr).toContain(`opencode-session --db ${other} -s 'databsae quokka'`)
  expect(cli('-s', 'database').stderr).not.toContain('other store')
  expect(cliJson('-s', 'databsae', '--exact')).toMatchObject({ groups: [], otherStores: [other] })
})

test('matches are found in a text as the search finds them', () => {
  const found = (text, query, options?) => findMatches(text, query, options).map((span) => text.slice(...span))
  expect(found('Straße  und  Cre\u0300me, tested in the time\nzone', 'the STRASSE crème tests timezone')).toEqual([
    'Straße',
    'Cre\u0300me',
    'tested',
    'time\nzone',
  ])
  expect(found('a test, tests', '"tests"')).toEqual(['tests'])
  expect(found('the databases', 'databsae', { changed: [{ typed: 'databsae', found: 'database' }] })).toEqual([
    'databases',
  ])
  expect(found('anything', '')).toEqual([])
})

test('filters are typed among the words', () => {
  const { query, filters } = parseTypedSearch(
    'pool file:src/db until:"2027-1-5" "role:x y" file:///a role:us tool:edit model:opus project:Bet since:',
    () => ['/work/alpha', '/work/beta'],
  )
  expect(query.split(/ +/).join(' ')).toBe('pool "role:x y" file:///a')
  expect(filters).toEqual({
    file: 'src/db',
    until: new Date(2027, 0, 5).getTime(),
    role: 'user',
    tool: 'edit',
    model: 'opus',
    project: '/work/beta',
  })
  expect(parseTypedSearch('project:~/x').filters.project).toBe(join(homedir(), 'x'))
  for (const typed of ['since:soon', 'role:boss', 'project:gamma'])
    expect(() => parseTypedSearch(typed)).toThrow(typed.split(':')[1])
})

test('of a session that has grown, only the new messages are read', async () => {
  const store = storeOf({})
  using host = hostWriter(store)
  host.say(host.session('long', ''), { text: 'first alpha' })
  await buildIndex({ store })
  // This leaves the message's version as it is, so only reading it again would show it.
  sql(store, `UPDATE session_message SET data = replace(data, 'alpha', 'omega') WHERE session_id = 'long'`)
  const second = host.say('long', { text: 'second' })
  expect(await verdicts(store, 'first second omega')).toEqual(['long close -omega'])
  host.remove(second)
  expect(await verdicts(store, 'first second omega')).toEqual(['long close -second'])
})

test("a pattern's watchdog times only the steps that it is told to, and so not masking", async () => {
  const store = copyFixture('v2')
  const watchdog = { limitMs: 100, error: () => new Error('too slow') }
  const job = { module: new URL('./dawdle.ts', import.meta.url).href, work: dawdle, watchdog }
  const run = (isWatched) => withStore(store, (opened) => Array.fromAsync(spread(opened, job, [isWatched], () => {})))
  expect(await run(false)).toEqual(['done'])
  await expect(run(true)).rejects.toThrow('too slow')
})

test('the words for a time find nothing by themselves, and a date in digits is still a word', async () => {
  const store = storeOf({ noise: 'The last match was in March.', topic: 'The formatter ran on 2026-03-04.' })
  expect(await ids(store, 'kubernetes last March')).toEqual([])
  expect(await ids(store, 'formatter last March')).toEqual(['topic'])
  expect(await ids(store, 'last March')).toEqual(['noise'])
  expect(await ids(store, 'kubernetes 2026-03-04')).toEqual(['topic'])
})

test('the mark that ends a question is no part of its last word', () => {
  storeOf({ answer: 'What is the golden test about.', type: 'It takes a golden test?: boolean.' })
  const exact = (query) => cliJson('-s', query, '--exact').groups.map(({ session }) => session.id)
  expect(exact('what is the golden test?')).toEqual(['answer'])
  expect(exact('golden test?')).toEqual(['type'])
})

test('a tool is named in any letter case', () => {
  storeOf({ ran: { text: 'Done.', command: 'npm run lint' } })
  for (const scan of [[], ['--regex']]) expect(cliJson('-s', 'lint', '--tool', 'Shell', ...scan).groups).toHaveLength(1)
})
