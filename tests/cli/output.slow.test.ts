// All that the CLI prints. After a change that users are meant to see, run this file with `-u` and read the diff.
import { utimesSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { COMMAND_NAMES } from '../../src/cli/commands.ts'
import { home, REPO } from '../support/home.ts'
import { makeRepository } from '../support/host-project.ts'
import { copyFixture, idOf, KINDS } from '../support/stores.ts'
import { record } from './recording.ts'

const WRITTEN = Date.parse('2027-01-02T00:00:00Z') / 1000

const matches = (name, commands) => expect(record(commands)).toMatchFileSnapshot(`output/${name}.txt`)
const inBothForms = (commands) => commands.flatMap((command) => [command, `${command} --json`])

test('help', () => {
  const named = COMMAND_NAMES.filter((name) => !['list', 'show', 'search'].includes(name))
  return matches('help', ['--help', 'ses_x --help', '-s word --help', ...named.map((name) => `${name} --help`)])
})

test('completions', () => {
  const id = idOf(copyFixture('v2'), 'Plain chat')
  const scripts = ['bash', 'zsh', 'fish'].map((shell) => `completions ${shell}`)
  return matches('completions', [...scripts, `completions bash -- archive ${id.slice(0, 10)}`])
})

test('errors', () => {
  const id = idOf(copyFixture('v2'), 'Plain chat')
  return matches('errors', [
    ...inBothForms(['ses_missing', '--db missing.db', 'undo']),
    ...['archve', '--colour', '-n many', '--sort height', '--project nowhere', '-s ( --regex', '-s a --since soon'],
    ...['archive', `archive ${id} ses_missing`, `rename ${id}`, `undelete ${id}`, `delete ${id}`, 'clean --archive'],
    ...[`move ${id} --to nowhere`, 'transcript ses_missing', 'export', 'usage --by colour', 'recover ses_missing'],
    ...['fork ses_missing', `fork ${id} --at msg_missing`, `resume ${id}`, 'usage --since today --until yesterday'],
    ...['completions csh', 'setup --now', ['--db', join(REPO, 'LICENSE')]],
  ])
})

describe.each(KINDS)('on the %s fixture', (kind) => {
  function sessions() {
    const store = copyFixture(kind)
    const [chat, tools, parent] = ['Plain chat', 'Fix the greeting', 'Delegate'].map((title) => idOf(store, title))
    return { chat, tools, parent }
  }

  test('finding and saving', () => {
    const { tools, parent } = sessions()
    return matches(`${kind}-reading`, [
      ...inBothForms(['', tools, '-s greeting', '-s gre+t --regex --tool-output', 'index']),
      ...['--sort size --subagents', '--sort cost -n 4', '--sort name --state archived', '-s nowhere-to-be-found'],
      ...inBothForms([`transcript ${parent} --out saved`, `export ${parent} --out saved`]),
      `transcript ${parent} --out -`,
    ])
  })

  test('reports', () => {
    const { tools } = sessions()
    // `disk` comes first, since it would list the caches that the others leave, in order of their size.
    const commands = [
      'disk',
      'stats',
      `stats ${tools}`,
      'usage',
      'usage --by model',
      'usage --by session',
      'status',
      'doctor',
    ]
    return matches(`${kind}-reports`, inBothForms(commands))
  })

  test.each(['text', 'json'])('changes, as %s', (form) => {
    const { chat, parent } = sessions()
    makeRepository(join(home(), 'moved'), 'moved')
    copyFixture('1.18.33', join(home(), 'old.db'))
    const commands = [
      ...[`archive ${chat}`, `restore ${chat}`, `rename ${chat} Renamed`, 'undo', `pin ${chat}`, `unpin ${chat}`],
      ...['move', `move ${parent} --to moved`, `delete ${parent} --yes`, 'trash', `undelete ${parent}`],
      ...['clean --older-than 1d --archive --dry-run', 'clean --empty --delete --yes', 'trash --empty --yes'],
      ...[
        'stranded',
        'stranded --from old.db',
        'recover --all --from old.db',
        'reclaim --v1-tables --events --dry-run',
        'backup',
      ],
    ]
    return matches(`${kind}-changes-${form}`, form === 'json' ? commands.map((words) => `${words} --json`) : commands)
  })
})

test('stores', () => {
  for (const kind of KINDS) {
    const path = copyFixture(
      kind,
      join(process.env.XDG_DATA_HOME, `opencode/opencode${kind === 'v2' ? '' : `-${kind}`}.db`),
    )
    utimesSync(path, WRITTEN, WRITTEN + KINDS.indexOf(kind))
  }
  return matches('stores', inBothForms(['stores']))
})
