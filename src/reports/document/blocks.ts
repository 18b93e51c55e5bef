// Builds documents. Stored text is made printable here, so no door has to.
import { oneLine } from '../../support/text.ts'
import type { Block, Chart, Column, FactGroup, Point, ReportDocument, Section } from './document.ts'

/** Never cut, since half a secret would no longer be recognised and masked. */
const line = (text: string): string => oneLine(text, Infinity)

/** Facts without a value are left out. */
export function facts(values: Record<string, string | false | 0 | null | undefined>): Block {
  const known = Object.entries(values).flatMap(([label, value]) => (value ? [{ label, value: line(value) }] : []))
  return { type: 'facts', facts: known }
}

export function numeric(...titles: string[]): Column[] {
  return titles.map((title) => ({ title, numeric: true }))
}

export function table(columns: (string | Column)[], rows: string[][]): Block {
  return {
    type: 'table',
    columns: columns.map((column) => (typeof column === 'string' ? { title: column } : column)),
    rows: rows.map((row) => row.map(line)),
  }
}

export function groups(all: FactGroup[]): Block {
  return {
    type: 'groups',
    groups: all.map(({ heading, items }) => ({
      heading: line(heading),
      items: items.map(({ label, value }) => ({ label: line(label), value: line(value) })),
    })),
  }
}

export function note(text: string): Block {
  return { type: 'note', text: line(text) }
}

export function chart(title: string, shape: Chart['shape'], points: Point[]): Block {
  return { type: 'chart', title, shape, points: points.map((point) => ({ ...point, label: line(point.label) })) }
}

function lineCount(block: Block): number {
  switch (block.type) {
    case 'facts':
      return block.facts.length
    case 'table':
      return block.rows.length
    case 'groups':
      return block.groups.reduce((sum, { items }) => sum + 1 + items.length, 0)
    case 'note':
      return 1
    case 'chart':
      return Math.min(1, block.points.length)
  }
}

const LONGEST_OPEN = 16

/** Blocks with nothing to show are left out. */
export function section(title: string, blocks: (Block | false)[], summary?: string): Section {
  const shown = blocks.filter((block): block is Block => block !== false && lineCount(block) > 0)
  const lines = shown.reduce((sum, block) => sum + lineCount(block), 0)
  return { title, summary, folded: lines > LONGEST_OPEN, blocks: shown }
}

/** Sections with nothing to show are left out. */
export function document(title: string, sections: Section[]): ReportDocument {
  return { title: line(title), sections: sections.filter(({ blocks }) => blocks.length > 0) }
}
