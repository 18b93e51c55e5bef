// What the Activity page shows of a report: its spans of time, its measures and the bars of its chart.
import { tokenCount } from '../../src/model/spend.ts'
import { formatEstimate } from '../../src/reports/document/sections.ts'
import type { Activity } from '../../src/reports/usage/activity.ts'
import type { Usage } from '../../src/reports/usage/estimates.ts'
import { daysAfter } from '../../src/reports/usage/usage.ts'
import { UsageError } from '../../src/support/errors.ts'
import { DAY, formatCost, formatDate, plural } from '../../src/support/format.ts'
import { parsePeriod, parseWhen } from '../../src/support/when.ts'

/** Local dates, both of which are included. */
export interface Span {
  first: string
  last: string
}

export interface Moments {
  since: number
  until: number
}

function spanOf(words: string): Span {
  const { since, until } = parsePeriod(words)
  return { first: formatDate(since), last: formatDate(until - 1) }
}

export const SPANS: Record<string, () => Span> = {
  Today: () => spanOf('today'),
  'This week': () => spanOf('this week'),
  'Last week': () => spanOf('last week'),
  '30 days': () => ({ ...spanOf('today'), first: daysAfter(formatDate(Date.now()), -29) }),
}

/** Takes any time that the CLI takes, such as `monday` or `2027-01-31`. */
export function parseSpan(from: string, to: string): Span {
  const span = { first: formatDate(parseWhen(from)), last: spanOf(to).last }
  if (span.first > span.last) throw new UsageError(`${span.first} is after ${span.last}; put the earlier date first.`)
  return span
}

const midnight = (date: string): number => Date.parse(`${date}T00:00`)

export const momentsOf = ({ first, last }: Span): Moments => ({
  since: midnight(first),
  until: midnight(daysAfter(last, 1)),
})

export const spanName = ({ first, last }: Span): string => (first === last ? first : `${first} to ${last}`)

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 })

export interface Measure {
  name: string
  of(usage: Usage): number
  format(value: number): string
}

export const COST: Measure = { name: 'Spent', of: ({ cost }) => cost, format: formatCost }
export const ESTIMATE: Measure = { name: 'Estimate', of: (usage) => usage.estimatedCost, format: formatEstimate }
export const TOKENS: Measure = { name: 'Tokens', of: ({ tokens }) => tokenCount(tokens), format: compact.format }

/** What a chart can show. Sessions are counted, not added up, since one may span several days. */
export type Plotted = Pick<Measure, 'name' | 'format'> & Partial<Measure>
export const SESSIONS: Plotted = { name: 'Sessions', format: (count) => plural(count, 'session') }

export const measuresOf = (total: Usage): Measure[] =>
  total.estimatedCost > 0 ? [COST, ESTIMATE, TOKENS] : [COST, TOKENS]

/** The one that says most about this work. */
export function leadingMeasure(total: Usage): Plotted {
  const money = total.estimatedCost > total.cost ? ESTIMATE : COST
  if (money.of(total) > 0 && total.unpricedTokens <= TOKENS.of(total) / 2) return money
  return TOKENS.of(total) > 0 ? TOKENS : SESSIONS
}

export interface Bar {
  span: Span
  value: number
  sessionIds: string[]
}

const MOST_BARS = 62

/** One for each day, or for each run of days where a span has too many. */
export function barsOf({ days }: Activity, span: Span, { of }: Plotted): Bar[] {
  const dayNumber = (date: string): number => Math.round((midnight(date) - midnight(span.first)) / DAY)
  const length = dayNumber(span.last) + 1
  const stride = Math.ceil(length / MOST_BARS)
  const byBar = Map.groupBy(days, ({ key }) => Math.floor(dayNumber(key) / stride))
  return Array.from({ length: Math.ceil(length / stride) }, (_, index) => {
    const own = byBar.get(index) ?? []
    const lastDay = Math.min(length, (index + 1) * stride) - 1
    const sessionIds = [...new Set(own.flatMap((day) => day.sessionIds))]
    return {
      span: { first: daysAfter(span.first, index * stride), last: daysAfter(span.first, lastDay) },
      value: of ? own.reduce((sum, day) => sum + of(day), 0) : sessionIds.length,
      sessionIds,
    }
  })
}
