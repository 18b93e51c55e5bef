import { noSpend, type Spend, type SpendRow, tokenCount } from '../../model/spend.ts'
import { formatCost, formatCount, formatTime } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import { chart, document, note, numeric, section, table } from '../document/blocks.ts'
import type { Block, ReportDocument } from '../document/document.ts'
import { PAID_COLUMNS, paidCells, problemsSection } from '../document/sections.ts'
import type { UsageRow } from './estimates.ts'
import { daysAfter, type Grouping, type UsageReport, type UsageTotals, type UsedPrices } from './usage.ts'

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

export const formatEstimate = (dollars: number): string => `~${formatCost(dollars)}`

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

function usageTable(report: UsageReport): Block {
  const { by, total } = report
  const where = <Cell>(shown: boolean, ...cells: Cell[]): Cell[] => (shown ? cells : [])
  const [estimated, titled] = [total.estimatedCost > 0, by === 'session']
  const rows = [...shownRows(by, report.rows), ...totalRows(report)].map((row) => [
    row.key,
    formatCount(row.steps),
    ...paidCells(row).toSpliced(
      1,
      0,
      ...where(estimated, row.estimatedCost > 0 ? formatEstimate(row.estimatedCost) : '-'),
    ),
    ...where(titled, row.label ?? ''),
  ])
  const paid = PAID_COLUMNS.toSpliced(1, 0, ...where(estimated, ...numeric('Estimate')))
  return table([HEADINGS[by], ...numeric('Steps'), ...paid, ...where(titled, 'Title')], rows)
}

export function usageDocument(report: UsageReport): ReportDocument {
  const { by, since, until, project } = report
  const title = [
    'Usage',
    project && `of ${withTilde(project)}`,
    since !== null && `since ${formatTime(since)}`,
    until !== null && `until ${formatTime(until)}`,
  ]
  const spent = [usageTable(report), ...estimateNotes(report.listPrices).map(note)]
  return document(title.filter(Boolean).join(' '), [
    section(`By ${by}`, report.total.steps > 0 ? spent : [note('Nothing was spent.')]),
    problemsSection(report.problems),
  ])
}
