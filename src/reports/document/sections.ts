// The parts that several reports have in common.

import type { Breakdown, NamedCount, ToolUse } from '../../model/counts.ts'
import type { Tokens } from '../../model/session.ts'
import type { Paid } from '../../model/spend.ts'
import { formatCost, formatCount, formatDuration, plural } from '../../support/format.ts'
import { note, numeric, section, table } from './blocks.ts'
import type { Block, Section } from './document.ts'

/** A column is left out where no row has its figure. */
type SpendLine = Paid & { key: string; steps?: number; estimatedCost?: number; label?: string }

export const formatEstimate = (dollars: number): string => `~${formatCost(dollars)}`

const TOKEN_HEADINGS: [keyof Tokens, string][] = [
  ['input', 'Input'],
  ['output', 'Output'],
  ['reasoning', 'Reasoning'],
  ['cacheRead', 'Cache read'],
  ['cacheWrite', 'Cache write'],
]

export function spendTable(heading: string, rows: SpendLine[]): Block {
  const where = <Cell>(shown: boolean, cell: Cell): Cell[] => (shown ? [cell] : [])
  const counted = rows.some(({ steps }) => steps !== undefined)
  const estimated = rows.some(({ estimatedCost }) => estimatedCost)
  const titled = rows.some(({ label }) => label !== undefined)
  const figures = [...where(counted, 'Steps'), 'Cost', ...where(estimated, 'Estimate')]
  const cells = rows.map(({ key, steps = 0, cost, estimatedCost, tokens, label = '' }) => [
    key,
    ...where(counted, formatCount(steps)),
    formatCost(cost),
    ...where(estimated, estimatedCost ? formatEstimate(estimatedCost) : '-'),
    ...TOKEN_HEADINGS.map(([kind]) => formatCount(tokens[kind])),
    ...where(titled, label),
  ])
  const numbers = numeric(...figures, ...TOKEN_HEADINGS.map(([, name]) => name))
  return table([heading, ...numbers, ...where(titled, 'Title')], cells)
}

export function spendSection(title: string, noun: string, rows: SpendLine[]): Section {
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
