import { noSpend, type Spend, type SpendRow, tokenCount } from '../../model/spend.ts'
import { formatCost, formatCount, formatTime } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import { chart, document, note, section } from '../document/blocks.ts'
import type { Block, ReportDocument } from '../document/document.ts'
import { problemsSection, spendTable } from '../document/sections.ts'
import type { UsageRow, UsedPrices } from './estimates.ts'
import { daysAfter, type Grouping, type UsageReport, type UsageTotals } from './usage.ts'

export const HEADINGS: Record<Grouping, string> = {
  day: 'Day',
  week: 'Week of',
  month: 'Month',
  project: 'Project',
  model: 'Model',
  agent: 'Agent',
  session: 'Session',
}

const CHARTED_DAYS = 90

/** Cost and tokens for each day up to the last one with any. */
export function dayCharts(days: SpendRow[]): Block[] {
  const dated = days.filter(({ key }) => /^\d{4}-/.test(key))
  const [first, last] = [dated[0], dated.at(-1)]
  if (!first || !last) return []
  const spent = new Map<string, Spend>(dated.map((row) => [row.key, row]))
  const dates = Array.from({ length: CHARTED_DAYS }, (_, index) => daysAfter(last.key, index + 1 - CHARTED_DAYS))
  const timeline = (title: string, measure: (spend: Spend) => number, format: (value: number) => string): Block => {
    const points = dates
      .filter((date) => date >= first.key)
      .map((label) => {
        const value = measure(spent.get(label) ?? noSpend())
        return { label, value, text: format(value) }
      })
    return chart(title, 'timeline', points)
  }
  return [
    timeline('Cost by day', ({ cost }) => cost, formatCost),
    timeline('Tokens by day', ({ tokens }) => tokenCount(tokens), formatCount),
  ]
}

export function totalRows({ conversation, compaction, total }: UsageTotals): UsageRow[] {
  return [
    { key: 'Conversation', ...conversation },
    { key: 'Compaction', ...compaction },
    { key: 'Total', ...total },
  ]
}

export function shownRows<Row extends SpendRow>(by: Grouping, rows: Row[]): Row[] {
  return by === 'project' ? rows.map((row) => ({ ...row, key: withTilde(row.key) })) : rows
}

/** What the estimates are, and which models they leave out. */
export function estimateNotes(prices: UsedPrices): string[] {
  const unpriced = Object.keys(prices).filter((model) => !prices[model])
  return [
    unpriced.length < Object.keys(prices).length &&
      'An estimate is what tokens that were recorded at $0, as a subscription records them, would cost at list price. It is not part of the cost.',
    unpriced.length > 0 &&
      `OpenCode has no list price on this machine for ${unpriced.join(', ')}, so go by the tokens.`,
  ].filter((sentence) => sentence !== false)
}

export function usageDocument(report: UsageReport): ReportDocument {
  const { by, since, until, project } = report
  const title = [
    'Usage',
    project && `of ${withTilde(project)}`,
    since !== null && `since ${formatTime(since)}`,
    until !== null && `until ${formatTime(until)}`,
  ]
  const rows = [...shownRows(by, report.rows), ...totalRows(report)]
  const spent = [spendTable(HEADINGS[by], rows), ...estimateNotes(report.listPrices).map(note)]
  return document(title.filter(Boolean).join(' '), [
    section(`By ${by}`, report.total.steps > 0 ? spent : [note('Nothing was spent.')]),
    problemsSection(report.problems),
  ])
}
