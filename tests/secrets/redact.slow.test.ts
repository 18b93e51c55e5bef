import { createHash, generateKeyPairSync } from 'node:crypto'
import { copyFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { backUp } from '../../src/maintenance/backup/backup.ts'
import { verifyBackup } from '../../src/maintenance/backup/verify.ts'
import { redact } from '../../src/maintenance/redact/redact.ts'
import { repair } from '../../src/maintenance/repair/repair.ts'
import { sync } from '../../src/maintenance/sync/sync.ts'
import { sessionVersions } from '../../src/opencode/sessions/versions.ts'
import { withStore } from '../../src/opencode/store.ts'
import { listOldFiles } from '../../src/state/snapshots.ts'
import { conversations, filesIn, machine, textOf } from '../backup/machines.ts'
import { addFreePages } from '../reclaim/litter.ts'
import { overwritePage, pagesOf } from '../repair/damage.ts'
import { cli, cliJson } from '../support/cli.ts'
import { hostDelete, say, sessionsSaying } from '../support/history.ts'
import { home } from '../support/home.ts'
import { copyFixture, dumpTables, idOf, KINDS, sessionTable, sql } from '../support/stores.ts'
import { filesHolding, PASSWORD, redactText, TOKEN } from './home.ts'

function write(path, content) {
  const file = join(home(), path)
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, content)
  return file
}

function copyOf(store) {
  sql(store, 'PRAGMA wal_checkpoint(TRUNCATE)')
  copyFileSync(store, join(home(), 'copy.db'))
  return join(home(), 'copy.db')
}

function setUp(kind) {
  const store = copyFixture(kind)
  const [chat, tools] = ['Plain chat', 'Fix the greeting'].map((title) => idOf(store, title))
  return { store, chat, tools }
}

/** Adds a v2 reply with this content, and gives its id. */
function reply(store, session, content) {
  const id = say(store, session, '')
  const data = {
    agent: 'build',
    model: { providerID: 'acme', id: 'one' },
    content,
    time: { created: 2 ** 42, completed: 2 ** 42 },
  }
  sql(store, `UPDATE session_message SET type = 'assistant', data = ? WHERE id = ?`, JSON.stringify(data), id)
  return id
}
const dataOf = (store, id) =>
  JSON.parse(String(sql(store, 'SELECT data FROM session_message WHERE id = ?', id)[0].data))

describe.each(KINDS)('on the %s fixture', (kind) => {
  test('each secret is listed once, the sure one first, and never whole', () => {
    const { store, chat, tools } = setUp(kind)
    say(store, chat, `DB_PASSWORD=${PASSWORD}\napi_key: "my-api-key"\n${TOKEN}`)
    say(store, tools, JSON.stringify({ env: `A=1\n${TOKEN}` }))
    sql(store, `UPDATE ${sessionTable(store)} SET title = ? WHERE id = ?`, `About ${PASSWORD}`, chat)
    sql(
      store,
      `INSERT INTO credential (id, label, value, time_created, time_updated) VALUES ('c', '', ?, 1, 1)`,
      `${TOKEN}own`,
    )
    const output = write('.local/share/opencode/tool-output/tool_1', `${TOKEN}\n`)

    const list = cliJson('secrets')
    expect(list).toMatchObject({
      secrets: [
        { kind: 'GitHub token', confidence: 'sure', occurrences: 3, files: [output], providers: [] },
        { kind: 'password', confidence: 'likely', sessions: [{ id: chat, label: 'About [masked]' }] },
      ],
      unlisted: 1,
    })
    const printed = JSON.stringify(list) + cli('secrets', '--all').stdout + cli('redact', '--secrets').stdout
    for (const secret of [TOKEN, PASSWORD]) expect(printed).not.toContain(secret.slice(4, 12))
    expect(cliJson('secrets', '--session', tools).secrets).toMatchObject([{ handle: list.secrets[0].handle }])
  })

  test('a redaction leaves the text in no file, and undo and undelete still work', async () => {
    const { store, chat, tools } = setUp(kind)
    for (const id of [chat, tools]) say(store, id, `before "${TOKEN}" after`)
    if (kind === 'migrated') say(store, chat, TOKEN, 'session')
    if (kind !== 'v2') sql(store, `INSERT INTO todo VALUES (?, ?, 'pending', 'high', 99, 1, 1)`, chat, TOKEN)
    sql(
      store,
      `UPDATE ${sessionTable(store)} SET summary_diffs = ? WHERE id = ?`,
      JSON.stringify([{ patch: TOKEN }]),
      chat,
    )
    // A session that only the index still has.
    const gone = idOf(store, 'Delegate')
    say(store, gone, TOKEN)
    cliJson('index')
    cliJson('delete', tools, '--yes')
    for (const title of [`One ${TOKEN}`, `Two ${TOKEN}`]) cliJson('rename', chat, title)
    hostDelete(store, gone)
    const log = write('.local/share/opencode/log/opencode.log', `ran ${TOKEN} ok\n`)
    const history = write('.local/state/opencode/prompt-history.jsonl', `{"input":"a\\n${TOKEN}"}\n{"input":"b"}\n`)
    write(`.local/share/opencode/storage/session_diff/${chat}.json`, JSON.stringify([{ after: TOKEN }]))
    write('.local/share/opencode/shell/project/sh_1.out', TOKEN)
    const [{ version }] = await withStore(store, (opened) => sessionVersions(opened, [chat]))

    const before = dumpTables(store)
    expect(cli('redact', '--secrets')).toMatchObject({ status: 1, stdout: expect.stringContaining('opencode.log') })
    expect(dumpTables(store)).toEqual(before)

    expect(cliJson('redact', '--secrets', '--yes')).toMatchObject({
      changeId: null,
      ids: expect.arrayContaining([chat]),
    })
    expect(filesHolding(TOKEN.slice(4))).toEqual([])
    expect(readFileSync(history, 'utf8')).toBe('{"input":"a\\n[redacted]"}\n{"input":"b"}\n')
    expect(readFileSync(log, 'utf8')).toMatch(/^ran \[redacted\]\** ok\n$/)
    expect(await withStore(store, (opened) => sessionVersions(opened, [chat])[0].version)).not.toBe(version)

    cliJson('undo')
    expect(idOf(store, 'One [redacted]')).toBe(chat)
    cliJson('undelete', tools)
    expect(sessionsSaying(store, 'before \\"[redacted]\\" after').sort()).toEqual([chat, tools].sort())
  })

  test('a secret that only the trash holds is listed and redacted, so that undelete does not bring it back', () => {
    const { store, chat } = setUp(kind)
    say(store, chat, TOKEN)
    sql(store, `UPDATE ${sessionTable(store)} SET title = ? WHERE id = ?`, `About ${TOKEN}`, chat)
    cliJson('delete', chat, '--yes')

    expect(cliJson('secrets')).toMatchObject({
      secrets: [{ kind: 'GitHub token', places: ['trash'], sessions: [{ id: chat, label: 'About [masked]' }] }],
      notes: [],
    })
    cliJson('redact', '--secrets', '--yes')
    cliJson('undelete', chat)
    expect(filesHolding(TOKEN)).toEqual([])
  })

  test('recover and import bring nothing back, and see nothing as diverged', () => {
    const { store, chat, tools } = setUp(kind)
    say(store, chat, `use ${TOKEN} please`)
    const [{ path }] = cliJson('export', chat).files
    const copy = copyOf(store)
    expect(cliJson('redact', '--secrets', '--yes').notes.join()).toContain('Plain chat.json')
    expect(cliJson('import', path).ids).toEqual([])
    expect(cliJson('recover', '--all', '--from', copy).ids).not.toContain(chat)
    expect(sessionsSaying(store, 'use [redacted] please')).toEqual([chat])

    for (const id of [chat, tools]) say(copy, id, `later ${TOKEN}`)
    cliJson('delete', tools, '--yes', '--permanent')
    expect(cliJson('recover', chat, tools, '--from', copy).ids.sort()).toEqual([chat, tools].sort())
    expect(sessionsSaying(store, 'later [redacted]')).toHaveLength(2)
    expect(filesHolding(TOKEN).filter((file) => file.startsWith('.'))).toEqual([])
  })
})

test.each(['v1', 'v2'])(
  'backup --to clears it from the folder, and sync does not bring it back to %s',
  async (kind) => {
    const [here, there] = [machine('here', kind), machine('there', kind, { empty: true })]
    const chat = idOf(here.store, 'Plain chat')
    say(here.store, chat, `use ${TOKEN} please`)
    sql(here.store, `UPDATE ${sessionTable(here.store)} SET title = ? WHERE id = ?`, `Key ${TOKEN}`, chat)
    await here.on(backUp)
    await there.on(sync)
    await here.on(sync)
    const { notes } = await here.on(redact, { choice: { secrets: [] } })
    expect(notes.join()).toContain(here.folder)

    say(there.store, chat, `again ${TOKEN}`)
    sql(there.store, `UPDATE ${sessionTable(there.store)} SET title = ? WHERE id = ?`, `New ${TOKEN}`, chat)
    await there.on(sync)
    await here.on(backUp)
    const root = join(here.folder, 'opencode-sessions-v1')
    expect(readdirSync(root).filter((part) => textOf(join(root, part)).includes(TOKEN))).toHaveLength(1)

    const count = conversations(here.store).length
    for (const one of [here, there, here]) await one.on(sync)
    expect([here, there].map(({ store }) => conversations(store).length)).toEqual([count, count])
    expect(
      conversations(here.store)
        .find(({ id }) => id === chat)!
        .said.slice(-2),
    ).toEqual(['use [redacted] please', 'again [redacted]'])
    expect(filesHolding(TOKEN).filter((file) => file.startsWith('here/'))).toEqual([])
  },
)

test('it is cleared from the packs of a lost index file too, once that has been given up', async () => {
  const { store, chat } = setUp('v2')
  const request = { store, folder: join(home(), 'backup') }
  say(store, chat, `use ${TOKEN} please`)
  await backUp(request)
  hostDelete(store, idOf(store, 'Delegate a survey'))
  await backUp(request)
  writeFileSync(filesIn(request.folder, '*/*/index/*')[0], 'damaged')
  await redact({ store, choice: { secrets: [] } })
  expect(await backUp(request)).toMatchObject({ incomplete: true })
  await verifyBackup(request)
  expect(textOf(request.folder)).not.toContain(TOKEN)
  expect(textOf(request.folder)).toContain('Delegate a survey')
})

test.each([
  ['broken JSON', (store, id) => sql(store, `UPDATE session_message SET data = '{' WHERE id = ?`, id)],
  ['damaged pages', (store) => pagesOf(store, 'session_message', 'leaf').map((page) => overwritePage(store, page))],
])('a repair of %s does not bring it back from an earlier backup', async (_, harm) => {
  const { store, chat } = setUp('v2')
  const id = say(store, chat, `use ${TOKEN} please`)
  await backUp({ store, folder: join(home(), 'backup') })
  await redact({ store, choice: { secrets: [] } })
  harm(store, id)
  await repair({ store })
  expect(sessionsSaying(store, 'use [redacted] please')).toEqual([chat])
  expect(sessionsSaying(store, TOKEN)).toEqual([])
})

test('a store over 64 MB is rebuilt with every row, and no old file is left', () => {
  const { store, chat } = setUp('v1')
  const deleted = say(store, chat, `${TOKEN} `.repeat(2000))
  say(store, chat, TOKEN)
  addFreePages(store, 70_000_000)
  sql(store, 'DELETE FROM part WHERE message_id = ?', deleted)
  // Reclaim would drop the rows of this session.
  sql(store, 'DELETE FROM session WHERE id = ?', idOf(store, 'Fix the greeting'))
  const counts = () => Object.values(dumpTables(store)).map((rows) => rows.length)
  const before = counts()
  expect(statSync(store).size).toBeGreaterThan(64 * 2 ** 20)

  expect(cliJson('redact', '--secrets', '--yes').notes.join()).not.toContain('unused space')
  expect(filesHolding(TOKEN)).toEqual([])
  expect(listOldFiles(store)).toEqual([])
  expect(counts()).toEqual(before)
})

test('redacting once more clears what an open OpenCode wrote into its log and prompt history again', () => {
  const { store, chat } = setUp('v2')
  say(store, chat, TOKEN)
  cliJson('redact', '--secrets', '--yes')
  write('.local/share/opencode/log/opencode.log', `ran ${TOKEN} ok\n`)
  write('.local/state/opencode/prompt-history.jsonl', `{"input":"a\\n${TOKEN}"}\n`)

  expect(cliJson('secrets').secrets).toMatchObject([{ places: ['log', 'prompt history'] }])
  cliJson('redact', '--secrets', '--yes')
  expect(filesHolding(TOKEN)).toEqual([])
})

test('a handle chooses one secret, and --session one session', () => {
  const { store, chat, tools } = setUp('v2')
  for (const id of [chat, tools]) say(store, id, `${TOKEN}\nDB_PASSWORD=${PASSWORD}`)
  const [{ handle }] = cliJson('secrets').secrets
  const backup = cliJson('backup').path
  const notes = cliJson('redact', '--secrets', handle, '--session', chat, '--yes').notes.join()
  expect(sessionsSaying(store, TOKEN)).toEqual([tools])
  expect(sessionsSaying(store, PASSWORD)).toHaveLength(2)
  for (const named of [tools, backup.slice(home().length)]) expect(notes).toContain(named)
})

test.each([
  ['--secrets', () => cliJson('redact', '--secrets', '--yes')],
  ['--text-from', () => redactText(TOKEN, '--yes')],
])('copies of a token that were cut short count as that token, and %s leaves half of it at most', (_, erase) => {
  const { store, chat } = setUp('v1')
  const cuts = Array.from(TOKEN, (_, at) => `${TOKEN.slice(0, at)}\n...\n${TOKEN.slice(at)}`)
  for (const text of cuts) say(store, chat, text)
  expect(cliJson('secrets').secrets).toMatchObject([{ kind: 'GitHub token', preview: 'ghp_…B1oi' }])

  erase()
  expect([TOKEN.slice(4, 22), TOKEN.slice(22)].flatMap(filesHolding)).toEqual([])
  expect(cliJson('secrets').secrets).toEqual([])
})

test('the shared start of two tokens is not redacted with either', () => {
  const { store, chat } = setUp('v2')
  const start = TOKEN.slice(0, 26)
  const [one, other] = [`${start}Zk4mQ9xW2pLs7Tb3Vn8cRy5HdJ`, `${start}Yh6nP2vE8qKr4Sa9Um3bTx7GcF`]
  say(store, chat, `${one} ${other} ${start}`)
  const { secrets } = cliJson('secrets')
  expect(secrets).toHaveLength(3)

  cliJson('redact', '--secrets', secrets.find(({ preview }) => preview.endsWith('5HdJ')).handle, '--yes')
  expect(filesHolding(one)).toEqual([])
  expect(filesHolding(other)).not.toEqual([])
})

test('a private key goes from behind line numbers and diff signs too', () => {
  const { store, chat } = setUp('v2')
  const pem = generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ type: 'pkcs8', format: 'pem' })
  for (const margin of ['', '12: ', '+']) say(store, chat, pem.replace(/^/gm, margin))
  expect(cliJson('secrets').secrets).toMatchObject([{ kind: 'private key', occurrences: 3 }])
  cliJson('redact', '--secrets', '--yes')
  for (const line of pem.split('\n').slice(1, -2)) expect(filesHolding(line.slice(1))).toEqual([])
})

test('changed reasoning loses its signature, and all else keeps what its provider gave it', () => {
  const { store, chat } = setUp('v2')
  const thought = (text) => ({ type: 'reasoning', text, native: { signature: 'c2ln' } })
  const call = (command) => ({
    type: 'tool',
    id: 'call_1',
    name: 'shell',
    native: { thoughtSignature: 'c2ln' },
    state: { status: 'completed', input: { command }, content: [] },
  })
  const id = reply(store, chat, [thought(`use ${TOKEN}`), thought('harmless'), call(`echo ${TOKEN}`)])
  expect(cliJson('secrets').secrets).toMatchObject([{ providers: ['acme'], places: ['message', 'tool input'] }])
  cliJson('redact', '--secrets', '--yes')
  expect(dataOf(store, id).content).toEqual([
    { type: 'reasoning', text: 'use [redacted]' },
    thought('harmless'),
    call('echo [redacted]'),
  ])

  const { status, stderr } = redactText('completed', '--yes')
  expect([status, stderr]).toEqual([1, expect.stringContaining(id)])
  expect(dataOf(store, id).content[2].state.status).toBe('completed')
})

test('it goes from attached text, and a blob that holds it becomes a blank image', () => {
  const { store, chat } = setUp('v2')
  const pdf = Buffer.from(`%PDF\xff ${TOKEN}`, 'latin1')
  const hash = createHash('sha256').update(pdf).digest('hex')
  sql(store, `INSERT INTO blob VALUES (?, 'application/pdf', ?, NULL, NULL, ?, 1)`, hash, pdf.length, pdf)
  const [id, source] = [say(store, chat, 'see these'), { type: 'inline' }]
  const files = [
    { mime: 'text/plain', source, data: btoa(`KEY=${TOKEN}`) },
    { mime: 'application/pdf', source, uri: `media:${hash}` },
  ]
  sql(
    store,
    `UPDATE session_message SET data = json_set(data, '$.files', json(?)) WHERE id = ?`,
    JSON.stringify(files),
    id,
  )
  cliJson('redact', '--secrets', '--yes')
  expect(dataOf(store, id).files).toEqual([
    { mime: 'text/plain', source, data: btoa('KEY=[redacted]') },
    { mime: 'image/png', source, data: expect.stringMatching(/^iVBOR/) },
  ])
  expect(filesHolding(TOKEN)).toEqual([])
})

test('bad input and live sessions are refused, without repeating what was typed', () => {
  const { store, chat } = setUp('v2')
  const short = say(store, chat, 'go on')
  say(store, chat, TOKEN)
  sql(store, 'UPDATE session_v2 SET time_suspended = 1 WHERE id = ?', chat)
  const before = dumpTables(store)
  const refusals = [
    [cli('redact', '--yes'), 'Give one of'],
    [cli('redact', TOKEN, '--yes'), 'no part'],
    [cli('redact', '--secrets', TOKEN, '--yes'), 'not that of any secret'],
    [cli('redact', '--text-from', TOKEN, '--yes'), 'no such file'],
    [cli('redact', short, '--yes'), `${short}#0 (text)`],
    [cli('redact', `${short}#0`, '--yes'), 'so short'],
    [redactText('abc\n', '--yes'), 'fewer than 6'],
    [redactText('x'.repeat(11 * 2 ** 20), '--yes'), 'over the limit'],
    [redactText(TOKEN, '--yes'), 'marked as running'],
    [redactText(TOKEN, '--yes', '--force', '--current', chat), 'current session'],
  ] as const
  for (const [{ status, stderr }, cause] of refusals) {
    expect([status! > 0, stderr]).toEqual([true, expect.stringContaining(cause)])
    expect(stderr).not.toContain(TOKEN)
  }
  expect(dumpTables(store)).toEqual(before)
  expect(redactText(`${TOKEN}\n`, '--yes', '--force').status).toBe(0)
  expect(filesHolding(TOKEN)).toEqual([])
})

test('a redaction that is stopped is finished by the next change', async () => {
  const { store, chat, tools } = setUp('v1')
  say(store, chat, TOKEN)
  const output = write('.local/share/opencode/tool-output/tool_1', TOKEN)
  const progress = (label) => {
    if (label === 'Rewriting rows') throw new Error('stopped')
  }
  await expect(redact({ store, choice: { text: TOKEN } }, { progress, emit() {} })).rejects.toThrow('stopped')
  expect([readFileSync(output, 'utf8'), sessionsSaying(store, TOKEN)]).toEqual(['[redacted]', [chat]])
  expect(cliJson('pin', tools).notes).toContain('Finished an interrupted redaction.')
  expect(filesHolding(TOKEN)).toEqual([])
})

describe.each(['v1', 'v2'])('saving from %s', (kind) => {
  test.each(['transcript', 'export'])(
    '%s counts the secrets, and --mask leaves them and the home folder out',
    (command) => {
      const { store, chat } = setUp(kind)
      say(store, chat, `${TOKEN} in ${home()}/project/.env\nDB_PASSWORD=${PASSWORD}`)
      say(store, chat, `I typed ${PASSWORD} {"again`)
      const row = `UPDATE ${sessionTable(store)} SET title = ?, directory = ? WHERE id = ?`
      sql(store, row, `${PASSWORD} in ${home()}`, join(home(), 'project'), chat)

      const whole = cliJson(command, chat)
      expect([whole.secrets, whole.notes.join()]).toEqual([2, expect.stringContaining('2 secrets')])
      const masked = cliJson(command, chat, '--mask')
      expect([masked.secrets, masked.open]).toEqual([0, expect.stringMatching(/\/\[masked\] in ~ \(masked\)\.\w+$/)])
      const saved = readFileSync(masked.open, 'utf8')
      for (const left of [TOKEN, PASSWORD, home().slice(5)]) expect(saved).not.toContain(left)
      expect(saved).toContain('~/project/.env')
      expect(readFileSync(whole.open, 'utf8')).toContain(TOKEN)
    },
  )
})

test('the secrets of a large session are counted too', () => {
  const { store, chat } = setUp('v2')
  for (const end of ['', TOKEN]) say(store, chat, 'many words '.repeat(450_000) + end)
  expect(cliJson('export', chat).secrets).toBe(1)
  expect(cliJson('export', '--all').secrets).toBe(1)
})
