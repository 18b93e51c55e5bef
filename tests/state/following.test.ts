import { linkSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { releasedCli } from '../support/released.ts'
import { copyFixture, dumpTables, idOf } from '../support/stores.ts'

const released = releasedCli()

function moveAndLink(path, name = 'disk') {
  renameSync(path, join(home(), name))
  symlinkSync(join(home(), name), path)
}

const pins = (...args) => cliJson(...args).flatMap(({ id, pinned }) => (pinned ? id : []))

describe.each([
  ['this release', cliJson],
  ['release 0.2.0', released],
])('what %s kept', (_, run) => {
  function pinAndTrash(store, ...db) {
    const [pinned, trashed] = [idOf(store, 'Plain chat'), idOf(store, 'Fix the greeting')]
    const before = dumpTables(store)
    run('pin', pinned, ...db)
    run('delete', trashed, '--yes', ...db)
    return { pinned, trashed, before }
  }

  test.each([
    ['data folder', dirname],
    ['folder above it', (store) => dirname(dirname(store))],
    ['file', (store) => store],
  ])('follows a store whose %s was moved and linked', (_, moved) => {
    const store = copyFixture('v2')
    const { pinned, trashed, before } = pinAndTrash(store)
    run('-s', 'log')
    moveAndLink(moved(store))

    const plan = cliJson('clean', '--older-than', '2040-01-01', '--delete', '--dry-run')
    expect(plan.skipped.map(({ session }) => session.id)).toContain(pinned)
    expect(cliJson('trash').map(({ id }) => id)).toEqual([trashed])
    expect(cliJson('stores').filter(({ kind }) => kind === 'snapshot')).toHaveLength(1)
    const caches = readdirSync(join(process.env.XDG_CACHE_HOME!, 'opencode/list-sessions'))
    expect(caches.filter((name) => name !== 'code').length).toBeLessThan(2)
    cliJson('undo')
    expect(dumpTables(store)).toEqual(before)
  })

  test('follows a store outside the data folder that is named by its old path', () => {
    const store = copyFixture('v2', join(home(), 'elsewhere/work.db'))
    const { pinned } = pinAndTrash(store, '--db', store)
    moveAndLink(dirname(store))
    expect(pins('--db', store)).toEqual([pinned])
  })

  test('still tells its own exports from the files of others once the store has moved', () => {
    const store = copyFixture('v2')
    const exported = (program) => program('export', '--all').files.map(({ path }) => path)
    const paths = exported(run)
    moveAndLink(dirname(store))
    expect(exported(cliJson)).toEqual(paths)
  })

  test('is not taken over by another store of the same name', () => {
    const other = copyFixture('v2', join(home(), 'elsewhere/opencode.db'))
    const { pinned } = pinAndTrash(other, '--db', other)
    copyFixture('v2')
    expect([pins(), pins('--db', other)]).toEqual([[], [pinned]])
  })
})

test('state follows a data folder that was moved with no link left behind', () => {
  const id = idOf(copyFixture('v2'), 'Plain chat')
  cliJson('pin', id)
  renameSync(process.env.XDG_DATA_HOME!, join(home(), 'disk'))
  process.env.XDG_DATA_HOME = join(home(), 'disk')
  expect(pins()).toEqual([id])
})

test('the two folders that release 0.2.0 kept for a store that moved are joined, in order', () => {
  const store = copyFixture('v2')
  const before = dumpTables(store)
  const ids = ['Plain chat', 'Reverted', 'Fix the greeting', 'Cache design'].map((title) => idOf(store, title))
  released('pin', ids[0])
  released('delete', ids[1], '--yes')
  moveAndLink(dirname(store))
  released('pin', ids[2])
  released('delete', ids[3], '--yes')

  expect(pins().sort()).toEqual([ids[0], ids[2]].sort())
  expect(cliJson('trash').map(({ id }) => id)).toEqual([ids[3], ids[1]])
  expect(ids.flatMap(() => cliJson('undo').ids)).toEqual(ids.toReversed())
  expect(dumpTables(store)).toEqual(before)
})

describe('a hard link', () => {
  test.each(['elsewhere.db', '.local/share/opencode/opencode-dev.db'])(
    'to the store is refused as %s, and its own name works',
    (name) => {
      const store = copyFixture('v2')
      const [id, link] = [idOf(store, 'Plain chat'), join(home(), name)]
      linkSync(store, link)
      for (const args of [[], ['undo'], ['delete', id, '--yes'], ['backup']])
        expect(cli(...args, '--db', link).stderr).toMatch(/is a hard link.*write-ahead log.*opencode\.db/)
      expect(cliJson('delete', id, '--yes').ids).toEqual([id])
    },
  )

  test('between backups can be read, but not changed', () => {
    const monday = copyFixture('v2', join(home(), 'monday/opencode.db'))
    mkdirSync(join(home(), 'tuesday'))
    linkSync(monday, join(home(), 'tuesday/opencode.db'))
    const [{ id }] = cliJson('--db', monday)
    expect(cli('archive', id, '--db', monday).stderr).toContain('is a hard link')
  })
})

test('state follows a linked store file through a second move and back, but not to another store', () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  cliJson('pin', id)
  const relink = (target) => {
    rmSync(store)
    symlinkSync(target, store)
  }
  moveAndLink(store, 'first.db')
  expect(pins()).toEqual([id])
  relink(copyFixture('v2', join(home(), 'other.db')))
  expect(pins()).toEqual([])
  renameSync(join(home(), 'first.db'), join(home(), 'second.db'))
  relink(join(home(), 'second.db'))
  expect(pins()).toEqual([id])
  renameSync(join(home(), 'second.db'), store)
  expect(pins()).toEqual([id])
})
