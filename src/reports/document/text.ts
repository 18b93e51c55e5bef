import { alignRows, type Width } from '../../support/columns.ts'
import type { Block, Chart, Fact, ReportDocument } from './document.ts'

const BAR_CELLS = 24
const LEVELS = '▁▂▃▄▅▆▇█'

const indented = (lines: string[]): string[] => lines.map((line) => (line ? `  ${line}` : line))

/** The whole report, folded parts too. Secrets are not masked. */
export function renderText({ title, sections }: ReportDocument, width: Width = (text) => text.length): string {
  const parts = sections.map((section) => {
    const blocks = section.blocks.map((block) => indented(blockLines(block, width)).join('\n'))
    return `${section.title}${section.summary ? ` (${section.summary})` : ''}\n${blocks.join('\n\n')}`
  })
  return [title, ...parts].join('\n\n')
}

function blockLines(block: Block, width: Width): string[] {
  const factLines = (facts: Fact[]): string[] =>
    alignRows(
      facts.map(({ label, value }) => [label, value]),
      [],
      width,
    )
  switch (block.type) {
    case 'facts':
      return factLines(block.facts)
    case 'table': {
      const numeric = block.columns.flatMap((column, index) => (column.numeric ? [index] : []))
      return alignRows([block.columns.map(({ title }) => title), ...block.rows], numeric, width)
    }
    case 'groups':
      return block.groups.flatMap(({ heading, items }) => [heading, ...indented(factLines(items))])
    case 'note':
      return [block.text]
    case 'chart':
      return chartLines(block, width)
  }
}

function chartLines({ title, shape, points }: Chart, width: Width): string[] {
  const peak = points.reduce((highest, point) => (point.value > highest.value ? point : highest))
  const scaled = (value: number, steps: number): number => (value > 0 ? Math.ceil((steps * value) / peak.value) : 0)
  if (shape === 'bars') {
    const rows = points.map(({ label, text, value }) => [label, text, '█'.repeat(scaled(value, BAR_CELLS))])
    return [title, ...alignRows(rows, [1], width)]
  }
  return [
    `${title}, ${points[0]?.label} to ${points.at(-1)?.label}; highest ${peak.text} on ${peak.label}`,
    points.map(({ value }) => LEVELS[scaled(value, LEVELS.length) - 1] ?? '·').join(''),
  ]
}
