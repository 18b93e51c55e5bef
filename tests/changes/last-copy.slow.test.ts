import { existsSync } from 'node:fs'
import { beforeEach, describe, expect, test } from 'vitest'
import { cli, cliJson } from '../support/cli.ts'
import { backUp, hostDelete, say, sessionsSaying } from '../support/history.ts'
import { copyFixture, idOf, KINDS, sql } from '../support/stores.ts'

// As on a large store, where no snapshot hides a loss.
beforeEach(() => {
  process.env.OPENCODE_SESSION_SNAPSHOT = 'never'
})

function reclaimed(store) {
  sql(store, 'CREATE TABLE filler AS SELECT zeroblob(100000)')
  sql(store, 'DROP TABLE filler')
  return cliJson('reclaim', '--yes').backup.path
}

describe.each(KINDS)('on a %s store', (kind) => {
  function longerVersionInTrash() {
    const store = copyFixture(kind)
    const id = idOf(store, 'Fix the greeting')
    const restore = backUp(store)
    say(store, id, 'said after the backup')
    cliJson('delete', id, '--yes')
    restore()
    return { store, id }
  }

  test('a trashed version extends the one from a backup, and undo takes only that', () => {
    const { store, id } = longerVersionInTrash()
    const { ids, notes } = cliJson('undelete', id)
    expect(sessionsSaying(store, 'said after the backup')).toEqual(ids)
    expect(ids).toEqual([id])
    expect(notes.join()).toContain('only the rest was added')
    // The v1 rows of the migrated store are in it already.
    expect(cliJson('trash')).toEqual([])

    expect(cliJson('undo').ids).toEqual(ids)
    expect(cliJson('trash').map((entry) => entry.id)).toEqual(ids)
    expect(cli(id).status).toBe(0)
  })

  test('erasing the version from a backup leaves the one in the trash, and says so', () => {
    const { store, id } = longerVersionInTrash()
    expect(cliJson('delete', id, '--permanent', '--yes').notes.join()).toContain(`${id} in the trash`)
    cliJson('undelete', id)
    expect(sessionsSaying(store, 'said after the backup')).toEqual([id])
  })

  test('of two versions in the trash, the longer comes back under its id and the shorter adds nothing', () => {
    const { store, id } = longerVersionInTrash()
    cliJson('delete', id, '--yes')
    expect(cliJson('undelete', id).ids).toEqual([id])
    expect(sessionsSaying(store, 'said after the backup')).toEqual([id])
    expect(cliJson('trash')).toEqual([])
  })

  test('a session that came back and was then deleted by OpenCode is stranded in the old file', () => {
    const store = copyFixture(kind)
    const id = idOf(store, 'Fix the greeting')
    say(store, id, 'only here')
    cliJson('delete', id, '--yes')
    cliJson('undo')
    const oldFile = reclaimed(store)
    hostDelete(store, id)

    expect(cliJson('stranded')).toContainEqual(expect.objectContaining({ id, deleted: false, reason: 'snapshot' }))
    expect(cli('reclaim', '--drop-backup', '--yes').stderr).toContain('that the store no longer has')
    cliJson('recover', id, '--from', oldFile)
    expect(sessionsSaying(store, 'only here')).toEqual([id])
    cliJson('reclaim', '--drop-backup', '--yes')
    expect(existsSync(oldFile)).toBe(false)
  })

  test.each(['left', 'trashed', 'erased'])(
    'an old file with later messages stays when an older version is %s',
    (fate) => {
      const store = copyFixture(kind)
      const id = idOf(store, 'Fix the greeting')
      const restore = backUp(store)
      say(store, id, 'a later message')
      const oldFile = reclaimed(store)
      restore()
      if (fate !== 'left') cliJson('delete', id, '--yes', ...(fate === 'erased' ? ['--permanent'] : []))

      expect(cli('reclaim', '--drop-backup', '--yes').status).toBe(1)
      expect(cliJson('stranded').map((session) => session.id)).toContain(id)
      if (fate === 'trashed') cliJson('undelete', id)
      cliJson('recover', id, '--from', oldFile)
      expect(sessionsSaying(store, 'a later message')).toHaveLength(1)
      cliJson('reclaim', '--drop-backup', '--yes')
    },
  )

  test('an old file stays when a message differs only in its words', () => {
    const store = copyFixture(kind)
    say(store, idOf(store, 'Fix the greeting'), 'version A')
    reclaimed(store)
    sql(
      store,
      `UPDATE ${kind === 'v1' ? 'part' : 'session_message'} SET data = replace(data, 'version A', 'version B')`,
    )
    expect(cli('reclaim', '--drop-backup', '--yes').status).toBe(1)
  })

  test('an old file goes when all that it alone has was erased', () => {
    const store = copyFixture(kind)
    const oldFile = reclaimed(store)
    expect(cliJson('delete', idOf(store, 'Fix the greeting'), '--permanent', '--yes').notes.join()).toContain(
      '--drop-backup',
    )
    cliJson('delete', idOf(store, 'Plain chat'), '--yes')
    cliJson('trash', '--empty', '--yes')
    cliJson('reclaim', '--drop-backup', '--yes')
    expect(existsSync(oldFile)).toBe(false)
  })
})

test('the trash and the question count what OpenCode 1 has added since the migration', () => {
  const store = copyFixture('migrated')
  const id = idOf(store, 'Fix the greeting')
  const shown = () => JSON.parse(cli('delete', id, '--permanent', '--json').stdout).messages
  const before = shown()
  expect(before).toBe(cliJson(id).session.messages)
  say(store, id, 'said in OpenCode 1', 'session')
  expect(shown()).toBe(before + 1)
  cliJson('delete', id, '--yes')
  expect(cliJson('trash')[0].messages).toBe(before + 1)
})

test('a session of OpenCode 2 stays in the trash of a store that OpenCode 1 wrote', () => {
  const id = idOf(copyFixture('v2'), 'Plain chat')
  cliJson('delete', id, '--yes')
  copyFixture('v1')
  expect(cli('undelete', id).stderr).toContain('start OpenCode 2 once')
  expect(cliJson('trash')).toHaveLength(1)
})

test('a session of OpenCode 1 comes back converted into a new store, and its own rows stay in the trash', () => {
  const id = idOf(copyFixture('v1'), 'Plain chat')
  cliJson('delete', id, '--yes')
  const store = copyFixture('v2')
  expect(cliJson('undelete', id).notes.join()).toContain('stays in the trash too')
  expect(sessionsSaying(store, 'What is a write-ahead log?')).toContain(id)
})

test('a queued prompt is a message like any other: it keeps an old file, and comes back with a copy', () => {
  const store = copyFixture('v2')
  const id = idOf(store, 'Plain chat')
  const restore = backUp(store)
  sql(
    store,
    `INSERT INTO session_inbox VALUES ('msg_queued', ?, 'user', '{"text":"still waiting"}', 'queue', 99, 1)`,
    id,
  )
  reclaimed(store)
  restore()
  expect(cli('reclaim', '--drop-backup', '--yes').stderr).toContain('that the store no longer has')
  const [copy] = cliJson('recover', id).ids
  cliJson('delete', copy, '--yes')
  cliJson('recover', '--all')
  cliJson('undelete', copy)
  expect(cli(copy).stdout).toContain('still waiting')

  const again = backUp(store)
  say(store, copy, 'and more')
  cliJson('delete', copy, '--yes')
  again()
  expect(cli(cliJson('undelete', copy).ids[0]).stdout).toMatch(/and more.*still waiting/s)
  cliJson('reclaim', '--drop-backup', '--yes')
})

test('after an upgrade, an old file of OpenCode 1 stays while a message from the middle is only there', () => {
  const id = idOf(copyFixture('v1'), 'Fix the greeting')
  reclaimed(copyFixture('v1'))
  const store = copyFixture('migrated')
  const [first] = sql(store, 'SELECT id FROM message WHERE session_id = ? ORDER BY time_created LIMIT 1', id)
  const undo = backUp(store)
  for (const table of ['message', 'session_message']) sql(store, `DELETE FROM ${table} WHERE id = ?`, first.id)
  expect(cli('reclaim', '--drop-backup', '--yes').stderr).toContain('has 1 session that the store no longer has')
  undo()
  cliJson('reclaim', '--drop-backup', '--yes')
})
