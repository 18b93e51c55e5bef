import { existsSync, writeFileSync } from 'node:fs'
import { DatabaseSync } from 'node:sqlite'
import { expect, test } from 'vitest'
import { cli, cliJson } from '../support/cli.ts'
import { copyFixture, dumpTables, idOf, sql } from '../support/stores.ts'

test('a snapshot, or the old file of a reclaim, is never changed', () => {
  const id = idOf(copyFixture('v1'), 'Plain chat')
  for (const { path } of [cliJson('backup'), cliJson('reclaim', '--events', '--yes').backup]) {
    const before = dumpTables(path)
    expect(cli('delete', id, '--permanent', '--yes', '--db', path).stderr).toContain('is a snapshot')
    expect(dumpTables(path)).toEqual(before)
  }
})

test('an old file is not dropped while it alone has a session, unless we deleted that', () => {
  const store = copyFixture('v1')
  const { backup } = cliJson('reclaim', '--events', '--yes')
  cliJson('delete', idOf(store, 'Reverted'), '--yes')
  const lost = idOf(store, 'Old spike')
  for (const table of ['part', 'message']) sql(store, `DELETE FROM ${table} WHERE session_id = ?`, lost)
  sql(store, 'DELETE FROM session WHERE id = ?', lost)

  expect(cli('reclaim', '--drop-backup', '--yes').stderr).toContain('has 1 session that the store no longer has')
  expect(existsSync(backup.path)).toBe(true)
  cliJson('recover', lost, '--from', backup.path)
  expect(cliJson('reclaim', '--drop-backup', '--yes').freedBytes).toBe(backup.bytes)
})

test('an old file that cannot be checked just now is kept, and a damaged one goes', () => {
  copyFixture('v1')
  const { backup } = cliJson('reclaim', '--events', '--yes')
  const other = new DatabaseSync(backup.path)
  other.exec('BEGIN EXCLUSIVE')
  const { stderr } = cli('reclaim', '--drop-backup', '--yes')
  other.close()
  expect(stderr).toContain('locked')

  writeFileSync(backup.path, 'no longer a database')
  cliJson('reclaim', '--drop-backup', '--yes')
  expect(existsSync(backup.path)).toBe(false)
})

test('what is freed includes the old files of earlier runs', () => {
  copyFixture('migrated')
  const { backup } = cliJson('reclaim', '--v1-tables', '--yes')
  expect(cliJson('reclaim', '--events', '--drop-backup', '--yes').freedBytes).toBeGreaterThanOrEqual(backup.bytes)
})

test('archiving a session does not make its v1 messages look reverted', () => {
  const store = copyFixture('migrated')
  const id = idOf(store, 'Fix the greeting')
  sql(store, 'DELETE FROM session_message WHERE session_id = ?', id)
  cliJson('archive', id)
  cliJson('reclaim', '--v1-tables', '--drop-backup', '--yes')
  expect(sql(store, 'SELECT id FROM message WHERE session_id = ?', id)).toHaveLength(10)
})

test('parts that name a missing session stay while their message does', () => {
  const store = copyFixture('v1')
  const id = idOf(store, 'Plain chat')
  sql(store, `UPDATE part SET session_id = 'ses_gone' WHERE session_id = ?`, id)
  cliJson('reclaim', '--events', '--yes')
  expect(cli(id).stdout).toContain('What is a write-ahead log?')
})
