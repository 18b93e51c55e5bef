import { spawnSync } from 'node:child_process'
import { readFileSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, test } from 'vitest'
import { undoPath } from '../../src/support/paths.ts'
import { CLI, cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, dumpTables, idOf, sql } from '../support/stores.ts'

function expectOneSentence({ status, stderr }, cause) {
  expect(stderr).toMatch(cause)
  expect(stderr).toMatch(/^[^\n]+; [^\n]+\n$/)
  expect(status).toBe(1)
}

/** Runs a script with mounts of its own, which bind root too. `$RUN` is the CLI. */
function withOwnMounts(script) {
  const env = { ...process.env, RUN: `${process.execPath} ${CLI}` }
  return spawnSync('unshare', ['--map-root-user', '--mount', 'sh', '-ec', script], { env, encoding: 'utf8' })
}

test('a missing, foreign or damaged store is named as such', () => {
  const path = join(home(), 'some.db')
  expectOneSentence(cli('--db', path), /There is no OpenCode store at .*some\.db/)
  expectOneSentence(cli('--db', home()), /is not a file/)
  sql(path, 'CREATE TABLE session (token TEXT)')
  expectOneSentence(cli('archive', 'ses_1', '--db', path), /is not an OpenCode store/)
  writeFileSync(path, 'Just some text, long enough to have been a header. '.repeat(20))
  expectOneSentence(cli('--db', path), /some\.db is not a SQLite database/)
  truncateSync(copyFixture('v2', path), 50_000)
  expectOneSentence(cli('--db', path), /some\.db is damaged/)
})

test('a locked store changes nothing, now or later', () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  const before = dumpTables(store)
  const holder = new DatabaseSync(store)
  holder.exec('BEGIN IMMEDIATE')
  expect(cliJson()).toHaveLength(12)
  expectOneSentence(cli('delete', id, '--yes'), /has .*opencode\.db locked/)
  holder.close()
  expect(cli('undo').stderr).toContain('nothing to undo')
  expect(dumpTables(store)).toEqual(before)
})

test('a store on a read-only disk can be listed, and a change says why not', () => {
  const store = copyFixture('v2', join(home(), 'frozen/opencode.db'))
  const id = idOf(store, 'Plain chat')
  const frozen = (command) =>
    withOwnMounts(`mount --bind -o ro "$HOME/frozen" "$HOME/frozen"; $RUN --db "${store}" ${command}`)
  expect(frozen('').stdout).toContain(id)
  expectOneSentence(frozen(`archive ${id}`), /read-only/)
  expect(cli('undo', '--db', store).stderr).toContain('nothing to undo')
})

test.each(['auto', 'never'])('on a full disk nothing changes, with snapshots set to %s', (policy) => {
  const store = copyFixture('v2', join(home(), 'store/opencode.db'))
  const before = dumpTables(store)
  process.env.OPENCODE_SESSION_SNAPSHOT = policy
  for (const room of ['4k', '40k', '160k']) {
    const script = `mkdir -p "$XDG_DATA_HOME"; mount -t tmpfs -o size=${room} none "$XDG_DATA_HOME"
      $RUN --db "${store}" delete ${idOf(store, 'Fix the')} --yes`
    expectOneSentence(withOwnMounts(script), /full|free space/)
    expect(dumpTables(store)).toEqual(before)
  }
})

/** Leaves a file as a kill does in the middle of a write outside WAL mode, such as the one that turns that mode on. */
function killWhileWriting(path) {
  const write = `PRAGMA journal_mode = DELETE; PRAGMA cache_size = 1; BEGIN; CREATE TABLE filler AS SELECT zeroblob(900000)`
  const script = `new (require('node:sqlite').DatabaseSync)(process.argv[1]).exec('${write}'); process.kill(process.pid, 9)`
  expect(spawnSync(process.execPath, ['-e', script, path]).signal).toBe('SIGKILL')
  expect(readFileSync(`${path}-journal`).length).toBeGreaterThan(0)
}

test("a kill's journal beside the undo file stops no reading, and one beside the store is named and left", () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  cliJson('delete', id, '--yes')
  killWhileWriting(undoPath(store))
  expect(cliJson('trash')).toMatchObject([{ id }])

  killWhileWriting(store)
  const before = readFileSync(store)
  expectOneSentence(cli(), /was stopped while it wrote to/)
  expect(readFileSync(store).equals(before)).toBe(true)
})

test('a damaged or newer undo file stops changes, is left as it is, and does not stop the list', () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  cliJson('archive', id)
  sql(undoPath(store), 'PRAGMA user_version = 99')
  expectOneSentence(cli('restore', id), /newer release/)

  const damaged = readFileSync(undoPath(store)).fill(7, 100)
  writeFileSync(undoPath(store), damaged)
  expectOneSentence(cli('restore', id), /undo file .* is damaged/)
  expectOneSentence(cli('trash'), /undo file .* is damaged/)
  expect(readFileSync(undoPath(store)).equals(damaged)).toBe(true)
  expect(cliJson()).toHaveLength(12)
})

test('paths with spaces, ?, # and other scripts work', () => {
  const folder = join(home(), 'my café?mode=ro#1 %20 日本')
  process.env.XDG_DATA_HOME = folder
  const store = copyFixture('v2')
  const before = dumpTables(store)
  cliJson('delete', idOf(store, 'Plain chat'), '--yes')
  expect(cliJson('backup').path).toContain(folder)
  cliJson('undo')
  expect(dumpTables(store)).toEqual(before)
})
