import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { inWindowWords, NAMES } from '../../popup/state/window-words.ts'
import { REPO } from '../support/home.ts'

test.each([
  ['until backup --to DIR --keep 0d prunes it', 'until “Back up”, keeping 0 days, prunes it'],
  ['until you run backup --to or sync', 'until you run “Back up” or sync'],
  ['deleted from this store; recover one by its id.', 'deleted from this store; select one and choose “Recover”.'],
  ['opencode-session undelete ses_1 brings it back', '“Restore”, in the trash, brings it back'],
  ['run opencode-session recover --all --from ~/my bk --as-of 2027', 'run “Browse a backup” on ~/my bk, as of 2027'],
  ['which reclaim --drop-backup drops', 'which “Reclaim disk space” drops'],
  ['Stays: the event log, 1.2 MB, unless you choose --events.', 'Stays: the event log, 1.2 MB.'],
  ['if OpenCode crashed, start it again, or use opencode-session with --force', 'if OpenCode crashed, start it again'],
  ['no session tables; point --db or OPENCODE_DB at one.', 'no session tables; choose another with “Switch store”.'],
  ['has the id "x"; opencode-session trash lists the exact ids.', 'has the id "x".'],
  ['with the id "x"; opencode-session ses_1 --all lists them.', 'with the id "x".'],
  ['a store; recover --all --from takes', 'a store; the command opencode-session recover --all --from takes'],
])('a note that says %j names what the window has', (note, said) => {
  expect(inWindowWords(note)).toBe(said)
})

test("a title that names a command stays the user's own", () => {
  const title = '"Fix opencode-session repair and backup --verify"'
  expect(inWindowWords(`${title} is in the trash; opencode-session undelete ses_1 brings it back.`)).toBe(
    `${title} is in the trash; “Restore”, in the trash, brings it back.`,
  )
})

/** The lines of code of the core, without the doors, and with a word in place of each plain value. */
const coreLines = globSync('src/**/*.ts', { cwd: REPO })
  .filter((file) => !/^src\/(cli|plugin|tui|setup)\//.test(file))
  .flatMap((file) =>
    readFileSync(join(REPO, file), 'utf8')
      .split('\n')
      .filter((line) => !/^\s*(\/\/|\/?\*)/.test(line))
      .map((line) => ({ file, line: line.replaceAll('"', "'").replace(/\$\{\w+\}/g, 'x') })),
  )

test('every name replaces words that the core still says', () => {
  expect(NAMES.filter(([cli]) => !coreLines.some(({ line }) => line.search(cli) >= 0))).toEqual([])
})

const LEFT_AS_THEY_ARE = [
  // Only the CLI can ask for what these answer.
  /undo --skip|--as-of goes with|use --text-from|--since is the earlier end/,
  // These are about how the program is started.
  /name a file with --db|with a Node from/,
  // The window has its own words for the choices of a reclaim and the causes of disk use.
  /^src\/(maintenance\/reclaim\/plan-lines|reports\/disk\/causes)\.ts/,
  // These are arguments for other programs.
  /run\('git'|ownServerFlags/,
]

test('the core names no command or option that the window would show as it is', () => {
  const namesCli = /opencode-session [a-z]|[ '`]--[a-z]{2}/
  const shown = coreLines.map(({ file, line }) => `${file}: ${inWindowWords(line).replace(/the command .*/, '')}`)
  expect(shown.filter((line) => namesCli.test(line) && !LEFT_AS_THEY_ARE.some((left) => left.test(line)))).toEqual([])
})
