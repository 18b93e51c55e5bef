// Pango lays out a label whole, on GTK's thread, so long blocks are cut into ones that each take a few milliseconds.
import type { Block } from './markdown.ts'

/** In characters of wrapped text. Code is not wrapped, which makes it several times cheaper. */
export const BLOCK_COST = 1200
const CODE_DISCOUNT = 4
export const WIDGET_COST = 80
const LINE_COST = 20

const sum = (costs: number[]): number => costs.reduce((total, cost) => total + cost, 0)
const rowCost = (cells: string[]): number => sum(cells.map((cell) => WIDGET_COST / 2 + cell.length))

export function costOf(block: Block): number {
  switch (block.kind) {
    case 'text':
      return WIDGET_COST + block.markup.length
    case 'code':
      return WIDGET_COST + block.markup.length / CODE_DISCOUNT
    case 'quote':
    case 'item':
      return sum(block.blocks.map(costOf))
    case 'table':
      return sum(block.rows.map(rowCost))
    case 'rule':
      return WIDGET_COST
  }
}

/** Well-formed pieces of markup, which end at a line's end if they can, and else at a space. */
function splitMarkup(markup: string, limit: number): string[] {
  const pieces: string[] = []
  const open: string[] = []
  let piece = ''
  let cost = 0
  for (const [token] of markup.matchAll(/<[^>]*>|&#\d+;|./gsu)) {
    const isBreak = (token === '\n' && cost > limit * 0.7) || (token === ' ' && cost > limit * 0.95)
    if (isBreak || cost >= limit) {
      pieces.push(
        piece +
          open
            .map((tag) => `</${/\w+/.exec(tag)}>`)
            .reverse()
            .join(''),
      )
      piece = open.join('')
      cost = 0
      if (isBreak) continue
    }
    piece += token
    if (token.startsWith('</')) open.pop()
    else if (token.startsWith('<')) open.push(token)
    cost += token === '\n' ? LINE_COST : 1
  }
  return [...pieces, piece]
}

function batches<Entry>(entries: Entry[], cost: (entry: Entry) => number): Entry[][] {
  const all: Entry[][] = [[]]
  let spent = 0
  for (const entry of entries) {
    if (spent > 0 && spent + cost(entry) > BLOCK_COST) {
      all.push([])
      spent = 0
    }
    all.at(-1)?.push(entry)
    spent += cost(entry)
  }
  return all
}

export function bounded(block: Block): Block[] {
  switch (block.kind) {
    case 'text':
    case 'code': {
      const limit = BLOCK_COST * (block.kind === 'code' ? CODE_DISCOUNT : 1)
      return splitMarkup(block.markup, limit).map((markup) => ({ ...block, markup }))
    }
    case 'quote':
    case 'item':
      return batches(block.blocks.flatMap(bounded), costOf).map((blocks, index) => ({
        ...block,
        blocks,
        continued: index > 0,
      }))
    case 'table': {
      const [header = [], ...rows] = block.rows
      if (block.rows.some((cells) => rowCost(cells) > BLOCK_COST)) {
        return bounded({ kind: 'text', markup: block.rows.map((cells) => cells.join('  |  ')).join('\n') })
      }
      if (costOf(block) <= 2 * BLOCK_COST) return [block]
      return batches(rows, rowCost).map((batch) => ({ kind: 'table', rows: [header, ...batch] }))
    }
    case 'rule':
      return [block]
  }
}
