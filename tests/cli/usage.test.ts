import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { chooseCommand } from '../../src/cli/arguments.ts'
import { takesValue } from '../../src/cli/command.ts'
import { COMMAND_NAMES, loadCommand } from '../../src/cli/commands.ts'
import { generateStore } from '../bench/generate.ts'
import { CLI, cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, idOf, KINDS, sessionRow, sessionTable, sql } from '../support/stores.ts'

const shell = (script, input?) =>
  spawnSync('bash', ['-o', 'pipefail', '-c', script], {
    input,
    encoding: 'utf8',
    env: { ...process.env, RUN: `${process.execPath} ${CLI}` },
  })

describe.each(KINDS)('on a %s store', (kind) => {
  test('the list shows id, project, agent, model, messages, todos, times and title', () => {
    const id = idOf(copyFixture(kind), 'Fix the greeting')
    const line = new RegExp(
      `^${id} +alpha +\\w+ +mock/gpt-5-demo +\\d+ +2/2 +2027-01-0\\d \\d\\d:\\d\\d +\\S.* Fix the greeting typo$`,
      'm',
    )
    // The second run takes the todos from its cache.
    for (const { stdout } of [cli(), cli()]) expect(stdout).toMatch(line)
    expect(cliJson('-n', '2')).toHaveLength(2)
    expect(new Set(cliJson('--project', '/tmp/demo/beta/').map(({ project }) => project))).toEqual(new Set(['beta']))
  })

  test('off a terminal, delete shows what it would do and exits 1', () => {
    const store = copyFixture(kind)
    const id = idOf(store, 'Delegate')
    sql(store, `UPDATE ${sessionTable(store)} SET share_url = 'https://example.com/s/1' WHERE parent_id = ?`, id)
    const { status, stdout, stderr } = cli('delete', id)
    expect([status, stderr]).toEqual([1, 'Nothing was changed; add --yes to go ahead.\n'])
    expect(stdout).toMatch(/\d messages and 1 sub-agent.*example.com\/s\/1 may stay public/s)

    expect(cli('delete', id, '--yes').status).toBe(0)
    expect(cli('trash', '--empty').status).toBe(1)
    expect(cli('trash').stdout).toContain(id)
    expect(cli('undelete', id).stdout).toBe('Brought back "Delegate a survey".\n')
  })
})

test('on a terminal, delete asks and takes Enter for no', () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  const answer = (typed) => shell(`script -qec "$RUN delete ${id}" /dev/null`, typed)
  expect(answer('\n')).toMatchObject({ status: 1, stdout: expect.stringContaining('Delete? [y/N]') })
  expect(sessionRow(store, id)).toBeDefined()
  expect(answer('y\n').status).toBe(0)
  expect(sessionRow(store, id)).toBeUndefined()
})

test.each([
  [['frobnicate'], 'neither a command nor a session id'],
  [['--nope'], 'not an option'],
  [['-n', '0'], 'whole number'],
  [['--state', 'busy'], 'one of working, archived, all'],
  [['--db'], 'needs a value'],
  [['--db', '--json'], 'needs a value'],
  [['archive'], 'argument is missing'],
  [['rename', 'ses_1', 'two', 'words'], 'one argument too many'],
  [['rename', 'ses_1', '  '], 'title is empty'],
])('%j is wrong usage', (args, cause) => {
  copyFixture('v2')
  expect(cli(...args)).toEqual({ status: 2, stdout: '', stderr: expect.stringContaining(cause) })
})

test('every command has help, which needs no store', () => {
  const overall = cli('--help').stdout
  for (const name of COMMAND_NAMES) {
    const { status, stdout } = cli(name, '--help')
    expect(status).toBe(0)
    expect(overall).toContain(stdout.split('\n')[0])
  }
})

test.each(COMMAND_NAMES)('the options of %s may stand before it, whatever their values', async (name) => {
  const options = Object.entries((await loadCommand(name)).options).filter(([, option]) => takesValue(option))
  const words = [['db'], ...options].flatMap(([option]) => [`--${option}`, 'backup'])
  expect(chooseCommand([...words, name]).name).toBe(name)
})

test('a store named by its whole path is found from a folder that has been removed', () => {
  const store = copyFixture('v2')
  const { stdout } = shell(`mkdir ~/gone; cd ~/gone; rmdir ~/gone; $RUN --db ${store}`)
  expect(stdout).toContain('Plain chat')
})

test('long output arrives whole through a slow pipe, and head ends it quietly', async () => {
  process.env.OPENCODE_DB = join(home(), 'many.db')
  await generateStore(
    process.env.OPENCODE_DB,
    'v2',
    { sessions: 1500, subagentShare: 0, projects: 2, messages: 2, toolOutputBytes: 10 },
    1,
  )
  expect(JSON.parse(shell('$RUN -n 5000 --json | dd bs=64').stdout)).toHaveLength(1500)
  expect(shell('$RUN -n 5000 | head -1')).toMatchObject({ status: 0, stderr: '' })
  expect(shell('$RUN -n 1400 2>&1 | head -1')).toMatchObject({ status: 0, stderr: '' })
  expect(cli().stderr).toContain('Showing 30 of 1,500')
})

test('a command whose reader has left still ends with its own status', () => {
  const id = idOf(copyFixture('v2'), 'Plain chat')
  expect(shell(`$RUN tag ${id} --add kept | true`)).toMatchObject({ status: 0, stderr: '' })
  expect(cliJson('--tag', 'kept')).toHaveLength(1)
  expect(shell(`$RUN delete ${id} | true`)).toMatchObject({ status: 1, stderr: expect.stringContaining('--yes') })
  expect(shell(`$RUN transcript ${id} --out - | true`)).toMatchObject({ status: 0, stderr: '' })
})

test('status --watch ends once its reader has left', () => {
  const store = copyFixture('v2')
  expect(shell(`timeout 20 $RUN status --watch --db ${store} | true`)).toMatchObject({ status: 0, stderr: '' })
})
