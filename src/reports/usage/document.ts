import { noSpend, type Spend, type SpendRow, tokenCount } from '../../model/spend.ts'
import { formatCost, formatCount, formatTime } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import { chart, document, note, section } from '../document/blocks.ts'
import type { Block, ReportDocument } from '../document/document.ts'
import { problemsSection, spendTable } from '../document/sections.ts'
import { daysAfter, type Grouping, type UsageReport, type UsageTotals } from './usage.ts'

export const HEADINGS: Record<Grouping, string> = {
  day: 'Day',
  week: 'Week of',
  month: 'Month',
  project: 'Project',
  model: 'Model',
  agent: 'Agent',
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

export function totalRows({ conversation, compaction, total }: UsageTotals): SpendRow[] {
  return [
    { key: 'Conversation', ...conversation },
    { key: 'Compaction', ...compaction },
    { key: 'Total', ...total },
  ]
}

export function shownRows(by: Grouping, rows: SpendRow[]): SpendRow[] {
  return by === 'project' ? rows.map((row) => ({ ...row, key: withTilde(row.key) })) : rows
}

export function usageDocument(report: UsageReport): ReportDocument {
  const { by, since, project, rows } = report
  const title = ['Usage', project && `of ${withTilde(project)}`, since !== null && `since ${formatTime(since)}`]
  const spent = spendTable(HEADINGS[by], [...shownRows(by, rows), ...totalRows(report)])
  return document(title.filter(Boolean).join(' '), [
    section(`By ${by}`, [report.total.steps > 0 ? spent : note('Nothing was spent.')]),
    problemsSection(report.problems),
  ])
}
