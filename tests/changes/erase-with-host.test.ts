import { existsSync, linkSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { filesHolding } from '../secrets/home.ts'
import { cli, cliJson } from '../support/cli.ts'
import { hostDelete, say } from '../support/history.ts'
import { home } from '../support/home.ts'
import { generations, startHost } from '../support/host.ts'
import { copyFixture, idOf, sql } from '../support/stores.ts'

const ownHost = (generation, options = {}) => {
  process.env.OPENCODE_SERVER_PASSWORD = 'test-password'
  const { HOME, OPENCODE_SERVER_PASSWORD } = process.env
  return startHost({ generation, env: { HOME, OPENCODE_SERVER_PASSWORD }, ...options })
}

const beyondHostLog = (text) => filesHolding(text).filter((path) => !path.startsWith('.local/share/opencode/log/'))

/** On a busy machine, v1 loses the end of what a command prints if the command ends at once. */
const printMuch = (word) => `seq -f "${word} %g" 30000; sleep 1`

async function runCommand(host, id, command) {
  const name = host.generation === 'v2' ? 'shell' : 'bash'
  host.model.queue({ toolCalls: [{ name, input: { command, description: 'run' } }] })
  await host.prompt(id, 'Run it.')
}

/** Prints enough for the host to keep it in a file, and gives a function that reads that file. */
async function longOutput(host, id) {
  await runCommand(host, id, printMuch('narwhal'))
  const files = filesHolding('narwhal 1').filter((path) => /shell|tool-output/.test(path))
  expect(files).toHaveLength(1)
  return () => readFileSync(join(home(), files[0]!), 'utf8')
}

describe.each(generations)('beside OpenCode %s', (generation) => {
  test.each(['--permanent', 'the trash'])(
    'erasing through %s leaves the text in no file of the home folder',
    async (how) => {
      await using host = await ownHost(generation, { plugin: true })
      const [id, other] = [await host.createSession({ title: 'About narwhal' }), await host.createSession()]
      await host.prompt(id, 'The narwhal is a secret.')
      await runCommand(host, id, 'echo narwhal')
      await runCommand(host, id, printMuch('narwhal'))
      if (generation === 'v2') await host.api('POST', `/api/session/${id}/shell`, { command: 'echo narwhal typed' })
      await runCommand(host, other, `echo dugong; ${printMuch('dugong')}`)
      // The list is a note in the session that asked for it, so that one is erased too.
      await host.command(id, 'list_sessions', '--text')
      cliJson('rename', other, 'Kept')
      const snapshot = cliJson('stores').find(({ kind }) => kind === 'snapshot').path
      for (const store of [host.store, snapshot]) cliJson('index', '--db', store)
      cliJson('stats')
      const othersFiles = filesHolding('dugong 1').filter((path) => /shell|tool-output/.test(path))
      expect(othersFiles).toHaveLength(1)
      expect(beyondHostLog('narwhal').join()).toMatch(/session-log/)
      await expect.poll(() => cli('delete', id, '--json').stdout).toContain('messages')

      const first = cliJson('delete', id, '--yes', ...(how === '--permanent' ? [how] : []))
      const { notes } = how === '--permanent' ? first : cliJson('trash', '--empty', '--yes')
      expect(beyondHostLog('narwhal')).toEqual([])
      expect(notes.join()).toContain('opencode/log')
      expect(existsSync(join(home(), othersFiles[0]!))).toBe(true)
      expect(await host.prompt(other, 'Still there?')).toBe('ok')
    },
  )

  test('an output file that a fork shares goes with the last of them', async () => {
    await using host = await ownHost(generation)
    const id = await host.createSession()
    const output = await longOutput(host, id)
    const before = output()
    const reply = await host.api('POST', `${generation === 'v2' ? '/api' : ''}/session/${id}/fork`, {})
    const fork = (reply.data ?? reply).id

    expect(cliJson('delete', id, '--permanent', '--yes').notes.join()).toContain(fork)
    expect(output()).toBe(before)
    cliJson('delete', fork, '--permanent', '--yes')
    expect(beyondHostLog('narwhal')).toEqual([])
  })

  test('erasing in a copy of the store leaves the files that the store itself needs', async () => {
    await using host = await ownHost(generation)
    const id = await host.createSession()
    const output = await longOutput(host, id)
    const before = output()
    const copy = join(home(), 'copy.db')
    sql(host.store, 'VACUUM INTO ?', copy)
    cliJson('delete', id, '--yes')
    expect(cliJson('delete', id, '--permanent', '--yes', '--db', copy).notes.join()).toContain('opencode.db')
    expect(output()).toBe(before)
  })

  test('a hard link is refused even where OPENCODE_DB names it', async () => {
    await using host = await ownHost(generation, { env: { HOME: home(), OPENCODE_DB: join(home(), 'work.db') } })
    const id = await host.createSession()
    process.env.OPENCODE_DB = join(home(), 'link.db')
    linkSync(host.store, process.env.OPENCODE_DB)
    for (const args of [[], ['delete', id, '--yes']]) expect(cli(...args).stderr).toMatch(/is a hard link.*work\.db/)
    expect(cliJson('archive', id, '--db', host.store).ids).toEqual([id])
  })
})

test('an erase names the output file of a v1 command that a crash cut off', async () => {
  await using host = await ownHost('v1')
  const id = await host.createSession()
  void runCommand(host, id, 'seq -f "narwhal %g" 30000; sleep 20').catch(() => {})
  const outputs = () => filesHolding('narwhal 1').filter((path) => path.includes('tool-output'))
  const previews = () => sql(host.store, `SELECT 1 FROM part WHERE data ->> '$.state.metadata.output' LIKE '...%'`)
  await expect.poll(() => outputs().length * previews().length, { timeout: 30_000 }).toBe(1)
  await host.stop('SIGKILL')

  expect(cliJson('delete', id, '--permanent', '--yes', '--force').notes.join()).toContain(outputs()[0])
})

test('a session that was in the trash during the upgrade comes back into view, and OpenCode 2 continues it', async () => {
  const store = copyFixture('v1')
  const id = idOf(store, 'Plain chat')
  cliJson('delete', id, '--yes')
  await using host = await ownHost('v2')
  await expect
    .poll(() => sql(store, `SELECT value FROM kv WHERE key = 'migration.v1-v2'`)[0]?.value)
    .toContain('completed')

  expect(cliJson('undelete', id).ids).toEqual([id])
  expect(cliJson('undo').summary).toBe('Undid the undelete of "Plain chat".')
  cliJson('undelete', id)
  cliJson('move', id, '--to', host.directory)
  await host.prompt(id, 'Go on.')
  expect(host.model.requests.at(-1)!.text).toContain('What is a write-ahead log?')
})

test('erasing takes the JSON files of the releases before SQLite', () => {
  const store = copyFixture('v1')
  const id = idOf(store, 'Plain chat')
  const write = (path, text) => {
    mkdirSync(dirname(join(dirname(store), 'storage', path)), { recursive: true })
    writeFileSync(join(dirname(store), 'storage', path), text)
  }
  for (const [session, message, text] of [
    [id, 'msg_1', 'narwhal'],
    ['ses_other', 'msg_2', 'dugong'],
  ]) {
    for (const path of [
      `session/global/${session}`,
      `session_diff/${session}`,
      `todo/${session}`,
      `message/${session}/${message}`,
      `part/${message}/prt_1`,
    ])
      write(`${path}.json`, text)
  }
  cliJson('delete', id, '--permanent', '--yes')
  expect([filesHolding('narwhal').length, filesHolding('dugong').length]).toEqual([0, 5])
})

test('a store too large to rewrite says so, and a reclaim then clears it', () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  sql(store, `INSERT INTO kv VALUES ('filler', zeroblob(70000000), 1, 1)`)
  say(store, id, 'narwhal '.repeat(5000))
  sql(store, `UPDATE session_message SET data = replace(data, 'narwhal ', '')`)
  expect(cliJson('delete', id, '--permanent', '--yes').notes.join()).toContain('run reclaim')
  expect(filesHolding('narwhal')).toEqual(['.local/share/opencode/opencode.db'])
  cliJson('reclaim', '--drop-backup', '--yes')
  expect(filesHolding('narwhal')).toEqual([])
})

test('a snapshot that is pruned takes its caches along', () => {
  const id = idOf(copyFixture('v2'), 'Plain chat')
  cliJson('rename', id, 'First')
  cliJson('index', '--db', cliJson('stores').at(-1).path)
  const caches = () =>
    readdirSync(join(process.env.XDG_CACHE_HOME!, 'opencode/list-sessions')).filter((name) => name.includes('auto'))
  expect(caches()).toHaveLength(1)
  for (const title of ['Second', 'Third', 'Fourth']) cliJson('rename', id, title)
  expect(caches()).toEqual([])
})

test("erasing leaves the output of another session's command that ran meanwhile and began alike", async () => {
  await using host = await ownHost('v2')
  const [id, other] = [await host.createSession(), await host.createSession()]
  const [started, go] = [join(home(), 'started'), join(home(), 'go')]
  const running = runCommand(
    host,
    id,
    `touch ${started}; until [ -e ${go} ]; do sleep 0.1; done; echo ready; echo narwhal`,
  )
  await expect.poll(() => existsSync(started)).toBe(true)
  await runCommand(host, other, 'echo ready')
  writeFileSync(go, '')
  await running

  cliJson('delete', id, '--permanent', '--yes')
  expect(filesHolding('ready').filter((path) => path.endsWith('.out'))).toHaveLength(1)
  expect(beyondHostLog('narwhal')).toEqual([])
})

test('an erase names a backup that has the messages under another id, and a sub-agent in the trash', () => {
  const store = copyFixture('v2')
  const [{ id: fork, source }] = sql(
    store,
    'SELECT id, fork_session_id AS source FROM session_v2 WHERE source IS NOT NULL',
  )
  const { path } = cliJson('backup')
  hostDelete(path, fork)
  hostDelete(store, source)
  expect(cliJson('delete', fork, '--permanent', '--yes').notes.join()).toContain(path.split('/').at(-1))

  const [{ id: child, parent }] = sql(store, 'SELECT id, parent_id AS parent FROM session_v2 WHERE parent IS NOT NULL')
  cliJson('delete', child, '--yes')
  expect(cliJson('delete', parent, '--permanent', '--yes').notes.join()).toContain(`${child} in the trash`)
})
