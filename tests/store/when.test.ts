import { expect, test } from 'vitest'
import { DAY, formatDate } from '../../src/support/format.ts'
import { findPeriod, parsePeriod, parseWhen } from '../../src/support/when.ts'

// A Wednesday.
const now = new Date(2027, 0, 20, 15).getTime()
const shown = ({ since, until }) => [since, until].map((time) => (Number.isFinite(time) ? formatDate(time) : 'open'))

test.each([
  ['today', '2027-01-20', '2027-01-21'],
  ['Monday', '2027-01-18', '2027-01-19'],
  ['wed', '2027-01-20', '2027-01-21'],
  ['last wednesday', '2027-01-13', '2027-01-14'],
  ['friday', '2027-01-15', '2027-01-16'],
  ['this week', '2027-01-18', '2027-01-25'],
  ['last  week', '2027-01-11', '2027-01-18'],
  ['last weekend', '2027-01-16', '2027-01-18'],
  ['last month', '2026-12-01', '2027-01-01'],
  ['last year', '2026-01-01', '2027-01-01'],
  ['january', '2027-01-01', '2027-02-01'],
  ['last january', '2026-01-01', '2026-02-01'],
  ['last march', '2026-03-01', '2026-04-01'],
  ['March 2025', '2025-03-01', '2025-04-01'],
  ['jan 5', '2027-01-05', '2027-01-06'],
  ['25 jan', '2026-01-25', '2026-01-26'],
  ['3rd of May, 2024', '2024-05-03', '2024-05-04'],
  ['2027-1-5', '2027-01-05', '2027-01-06'],
  ['2026/12', '2026-12-01', '2027-01-01'],
  ['2026', '2026-01-01', '2027-01-01'],
  ['past week', '2027-01-13', '2027-01-20'],
  ['the last 3 days', '2027-01-17', '2027-01-20'],
  ['two weeks ago', '2026-12-30', '2027-01-13'],
])('"%s" covers %s up to %s', (typed, ...period) => {
  expect(shown(parsePeriod(typed, now))).toEqual(period)
})

test('as a point in time, an age is exact and a period is its start', () => {
  expect(parseWhen('a week ago', now)).toBe(now - 7 * DAY)
  expect(parseWhen('last week', now)).toBe(new Date(2027, 0, 11).getTime())
  expect(parseWhen('yesterday at 9:30', now)).toBe(new Date(2027, 0, 19, 9, 30).getTime())
  expect(parseWhen('2027-1-5 14:00', now)).toBe(new Date(2027, 0, 5, 14).getTime())
})

test.each(['2027-13', '2027-0-1', '31 april', 'last', 'week', 'next monday', 'march 9:30', 'today 25:00', 'many days'])(
  '"%s" is refused',
  (typed) => expect(() => parseWhen(typed, now)).toThrow('Cannot read'),
)

test.each([
  ['what did we decide about retries last month?', 'what did we decide about retries', '2026-12-01', '2027-01-01'],
  ["yesterday's crash", 'crash', '2027-01-19', '2027-01-20'],
  ['the bug in May with locks', 'the bug with locks', '2026-05-01', '2026-06-01'],
  ['on 8 May, 2023 what broke', 'what broke', '2023-05-08', '2023-05-09'],
  ['deploys since monday', 'deploys', '2027-01-18', 'open'],
  ['schema before 2026', 'schema', 'open', '2026-01-01'],
])('finds the time in "%s"', (question, rest, ...period) => {
  const found = findPeriod(question, now)
  expect([found.rest, ...shown(found)]).toEqual([rest, ...period])
})

test.each(['this may fail', 'expire after 30 days', 'rsa 2048 keys', 'the sat solver', 'the "last week" label', ''])(
  'finds no time in "%s"',
  (question) => expect(findPeriod(question, now)).toBeUndefined(),
)
