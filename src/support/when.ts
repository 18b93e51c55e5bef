// Times as people type them. All are local, and where words could mean the past or the future, they mean the past.
import { UsageError } from './errors.ts'
import { DAY, formatDate, HOUR, MINUTE } from './format.ts'

/** From `since` up to, but not at, `until`. */
export interface Period {
  since: number
  until: number
}

const UNITS: [RegExp, number][] = [
  [/^min(ute)?s?$/, MINUTE],
  [/^(h|hrs?|hours?)$/, HOUR],
  [/^(d|days?)$/, DAY],
  [/^(w|wks?|weeks?)$/, 7 * DAY],
  [/^(mos?|months?)$/, 30 * DAY],
  [/^(y|yrs?|years?)$/, 365 * DAY],
]
const NUMBERS = 'one two three four five six seven eight nine ten eleven twelve'.split(' ')
const WEEKDAYS = 'monday tuesday wednesday thursday friday saturday sunday'.split(' ')
const MONTHS = 'january february march april may june july august september october november december'.split(' ')

/** Three letters or more stand for a name. */
const indexIn = (names: string[], word = ''): number =>
  names.findIndex((name) => word.length > 2 && name.startsWith(word))

const at = (year: number, month: number, day = 1): number => new Date(year, month, day).getTime()
const months = (year: number, month: number, count = 1): Period => ({
  since: at(year, month),
  until: at(year, month + count),
})
const days = (year: number, month: number, day: number, count = 1): Period => ({
  since: at(year, month, day),
  until: at(year, month, day + count),
})

/** `7d`, `two weeks ago` or `the last 3 days`. */
function readAge(typed: string): { age: number; unit: number; ago: boolean } | undefined {
  const [, amount = '', word = '', ago] =
    /^(?:(?:the )?(?:last|past) )?(\d+(?:\.\d+)? ?|[a-z]+ )([a-z]+)( ago)?$/.exec(typed) ?? []
  const count = /^(an?|past) $/.test(amount) ? 1 : NUMBERS.indexOf(amount.trim()) + 1 || Number(amount)
  const unit = UNITS.find(([pattern]) => pattern.test(word))?.[1]
  return unit && !Number.isNaN(count) ? { age: count * unit, unit, ago: ago !== undefined } : undefined
}

/** `yesterday`, `friday`, `last week` or `last march`. Weeks start on Monday. */
function readRelative(typed: string, now: Date): Period | undefined {
  const [year, month, day, weekday] = [now.getFullYear(), now.getMonth(), now.getDate(), (now.getDay() + 6) % 7]
  if (/^(today|this (morning|afternoon|evening))$/.test(typed)) return days(year, month, day)
  if (/^(yesterday|last night)$/.test(typed)) return days(year, month, day - 1)
  if (/^(the )?day before yesterday$/.test(typed)) return days(year, month, day - 2)

  const [, which, word] = /^(?:(this|last) )?([a-z]+)$/.exec(typed) ?? []
  const back = which === 'last' ? 1 : 0
  if (which && word === 'week') return days(year, month, day - weekday - 7 * back, 7)
  if (which && word === 'month') return months(year, month - back)
  if (which && word === 'year') return months(year - back, 0, 12)
  if (back && word === 'weekend') return days(year, month, day - weekday - 2, 2)
  const [namedDay, namedMonth] = [indexIn(WEEKDAYS, word), indexIn(MONTHS, word)]
  if (namedDay >= 0) return days(year, month, day - ((weekday - namedDay + 7) % 7 || 7 * back))
  if (namedMonth >= 0) return months(year, month - ((month - namedMonth + 12) % 12 || 12 * back))
  return undefined
}

// Not `01/02/2027`, which is a different day on each side of the Atlantic.
const DATES = [
  /^(?<year>(?:19|20)\d\d)$/,
  /^(?<year>\d{4})[-/](?<month>\d\d?)(?:[-/](?<day>\d\d?))?$/,
  /^(?<month>[a-z]+)(?: (?<day>\d\d?)(?:st|nd|rd|th)?)?(?:,? (?<year>\d{4}))?$/,
  /^(?<day>\d\d?)(?:st|nd|rd|th)? (?:of )?(?<month>[a-z]+)(?:,? (?<year>\d{4}))?$/,
]

/** A year, a month or a day of the calendar. Without a year it is the last one that has begun. */
function readDate(typed: string, now: Date): Period | undefined {
  const parts = DATES.map((pattern) => pattern.exec(typed)?.groups).find(Boolean)
  if (!parts) return undefined
  if (!parts.month) return months(Number(parts.year), 0, 12)
  const month = /\d/.test(parts.month) ? Number(parts.month) - 1 : indexIn(MONTHS, parts.month)
  const day = Number(parts.day ?? 1)
  const year = Number(parts.year ?? now.getFullYear() - Number(at(now.getFullYear(), month, day) > now.getTime()))
  // Date turns 30 February into a day in March.
  if (new Date(year, month, day).getMonth() !== month) return undefined
  return parts.day ? days(year, month, day) : months(year, month)
}

/** A day and then a time of day, which may name its zone as ISO times do. */
function readMoment(typed: string, now: Date): Period | undefined {
  const [, words = '', hour = '', rest = ''] = /^(.+?)(?: at |[t ])(\d\d?)(:\d\d.*)$/.exec(typed) ?? []
  const period = readRelative(words, now) ?? readDate(words, now)
  if (!period || period.until - period.since > 2 * DAY) return undefined
  const since = Date.parse(`${formatDate(period.since)}T${hour.padStart(2, '0')}${rest.toUpperCase()}`)
  return Number.isNaN(since) ? undefined : { since, until: since + MINUTE }
}

function readPeriod(typed: string, now: number): Period | undefined {
  const found = readAge(typed)
  const date = new Date(now)
  if (!found) return readRelative(typed, date) ?? readDate(typed, date) ?? readMoment(typed, date)
  const { age, unit, ago } = found
  // Nobody means "two weeks ago" to the day.
  return ago ? { since: now - age - unit, until: Math.min(now, now - age + unit) } : { since: now - age, until: now }
}

const tidy = (input: string): string => input.trim().toLowerCase().replace(/\s+/g, ' ')

/** All the time that the words cover: for `last march`, that whole month. */
export function parsePeriod(input: string, now = Date.now()): Period {
  const period = readPeriod(tidy(input), now)
  if (period) return period
  const [, amount] = /^(\d+(?:\.\d+)?) ?m( ago)?$/.exec(tidy(input)) ?? []
  if (amount) throw new UsageError(`"${input}" could be minutes or months; write ${amount}min or ${amount}mo.`)
  throw new UsageError(
    `Cannot read "${input}" as a time; write an age such as 12h, 7d or 3mo, words such as monday or "last week", or a date such as 2027-01-31.`,
  )
}

/** A point in time: exactly so long ago for an age, and otherwise the start of what the words cover. */
export function parseWhen(input: string, now = Date.now()): number {
  const found = readAge(tidy(input))
  return found ? now - found.age : parsePeriod(input, now).since
}

/** The milliseconds in an age such as `90d`. Undefined for anything else, a date included. */
export const parseAge = (input: string): number | undefined => readAge(tidy(input))?.age

/** For an option that may have been left out. */
export function optionalWhen(input: string | undefined): number | undefined {
  return input === undefined ? undefined : parseWhen(input)
}

const LONGEST_PHRASE = 4
const PREPOSITION = /^(in|on|during|from|since|before|after)$/

/** In a sentence, `30 days` is a length, and `may`, `sat` and `2048` are dates only after a word such as "in". */
function meansTime(phrase: string, afterPreposition: boolean): boolean {
  if (readAge(phrase)) return /\b(ago|last|past)\b/.test(phrase)
  if (phrase.startsWith('this ') && indexIn(MONTHS, phrase.slice(5)) >= 0) return afterPreposition
  return afterPreposition || /[ /-]|day$/.test(phrase)
}

/**
 * The first words of a question that name a time, outside quotes, and the question without them.
 * `since`, `before` and `after` in front of them leave one end of the period open.
 */
export function findPeriod(question: string, now = Date.now()): (Period & { words: string; rest: string }) | undefined {
  const tokens = question.match(/["“„][^"“”„]*["”“]\S*|\S+/g) ?? []
  for (let start = 0; start < tokens.length; start++) {
    const preposition = PREPOSITION.exec(tidy(tokens[start - 1] ?? ''))?.[0]
    for (let end = Math.min(tokens.length, start + LONGEST_PHRASE); end > start; end--) {
      const phrase = tidy(tokens.slice(start, end).join(' ')).replace(/^\(|(['’]s)?[?!.,;:)]*$/g, '')
      const period = meansTime(phrase, preposition !== undefined) && readPeriod(phrase, now)
      if (!period) continue
      const words = tokens.splice(preposition ? start - 1 : start, end - start + (preposition ? 1 : 0)).join(' ')
      return { ...openEnded(period, preposition), words, rest: tokens.join(' ') }
    }
  }
  return undefined
}

function openEnded({ since, until }: Period, preposition: string | undefined): Period {
  if (preposition === 'before') return { since: -Infinity, until: since }
  if (preposition === 'after') return { since: until, until: Infinity }
  return { since, until: preposition === 'since' ? Infinity : until }
}
