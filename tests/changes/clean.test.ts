import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { clean, planClean } from '../../src/changes/clean.ts'
import { DAY } from '../../src/support/format.ts'
import { cli, cliJson } from '../support/cli.ts'
import { home } from '../support/home.ts'
import { makeRepository } from '../support/host.ts'
import { age, copyFixture, dumpTables, idOf, KINDS, sessionTable, sql } from '../support/stores.ts'

/** A store in which everything happened 100 days ago. */
function agedStore(kind) {
  const store = copyFixture(kind)
  const messages = kind === 'v1' ? 'message' : 'session_message'
  age(store, 100)
  const use = (id) => sql(store, `UPDATE ${messages} SET time_created = ? WHERE session_id = ?`, Date.now() - DAY, id)
  return { store, use }
}

describe.each(KINDS)('in a %s store', (kind) => {
  test.each(['--archive', '--delete'])(
    'clean %s takes what is old, lists what it skips, and has one undo',
    (action) => {
      const { store, use } = agedStore(kind)
      const [busy, pinned, current, touched] = ['Delegate', 'Reverted', 'Cache', 'Plain chat'].map((title) =>
        idOf(store, title),
      )
      use(idOf(store, 'Survey the repo'))
      cliJson('pin', pinned)
      cliJson('rename', touched, 'Renamed today')
      const before = dumpTables(store)
      const command = ['clean', '--older-than', '30d', action, '--current', current]

      const preview = cli(...command)
      expect(preview.status).toBe(1)
      expect(preview.stdout).toMatch(new RegExp(`Skipped .*${pinned}.*it is pinned`))
      expect(preview.stdout).toMatch(new RegExp(`Skipped .*${current}.*it is the current session`))
      const planned = cliJson(...command, '--dry-run', '--yes').sessions.map(({ id }) => id)
      expect(dumpTables(store)).toEqual(before)

      const { ids, notes } = cliJson(...command, '--yes')
      expect([ids, notes.length]).toEqual([planned, 2])
      expect(
        cliJson('--state', 'working')
          .map(({ id }) => id)
          .sort(),
      ).toEqual([busy, pinned, current].sort())
      cliJson('undo')
      expect(dumpTables(store)).toEqual(before)
    },
  )

  test('conditions narrow one another, and one is needed', () => {
    copyFixture(kind)
    const found = (...conditions) =>
      cliJson('clean', ...conditions, '--delete', '--dry-run').sessions.map(({ label }) => label)
    expect(found('--empty')).toEqual(['Untitled session'])
    expect(found('--empty', '--project', '/tmp/demo/beta')).toEqual([])
    expect(cli('clean', '--delete', '--yes').status).toBe(2)
    expect(cli('clean', '--empty', '--yes').status).toBe(2)
  })

  test('pinned sessions come first in any order, and a pin can be undone', () => {
    const id = idOf(copyFixture(kind), 'Old spike')
    cliJson('pin', id)
    for (const sort of ['updated', 'name', 'size'])
      expect(cliJson('--sort', sort, '-n', '1')).toMatchObject([{ id, pinned: true }])
    cliJson('unpin', id)
    expect(cliJson()[0].id).not.toBe(id)
    cliJson('undo')
    expect(cli('--sort', 'updated').stdout.split('\n')[1]).toContain('[pinned]')
  })
})

test.each(KINDS)('in a %s store a new fork of an old session is not old', async (kind) => {
  const { store } = agedStore(kind)
  sql(store, `UPDATE ${sessionTable(store)} SET time_created = ? WHERE title LIKE '%fork%'`, Date.now())
  const { sessions } = await planClean({ store, action: 'delete', before: Date.now() - 30 * DAY })
  expect(sessions.map(({ label }) => label).filter((label) => label.startsWith('Plain'))).toEqual(['Plain chat'])
})

test('--project takes a whole repository only for a folder that is really in it', () => {
  const store = copyFixture('v2')
  const repository = makeRepository(join(home(), 'alpha'))
  mkdirSync(join(repository, 'src'))
  sql(store, `UPDATE session_v2 SET directory = ? WHERE directory LIKE '%alpha'`, repository)
  const found = (folder) => cliJson('clean', '--project', join(repository, folder), '--delete', '--dry-run').sessions
  expect(found('src')).toHaveLength(7)
  expect(() => found('typo')).toThrow('There is no folder')
})

test('only what was shown and still matches is cleaned', async () => {
  const { store, use } = agedStore('v2')
  const request = { store, action: 'delete', before: Date.now() - 30 * DAY } as const
  const [first, second] = (await planClean(request)).sessions.filter(({ messages }) => messages > 0).map(({ id }) => id)
  use(first)
  expect((await clean({ ...request, ids: [first!, second!] })).ids).toEqual([second])
})

test('a session with a prompt that still waits is not empty', async () => {
  const store = copyFixture('v2')
  const request = { store, action: 'delete', empty: true } as const
  const [empty] = (await planClean(request)).sessions
  sql(store, `INSERT INTO session_inbox VALUES ('i', ?, 'user', '{}', 'queue', 1, 1)`, empty!.id)
  expect((await planClean(request)).sessions).toEqual([])
})
