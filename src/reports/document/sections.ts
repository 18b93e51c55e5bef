// The parts that several reports have in common.

import type { Breakdown, NamedCount, ToolUse } from '../../model/counts.ts'
import type { Spend, SpendRow } from '../../model/spend.ts'
import { formatCost, formatCount, formatDuration, plural } from '../../support/format.ts'
import { note, numeric, section, table } from './blocks.ts'
import type { Block, Section } from './document.ts'

export const PAID_COLUMNS = numeric('Cost', 'Input', 'Output', 'Reasoning', 'Cache read', 'Cache write')

export function paidCells({ cost, tokens }: Pick<Spend, 'cost' | 'tokens'>): string[] {
  const { input, output, reasoning, cacheRead, cacheWrite } = tokens
  return [formatCost(cost), ...[input, output, reasoning, cacheRead, cacheWrite].map(formatCount)]
}

export function spendTable(heading: string, rows: SpendRow[]): Block {
  const cells = rows.map((row) => [row.key, formatCount(row.steps), ...paidCells(row)])
  return table([heading, ...numeric('Steps'), ...PAID_COLUMNS], cells)
}

export function spendSection(title: string, noun: string, rows: SpendRow[]): Section {
  return section(title, [spendTable(noun, rows)], plural(rows.length, noun.toLowerCase()))
}

export function toolsSection(tools: ToolUse[]): Section {
  const rows = tools.map(({ name, calls, failures, totalMs, averageMs }) => [
    name,
    formatCount(calls),
    formatCount(failures),
    ...(averageMs === null ? ['-', '-'] : [averageMs, totalMs].map(formatDuration)),
  ])
  const calls = tools.reduce((sum, tool) => sum + tool.calls, 0)
  return section(
    'Tools',
    [table(['Tool', ...numeric('Calls', 'Failed', 'Average', 'Total time')], rows)],
    plural(calls, 'call'),
  )
}

export function kindsSection({ messageKinds, partKinds, finishReasons }: Breakdown): Section {
  const counted = (heading: string, counts: NamedCount[]): Block =>
    table(
      [heading, ...numeric('Count')],
      counts.map(({ name, count }) => [name, formatCount(count)]),
    )
  return section('Kinds', [
    counted('Message', messageKinds),
    counted('Part', partKinds),
    counted('Finish reason', finishReasons),
  ])
}

export function problemsSection(problems: string[]): Section {
  return section('Not counted', problems.map(note), plural(problems.length, 'row'))
}
