import { cpSync, mkdirSync, readdirSync, readFileSync, truncateSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { undo } from '../../src/changes/undo.ts'
import { importSessions, planImport } from '../../src/maintenance/import/import.ts'
import { recover } from '../../src/maintenance/recovery/recover.ts'
import { listStores } from '../../src/maintenance/recovery/stores.ts'
import { listStranded } from '../../src/maintenance/recovery/stranded.ts'
import { exportSessions } from '../../src/transcript/export.ts'
import { cli, cliJson } from '../support/cli.ts'
import { say, sessionsSaying } from '../support/history.ts'
import { home } from '../support/home.ts'
import { makeRepository } from '../support/host-project.ts'
import { copyFixture, dumpTables, FIXTURES, idOf, sessionRow, sessionTable, sql } from '../support/stores.ts'
import { readJson } from '../transcript/helpers.ts'
import { exportsOf } from './helpers.ts'

/** A store as OpenCode first makes it. */
function emptyStore(kind) {
  const store = copyFixture(kind)
  for (const table of Object.keys(dumpTables(store))) if (table !== 'migration') sql(store, `DELETE FROM "${table}"`)
  return store
}

const hostFolder = (kind) => join(FIXTURES, `export-${kind}`)
const hostExports = (kind) => readdirSync(hostFolder(kind)).map((name) => readJson(join(hostFolder(kind), name)))
const titled = (kind, title) =>
  hostExports(kind).find(({ info }) => info.title?.startsWith(title) && !info.title.includes('fork'))

function write(name, content) {
  const path = join(home(), name)
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content))
  return path
}

const fates = ({ sessions }) => sessions.map(({ fate }) => fate)
const sessionIds = (store) => sql(store, `SELECT id FROM ${sessionTable(store)} ORDER BY id`).map(({ id }) => id)

describe.each(['v1', 'v2'] as const)('exports of %s', (kind) => {
  test('come in whole, once, and undo takes them out', async () => {
    const store = emptyStore(kind)
    const request = { store, paths: [hostFolder(kind)] }
    const before = dumpTables(store)
    expect(new Set(fates(await planImport(request)))).toEqual(new Set(['added']))
    expect(dumpTables(store)).toEqual(before)

    await importSessions(request)
    const ours = await exportsOf(store)
    for (const { info, messages } of hostExports(kind)) {
      expect(ours[info.id].messages).toEqual(messages)
      expect(ours[info.id].info).toEqual({ title: expect.any(String), ...info })
    }
    expect(sql(store, 'PRAGMA foreign_key_check')).toEqual([])
    expect(new Set(fates(await importSessions(request)))).toEqual(new Set(['already-here']))
    await undo({ store })
    expect(sessionIds(store)).toEqual([])
  })

  test('add nothing to the store that they came from, though it keeps its images apart', async () => {
    const store = copyFixture(kind)
    expect(await importSessions({ store, paths: [hostFolder(kind)] })).toMatchObject({ ids: [], changeId: null })
  })

  test('extend the session of an earlier export, and stand beside one that went another way', async () => {
    const store = emptyStore(kind)
    const whole = titled(kind, 'Fix the greeting')
    const { id } = whole.info
    const [first, second, last] = [2, 4, Infinity].map((count) =>
      write(`after-${count}.json`, { ...whole, messages: whole.messages.slice(0, count) }),
    )
    await importSessions({ store, paths: [first] })
    expect(fates(await importSessions({ store, paths: [first, second, last] }))).toEqual([
      'extended',
      'already-here',
      'already-here',
    ])
    expect((await exportsOf(store))[id].messages).toEqual(whole.messages)

    await undo({ store })
    say(store, id, 'another way')
    expect(fates(await importSessions({ store, paths: [last] }))).toEqual(['kept-as-two'])
    expect(fates(await importSessions({ store, paths: [last] }))).toEqual(['already-here'])
    expect([sessionIds(store).length, sessionsSaying(store, 'another way')]).toEqual([2, [id]])
  })

  test('that are added and extended in one import are undone as one', async () => {
    const store = emptyStore(kind)
    const whole = titled(kind, 'Fix the greeting')
    const padded = JSON.stringify({ ...whole, messages: whole.messages.slice(0, 2) }).padEnd(1e6)
    const paths = [write('early.json', padded), write('late.json', whole)]
    expect(fates(await importSessions({ store, paths }))).toEqual(['added', 'extended'])
    await undo({ store })
    expect(sessionIds(store)).toEqual([])
  })

  test.each([
    [['child'], ['parent']],
    [['child'], ['child', 'parent']],
    [['parent'], ['parent', 'child']],
  ])('join up when %s comes before %s, and undo takes only the second', async (first, second) => {
    const store = emptyStore(kind)
    const documents = { parent: titled(kind, 'Delegate'), child: titled(kind, 'Survey') }
    const paths = (names) => names.map((name) => write(`${name}.json`, documents[name]))
    await importSessions({ store, paths: paths(first) })
    const before = await exportsOf(store)
    await importSessions({ store, paths: paths(second) })
    expect(sessionIds(store)).toEqual([documents.parent.info.id, documents.child.info.id].sort())
    await undo({ store })
    expect(await exportsOf(store)).toEqual(before)
    if (first[0] === 'child')
      expect(sessionRow(store, documents.child.info.id).parent_id).toBe(documents.parent.info.id)
  })

  test('are read as a shell or an editor may have left them', async () => {
    const document = titled(kind, 'Plain chat')
    document.info.title = 'Grüße 🌍'
    const json = JSON.stringify(document, null, 2)
    const announced = `Exporting session: ${document.info.id}`
    const forms = [
      `${announced}\n${json}`,
      `${announced}${json}`,
      `\uFEFF${json.replaceAll('\n', '\r\n')}`,
      Buffer.from(`\uFEFF${announced}\r\n${json}\r\n`, 'utf16le'),
      { data: document },
    ]
    for (const form of forms) {
      const store = emptyStore(kind)
      await importSessions({ store, paths: [write('session.txt', form)] })
      expect((await exportsOf(store))[document.info.id]).toEqual(document)
    }
  })

  test('keep every message in its place where ids are placeholders, in this file and in another', async () => {
    const store = emptyStore(kind)
    const documents = ['Fix the greeting', 'Plain chat'].map((title) => titled(kind, title))
    const ID = /"(msg|prt|call)_\w+"/g
    const paths = documents.map((one, index) => write(`${index}.json`, JSON.stringify(one).replace(ID, '"REDACTED"')))
    const { notes } = await importSessions({ store, paths })
    expect(notes.join()).toContain('Some ids in 2 files are placeholders')
    const ours = await exportsOf(store)
    const anonymous = ({ messages }) => JSON.parse(JSON.stringify(messages).replace(ID, '"id"'))
    for (const document of documents) expect(anonymous(ours[document.info.id])).toEqual(anonymous(document))
    expect(fates(await importSessions({ store, paths }))).toEqual(['already-here', 'already-here'])
  })

  test("take no message from another session that has the same messages' ids", async () => {
    const store = copyFixture(kind)
    const before = await exportsOf(store)
    const document = titled(kind, 'Plain chat')
    const path = write('other.json', { ...document, info: { ...document.info, id: 'ses_another' } })
    expect((await importSessions({ store, paths: [path] })).ids).toEqual(['ses_another'])
    const { ses_another: added, ...after } = await exportsOf(store)
    expect([after, added.messages.length]).toEqual([before, document.messages.length])
    expect((await importSessions({ store, paths: [path] })).ids).toEqual([])
  })
})

test('exports of OpenCode 1 are converted for OpenCode 2, and the other way is refused', async () => {
  const expected = await exportsOf(copyFixture('v1', join(home(), 'v1.db')), { format: 'v2' })
  const store = emptyStore('v2')
  await importSessions({ store, paths: [hostFolder('v1')] })
  const ours = await exportsOf(store)
  // An export does not say when a row was last written, which the migration takes for the end of a reply.
  const timeless = ({ messages }) => messages.map(({ time, ...message }) => ({ ...message, created: time.created }))
  for (const [id, document] of Object.entries(expected)) expect(timeless(ours[id])).toEqual(timeless(document))
  expect((await importSessions({ store, paths: [hostFolder('v1')] })).ids).toEqual([])

  const refused = await importSessions({ store: copyFixture('v1', join(home(), 'old.db')), paths: [hostFolder('v2')] })
  expect(refused).toMatchObject({ ids: [], incomplete: true })
  expect(refused.sessions[0]).toMatchObject({
    fate: 'refused',
    refusal: expect.stringContaining('start OpenCode 2 once'),
  })
})

test('an export of OpenCode 1 from the middle of a turn is extended by a later one, but not by one that left the turn open', async () => {
  const store = emptyStore('v1')
  const whole = titled('v1', 'Plain chat')
  whole.info.time.updated = Date.now()
  for (const [index, { info }] of whole.messages.entries())
    info.time = { created: Date.now() + index, completed: Date.now() + index }
  const open = whole.messages.with(1, structuredClone(whole.messages[1]))
  open[1].info.time.completed = undefined
  const imported = async (messages) =>
    fates(await importSessions({ store, paths: [write('turn.json', { ...whole, messages })] }))

  expect(await imported(open.slice(0, 1))).toEqual(['added'])
  expect(await imported(open.slice(0, 2))).toEqual(['extended'])
  expect(await imported(open)).toEqual(['refused'])
  expect(await imported(whole.messages)).toEqual(['extended'])
})

test('our own export brings its unfinished and queued messages, and nothing resumes', async () => {
  const from = copyFixture('running', join(home(), 'running.db'))
  const id = idOf(from, 'Still running')
  sql(
    from,
    `INSERT INTO session_inbox VALUES ('msg_ffffffffffffQQQQQQQQQQQQQQ', ?, 'user', '{"text":"next"}', 'steer', 900, 1)`,
    id,
  )
  const { files } = await exportSessions({ store: from, ids: [id], out: join(home(), 'out') })
  const written = readJson(files[0].path)
  expect([written.unfinished.length, written.queued.length]).toEqual([1, 1])

  const store = emptyStore('v2')
  await importSessions({ store, paths: [join(home(), 'out')] })
  expect((await exportsOf(store))[id]).toEqual(written)
  expect(sessionRow(store, id).time_suspended).toBeNull()
})

test('a session goes to --to, else its own folder, else a clone of its repository, else somewhere that exists', async () => {
  const store = emptyStore('v2')
  const [clone, plain] = [makeRepository(join(home(), 'clone')), dirname(write('plain/file', ''))]
  mkdirSync(join(clone, 'docs'))
  let count = 0
  const placed = async (info, request = {}) => {
    const id = `ses_placed${count++}`
    const path = write('one.json', { info: { id, projectID: 'unknown', time: { created: 1 }, ...info }, messages: [] })
    const { sessions } = await importSessions({ store, paths: [path], fallback: plain, ...request })
    const row = sessionRow(store, id)
    expect(sessions[0].directory).toBe(row.directory)
    return row
  }
  const own = await placed({ directory: clone })
  expect(own).toMatchObject({ directory: clone, project_id: expect.stringMatching(/^[0-9a-f]{40}$/) })
  expect(await placed({ directory: plain }, { to: clone })).toMatchObject({
    directory: clone,
    project_id: own.project_id,
  })
  const elsewhere = { projectID: own.project_id, directory: 'C:\\src\\app\\docs', path: 'docs' }
  expect(await placed(elsewhere)).toMatchObject({ directory: join(clone, 'docs'), path: 'docs' })
  for (const directory of ['C:\\src\\app', '/[redacted:session-directory:ses_x]'])
    expect((await placed({ directory })).directory).toBe(plain)
  expect((await placed({ directory: '/not/cloned/yet' })).directory).toBe('/not/cloned/yet')
  await expect(placed({ directory: plain }, { to: join(home(), 'nowhere') })).rejects.toThrow('There is no folder')
})

test('each bad file is named with its cause, and the rest go on', () => {
  const store = emptyStore('v2')
  const good = titled('v2', 'Plain chat')
  const json = JSON.stringify(good)
  const other = titled('v2', 'Fix the greeting')
  const bad = {
    'it is empty': '',
    'it is cut short, or is not JSON': json.slice(0, json.indexOf('"messages"')),
    'it is not valid JSON': `${json}\n${json}`,
    'it is not an export of OpenCode': '[1]',
    'it is not text in UTF-8 or UTF-16': Buffer.from('{"info":"é"}', 'latin1'),
    'message 3 has no valid type': { ...other, messages: other.messages.with(2, { type: 'User' }) },
    'a cost or a count of tokens that is not a number': { ...other, info: { ...other.info, cost: '0.1' } },
    'the session has no valid time.created': { ...other, info: { id: other.info.id } },
    'the limit is 250': '',
  }
  const paths = Object.values(bad).map((content, index) => write(`in/${index}.json`, content))
  truncateSync(paths.at(-1), 300e6)
  write('in/deeper/good.json', json)

  const { status, stdout, stderr } = cli('import', join(home(), 'in'), join(home(), 'missing.json'))
  expect([status, stdout.trim()]).toEqual([1, 'Imported "Plain chat".'])
  for (const [index, cause] of Object.keys(bad).entries())
    expect(stderr).toMatch(new RegExp(`in/${index}.json was not imported: .*${cause}`))
  expect(stderr).toContain('missing.json was not imported: there is no such file')
  expect(sql(store, 'SELECT DISTINCT session_id AS id FROM session_message')).toEqual([{ id: good.info.id }])
})

describe.each(['v1', 'v2'] as const)('the JSON files of release 1.1.65, beside a %s store,', (kind) => {
  const BETA = 'ses_d2a67fad1ffeyZbSEtGeU6cH6v'
  function besideStore() {
    const store = emptyStore(kind)
    const folder = join(dirname(store), 'storage')
    cpSync(join(FIXTURES, 'older/1.1.65-storage'), folder, { recursive: true })
    return { store, folder }
  }

  test('are counted, listed, read, saved and recovered', async () => {
    const { store, folder } = besideStore()
    expect((await listStores({ store }))[1]).toMatchObject({ path: folder, kind: 'json', sessions: 3 })
    const { sessions } = await listStranded({ store })
    expect(sessions.map(({ label, messages, reason }) => [label, messages, reason]).sort()).toEqual([
      ['Alpha walrus (fork #1)', 6, 'json-files'],
      ['Alpha walrus', 6, 'json-files'],
      ['Beta', 2, 'json-files'],
    ])
    expect(cliJson('stranded', BETA).transcript).toContain('# Beta')
    expect(readJson(cliJson('export', BETA, '--stranded').files[0].path).messages).toHaveLength(2)

    expect((await recover({ store, all: true })).ids).toHaveLength(3)
    expect(sessionRow(store, BETA)).toMatchObject({ title: 'Beta', tokens_input: 10 })
    expect((await listStranded({ store })).sessions).toEqual([])
    expect(fates(await planImport({ store, paths: [folder] }))).toEqual(Array(3).fill('already-here'))
  })

  test('lose only the one file that is broken', async () => {
    const { store, folder } = besideStore()
    const part = join(folder, 'part/msg_2d59805e5001NnBSy13HyAfnj3/prt_2d59805f0001SAF8e0fWPPj9OW.json')
    for (const file of [part, join(folder, `session/global/${BETA}.json`)])
      writeFileSync(file, readFileSync(file).subarray(0, 40))
    expect((await importSessions({ store, paths: [folder] })).ids).toHaveLength(3)
    const transcript = readFileSync(cliJson('transcript', BETA).open, 'utf8')
    expect(transcript).toMatch(/prt_2d59805f0001SAF8e0fWPPj9OW.*\bok\b/s)
  })
})
