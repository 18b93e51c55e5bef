import { mkdirSync, readdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { cli, cliJson } from '../support/cli.ts'
import { hostDelete } from '../support/history.ts'
import { home } from '../support/home.ts'
import { releasedCli } from '../support/released.ts'
import { copyFixture, dumpTables, idOf, KINDS, sql } from '../support/stores.ts'

const released = releasedCli()

test.each(KINDS)(
  'the trash, pins, snapshots and undo records that release 0.2.0 wrote for a %s store open whole',
  (kind) => {
    const store = copyFixture(kind)
    const [chat, fix, reverted] = ['Plain chat', 'Fix the greeting', 'Reverted'].map((title) => idOf(store, title))
    mkdirSync(join(home(), 'moved'))
    const changes = [
      ['pin', chat],
      ['rename', chat, 'Another title'],
      ['archive', reverted],
      ['move', reverted, '--to', join(home(), 'moved')],
      ['delete', fix, '--yes'],
      ['undelete', fix],
      ['delete', fix, chat, '--yes'],
    ]
    const states = changes.map((args) => [dumpTables(store), released(...args)][0])
    released('backup')

    // Reading leaves the file as it is, and the first change migrates it.
    expect(cliJson('trash')).toEqual(released('trash'))
    expect(cliJson('stores').map(({ path }) => path)).toEqual(released('stores').map(({ path }) => path))
    for (const [index, before] of [...states.entries()].reverse()) {
      if (index === 0) expect(cliJson('--sort', 'updated')[0]).toMatchObject({ id: chat, pinned: true })
      cliJson('undo')
      expect(dumpTables(store)).toEqual(before)
    }
    expect(cli('undo').stderr).toContain('nothing to undo')
  },
)

test('a delete that was undone in release 0.2.0 no longer counts as meant', () => {
  const store = copyFixture('v2')
  const [id, other] = [idOf(store, 'Plain chat'), idOf(store, 'Reverted')]
  released('delete', id, '--yes')
  released('undo')
  cliJson('archive', other)
  hostDelete(store, id)
  expect(cliJson('stranded')).toMatchObject([{ id, deleted: false }])
})

test('files that release 0.2.0 saved are still known as ours', () => {
  const id = idOf(copyFixture('v2'), 'Plain chat')
  const out = join(home(), 'out')
  const paths = ({ files }) => files.map(({ path }) => path)
  const exported = paths(released('export', '--all', '--out', out))
  const transcript = paths(released('transcript', id, '--out', out))
  const names = readdirSync(out)
  expect(paths(cliJson('export', '--all', '--out', out))).toEqual(exported)
  expect(paths(cliJson('transcript', id, '--out', out))).toEqual(transcript)
  expect(readdirSync(out)).toEqual(names)
})

test('an undo file of a later release is refused and left alone', () => {
  const store = copyFixture('v2')
  cliJson('pin', idOf(store, 'Plain chat'))
  const root = join(dirname(store), 'list-sessions')
  const file = join(root, readdirSync(root)[0]!, 'undo.db')
  sql(file, 'PRAGMA user_version = 99')
  const before = dumpTables(file)
  expect(cli('undo').stderr).toContain('newer release')
  expect(dumpTables(file)).toEqual(before)
})
