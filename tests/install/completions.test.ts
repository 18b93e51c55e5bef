import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { CLI, cli } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, KINDS, sql } from '../support/stores.ts'
import { openTerminal } from './terminal.ts'

const offered = (...words: string[]) =>
  cli('completions', 'fish', '--', ...words)
    .stdout.split('\n')
    .filter(Boolean)
    .map((line) => line.split('\t')[0])

test.each(KINDS)('each command is offered the sessions that it can act on, in a %s store', (kind) => {
  const store = copyFixture(kind, join(home(), 'other.db'))
  const [kept, archived, deleted] = ['Plain chat', 'Reverted idea', 'Delegate a survey'].map((title) =>
    idOf(store, title),
  )
  cli('archive', archived, '--db', store)
  cli('delete', deleted, '--yes', '--db', store)
  const ours = (...words: string[]) =>
    offered('--db', store, ...words).filter((id) => [kept, archived, deleted].includes(id))

  expect(ours('archive', '')).toEqual([kept])
  expect(ours('restore', '')).toEqual([archived])
  expect(ours('undelete', '')).toEqual([deleted])
  expect(ours('ses_')).toEqual([archived, kept])
  expect(ours('delete', kept, archived.slice(0, -3))).toEqual([archived])
  expect(ours('rename', kept, '')).toEqual([])
  expect(ours('undo', '')).toEqual([])
})

test('an unknown shell is wrong usage', () => {
  expect(cli('completions', 'csh')).toMatchObject({ status: 2, stderr: expect.stringContaining('bash, zsh, fish') })
})

/** Each loads the completions as docs/install.md says to. */
const SHELLS = {
  bash: { start: ['bash', '--norc'], load: `eval "$(opencode-session completions bash)"` },
  zsh: { start: ['zsh', '-f'], load: 'autoload -U compinit; compinit -u; source <(opencode-session completions zsh)' },
  fish: {
    start: ['fish', '--no-config', '--private'],
    load: 'set fish_autosuggestion_enabled 0; opencode-session completions fish | source',
  },
}

describe.each(Object.entries(SHELLS))('in %s, Tab', (_name, { start, load }) => {
  test('completes commands, options, values, paths and ids, and shows titles as text', async () => {
    const store = copyFixture('v2')
    sql(store, 'UPDATE session_v2 SET title = ? WHERE title = ?', 'Odd: $(touch ran) *\u001b[31m', 'Reverted idea')
    mkdirSync(join(home(), 'bin'))
    mkdirSync(join(home(), 'some-folder'))
    writeFileSync(join(home(), 'some-file.db'), '')
    symlinkSync(CLI, join(home(), 'bin/opencode-session'))
    const terminal = openTerminal(start, { PATH: `${join(home(), 'bin')}:${process.env.PATH}` })
    terminal.type(`${load}; printf '%s\\n' loaded | tr a-z A-Z\n`)
    await expect.poll(terminal.screen).toContain('LOADED')

    const [{ id: archived }] = sql(store, 'SELECT id FROM session_v2 WHERE time_archived')
    for (const [typed, completed] of [
      ['undel', 'undelete'],
      ['delete --perm', 'delete --permanent'],
      ['--sort cr', '--sort created'],
      ['--db some-fi', '--db some-file.db'],
      ['--project some', '--project some-folder/'],
      ['restore ', `restore ${archived}`],
    ]) {
      terminal.type(`opencode-session ${typed}\t`)
      await expect.poll(terminal.screen).toContain(`opencode-session ${completed}`)
      terminal.press('C-u')
    }

    terminal.type('opencode-session archive ses_d2c7')
    await expect
      .poll(
        () => {
          const screen = terminal.screen()
          terminal.press('Tab')
          return screen
        },
        { interval: 500 },
      )
      .toMatch(/ses_\w+ +(-- |\()?Odd: \$\(touch ran\) \*/)
  })
})
