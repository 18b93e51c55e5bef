import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { CLI, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { copyFixture, dumpTables, idOf } from '../support/stores.ts'

/** Runs the CLI where the home folder is mounted read-only, which binds root too. */
function inFrozenHome(...args) {
  const script = 'mount --bind -o ro "$HOME" "$HOME"; exec "$@"'
  const unshare = ['--map-root-user', '--mount', 'sh', '-ec', script, 'sh', process.execPath, CLI, ...args]
  const { status, stdout, stderr } = spawnSync('unshare', unshare, { encoding: 'utf8' })
  return { args, status, stdout, stderr }
}

test.each(['new', 'used'])('in a %s home that is read-only, reading works and writing says why not', (state) => {
  const store = copyFixture('v2')
  const [id, other] = [idOf(store, 'Fix the'), idOf(store, 'Plain chat')]
  if (state === 'used') for (const args of [['delete', other, '--yes'], ['index'], ['stats']]) cliJson(...args)
  const before = dumpTables(store)

  const reads = [
    [[id], 'Fix the'],
    [['-s', 'Helo'], 'Fix the'],
    [['stats'], 'Fix the'],
    [['disk'], 'Fix the'],
    [['trash'], state === 'used' ? other : 'empty'],
    [['transcript', id, '--out', '-'], 'Fix the'],
  ]
  for (const [args, shown] of reads)
    expect.soft(inFrozenHome(...args)).toMatchObject({ args, status: 0, stdout: expect.stringContaining(shown) })

  const writes = [
    ['delete', id, '--yes'],
    ['reclaim', '--yes'],
    ['backup'],
    ['index'],
    ['export', id],
    ['transcript', id, '--out', join(home(), 'out')],
  ]
  for (const args of writes)
    expect
      .soft(inFrozenHome(...args))
      .toMatchObject({ args, status: 1, stderr: expect.stringMatching(/^[^\n]*(read-only|permission)[^\n]*\n$/) })
  expect(dumpTables(store)).toEqual(before)
})
