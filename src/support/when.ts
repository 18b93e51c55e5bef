import { UsageError } from './errors.ts'
import { DAY, formatDate, HOUR, MINUTE } from './format.ts'

const UNITS: [RegExp, number][] = [
  [/^min(ute)?s?$/, MINUTE],
  [/^(h|hrs?|hours?)$/, HOUR],
  [/^(d|days?)$/, DAY],
  [/^(w|wks?|weeks?)$/, 7 * DAY],
  [/^(mos?|months?)$/, 30 * DAY],
  [/^(y|yrs?|years?)$/, 365 * DAY],
]

/** A point in the past as people type it: `7d`, `2 weeks ago`, `yesterday`, `2027-01-31` (local), or an ISO time. */
export function parseWhen(input: string, now = Date.now()): number {
  const typed = input.trim().toLowerCase()
  if (typed === 'today' || typed === 'yesterday') {
    const day = new Date(now)
    if (typed === 'yesterday') day.setDate(day.getDate() - 1)
    return day.setHours(0, 0, 0, 0)
  }

  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([a-z]+)(?:\s+ago)?$/.exec(typed) ?? []
  if (unit === 'm') throw new UsageError(`"${input}" could be minutes or months; write ${amount}min or ${amount}mo.`)
  const length = UNITS.find(([pattern]) => pattern.test(unit))?.[1]
  if (length) return now - Number(amount) * length

  const [, date, clock = '00:00'] = /^(\d{4}-\d\d-\d\d)(?:[t ](\d\d:\d\d.*))?$/.exec(typed) ?? []
  const time = Date.parse(`${date}T${clock.toUpperCase()}`)
  // Date.parse turns 30 February into a day in March.
  if (!Number.isNaN(time) && formatDate(Date.parse(`${date}T12:00`)) === date) return time
  throw new UsageError(
    `Cannot read "${input}" as a time; write an age such as 12h, 7d, 2w or 3mo, or a date such as 2027-01-31.`,
  )
}

/** For an option that may have been left out. */
export function optionalWhen(input: string | undefined): number | undefined {
  return input === undefined ? undefined : parseWhen(input)
}
