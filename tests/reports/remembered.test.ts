import { existsSync, readdirSync, utimesSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { cacheDir } from '../../src/support/paths.ts'
import { cliJson } from '../support/cli.ts'
import { copyFixture, idOf } from '../support/stores.ts'

test('a report is remembered only until the store is written to, the time zone changes, or a session is erased', () => {
  const store = copyFixture('v2')
  const folder = join(cacheDir(store), 'last-reports')
  let second = 0
  const atRest = (...command) => {
    const time = new Date(Date.UTC(2020, 0, 1, 0, 0, second))
    utimesSync(store, time, time)
    return cliJson(...command)
  }
  process.env.TZ = 'UTC'
  const first = atRest('usage')
  expect(readdirSync(folder)).toEqual(['usage-by-day.json'])
  expect(atRest('usage')).toEqual(first)
  process.env.TZ = 'Asia/Tokyo'
  expect([first, atRest('usage')].map(({ rows }) => rows[0].key)).toEqual(['2027-01-01', '2027-01-02'])
  delete process.env.TZ

  const { topLevel } = atRest('stats').sessions
  cliJson('delete', idOf(store, 'Plain chat'), '--yes')
  second++
  expect(atRest('stats').sessions.topLevel).toBe(topLevel - 1)
  cliJson('trash', '--empty', '--yes')
  expect(existsSync(folder)).toBe(false)
})
