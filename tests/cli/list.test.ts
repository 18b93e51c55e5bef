import { expect, test } from 'vitest'
import { displayWidth } from '../../src/cli/table.ts'
import { openTerminal } from '../install/terminal.ts'
import { CLI, cliJson } from '../support/cli.ts'
import { copyFixture, idOf, sql } from '../support/stores.ts'

test('the list fits 80 columns, with the id and the figure that it is sorted by', async () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  const long = '長い name '.repeat(20)
  sql(
    store,
    'UPDATE session_v2 SET title = ?, directory = ?, agent = ?, cost = 12.5 WHERE id = ?',
    long,
    `/${long}`,
    long,
    id,
  )
  const terminal = openTerminal([
    'sh',
    '-c',
    'stty cols 80; exec "$@"',
    'sh',
    process.execPath,
    CLI,
    '--sort',
    'cost',
    '-n',
    '2',
  ])
  await expect.poll(terminal.screen).toContain('Showing 2 of')
  expect(terminal.screen()).toContain(`${id} · $12.50`)
  expect(Math.max(...terminal.screen().split('\n').map(displayWidth))).toBe(80)
})

test('--since and --until go by when a session was last used', () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  sql(store, 'UPDATE session_v2 SET time_updated = ? WHERE id = ?', new Date(2020, 2, 5).getTime(), id)
  const listed = (...args) => cliJson(...args).map((session) => session.id)
  expect(listed('--since', 'march 2020', '--until', '2020-3-6')).toEqual([id])
  expect(listed('--until', '2020-3-5')).toEqual([])
  expect(listed('--since', '2021')).toEqual(listed().filter((other) => other !== id))
})
