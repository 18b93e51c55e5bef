// Pango lays out a label whole, on GTK's thread, so long blocks are cut into ones that each take a few milliseconds.
import type { Block } from './markdown.ts'

/** In characters of wrapped text. */
export const BLOCK_COST = 1200
const WIDGET_COST = 80
const LINE_COST = 30

const sum = (costs: number[]): number => costs.reduce((total, cost) => total + cost, 0)
const rowCost = (cells: string[]): number => sum(cells.map((cell) => WIDGET_COST / 2 + cell.length))

export function costOf(block: Block): number {
  switch (block.kind) {
    case 'text':
    case 'code':
      return WIDGET_COST + block.markup.length
    case 'quote':
    case 'item':
      return sum(block.blocks.map(costOf))
    case 'table':
      return sum(block.rows.map(rowCost))
    case 'rule':
      return WIDGET_COST
  }
}

interface Cut {
  markup: string
  /** What stood between it and the piece before. */
  joint?: string
}

/** Well-formed pieces of markup, which end at a line's end if they can, and else at a space. Tags move no cut. */
export function splitMarkup(markup: string, { everyLine = false } = {}): Cut[] {
  const cuts: Cut[] = []
  const open: string[] = []
  let cut: Cut = { markup: '' }
  let cost = 0
  for (const [token] of markup.matchAll(/<[^>]*>|&#\d+;|[^<&\n ]{1,40}|./gsu)) {
    const isTag = token.startsWith('<')
    const endsLine = token === '\n' && (everyLine || cost > BLOCK_COST * 0.55)
    const isBreak = !isTag && (endsLine || (!everyLine && token === ' ' && cost > BLOCK_COST * 0.95))
    if (isBreak || (!isTag && !everyLine && cost >= BLOCK_COST)) {
      const closing = open.map((tag) => `</${/\w+/.exec(tag)}>`).reverse()
      cuts.push({ ...cut, markup: cut.markup + closing.join('') })
      cut = { markup: open.join(''), joint: isBreak ? token : '' }
      cost = 0
      if (isBreak) continue
    }
    cut.markup += token
    if (token.startsWith('</')) open.pop()
    else if (isTag) open.push(token)
    else cost += token === '\n' ? LINE_COST : token.startsWith('&') ? 1 : token.length
  }
  return [...cuts, cut]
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
      return splitMarkup(block.markup).map((cut) => ({ ...block, ...cut }))
    case 'code':
      return splitMarkup(block.markup).map((cut, index, { length }) => ({
        ...block,
        ...cut,
        copy: index === 0 ? block.copy : undefined,
        goesOn: block.goesOn || index < length - 1,
      }))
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
