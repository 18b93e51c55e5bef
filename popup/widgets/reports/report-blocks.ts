import type { Block, Column, Fact, Section } from '../../../src/reports/document/document.ts'
import { formatCount } from '../../../src/support/format.ts'
import { inWindowWords } from '../../state/window-words.ts'
import { discard } from '../toolkit/discard.ts'
import { Gtk, type Label, type Widget } from '../toolkit/gtk.ts'
import { button, column, fold, label, line, paragraph, row, selectable, styled, wide } from '../toolkit/widgets.ts'
import { chartWidget } from './chart.ts'

const ROWS_AT_ONCE = 50
/** Longer text wraps, down to this many characters a line, so that no column is pushed out of sight. */
const NARROWEST_CELL = 12

/** The padding of a page and of a card, on both sides. */
const AROUND_TABLE = 72

/**
 * A grid of any length, in which a row takes one line or more. It starts with what is quick to lay out, and offers the
 * rest. A cell that has a line to itself spans `width` columns.
 */
function grid<Row>(rows: Row[], linesOf: (row: Row) => Label[][], width = 2): Widget {
  const cells = styled(new Gtk.Grid(), 'table')
  let [shown, y] = [0, 0]
  const showMore = (): void => {
    for (const entry of rows.slice(shown, shown + ROWS_AT_ONCE)) {
      for (const made of linesOf(entry)) {
        for (const [x, cell] of made.entries()) cells.attach(cell, x, y, made.length === 1 ? width : 1, 1)
        y++
      }
      shown++
    }
    more.setLabel(`Show more (${formatCount(rows.length - shown)} left)`)
    more.setVisible(shown < rows.length)
  }
  const more = button('', showMore, 'flat accent small')
  showMore()
  return column('', cells, more)
}

function factCells({ label: name, value }: Fact): Label[][] {
  const key = label(name, 'dim')
  key.setYalign(0)
  return [[key, wide(selectable(paragraph(value)))]]
}

function tableCell(text: string, numeric = false): Label {
  const whole = numeric || text.length <= NARROWEST_CELL || /^ses_\w+$/.test(text)
  const cell = selectable(whole ? label(text, 'numeric') : paragraph(text))
  if (!whole) cell.setWidthChars(NARROWEST_CELL)
  cell.setYalign(0)
  return cell
}

function table(columns: Column[], rows: string[][]): Widget {
  const widest = columns.findLastIndex(({ numeric }) => !numeric)
  const titles = columns.map(({ title }) => title)
  const cellsOf = (cells: string[]): Label[] =>
    cells.map((text, x) => {
      const cell = cells === titles ? label(text, 'dim strong') : tableCell(text, columns[x]?.numeric)
      if (columns[x]?.numeric) cell.setXalign(1)
      cell.setHexpand(x === widest)
      return cell
    })
  /** A row's name has a line to itself, and its other cells follow, so many to a line. */
  const stacked = (perLine: number): Widget => {
    const linesOf = (cells: string[]): Label[][] => {
      const made = cellsOf(cells)
      const name = made.splice(widest, 1).map((cell) => styled(cell, 'strong'))
      return [name, ...Map.groupBy(made.map(wide), (_, x) => Math.floor(x / perLine)).values()]
    }
    return grid([titles, ...rows], linesOf, perLine)
  }
  let shown = grid([titles, ...rows], (cells) => [cellsOf(cells)])
  const holder = column('small', shown)
  // Its text has a size only once it is in a window.
  holder.on('map', () => {
    const room = (holder.getRoot()?.getWidth() ?? 0) - AROUND_TABLE
    for (const lines of widest < 0 || room <= 0 ? [] : [1, 2]) {
      const [narrowest] = holder.measure(Gtk.Orientation.HORIZONTAL, -1)
      if (narrowest <= room) return
      discard(shown)
      shown = stacked(Math.ceil((columns.length - 1) / lines))
      holder.append(shown)
    }
  })
  return holder
}

function groupCells(entry: string | Fact): Label[][] {
  if (typeof entry === 'string') return [[selectable(paragraph(entry, 'strong'))]]
  const name = wide(selectable(paragraph(entry.label)))
  name.setMarginStart(16)
  return [[name, paragraph(entry.value, 'dim')]]
}

function reportBlock(block: Block): Widget {
  switch (block.type) {
    case 'facts':
      return grid(block.facts, factCells)
    case 'table':
      return table(block.columns, block.rows)
    case 'groups':
      return grid(
        block.groups.flatMap(({ heading, items }) => [heading, ...items]),
        groupCells,
      )
    case 'note':
      return paragraph(inWindowWords(block.text), 'dim')
    case 'chart':
      return chartWidget(block)
  }
}

export function reportSection({ title, summary, folded, blocks }: Section, buttons: () => Widget[]): Widget {
  const heading = row('spaced', line(title, 'strong'), line(summary ?? '', 'dim small'))
  const content = (): Widget => {
    const card = column('card roomy section', ...blocks.map(reportBlock))
    const actions = buttons()
    if (actions.length > 0) card.append(row('spaced small', ...actions))
    return card
  }
  return fold(title, heading, content, !folded)
}
