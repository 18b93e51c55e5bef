import type { Block } from '../../jobs/reader/markdown.ts'
import { Gio, Gtk, type Label, launchContext, type Widget } from '../toolkit/gtk.ts'
import { column, label, paragraph, selectable, sideways, styled, wide } from '../toolkit/widgets.ts'

const WIDEST_CELL = 44
const LONG_TEXT = 200
const NARROWEST_LONG_TEXT = 14

function marked(text: Label, markup: string): Label {
  text.setMarkup(markup)
  // GTK finds a label's least width by wrapping it as narrow as it may be, which is slow for one endless word.
  if (markup.length > LONG_TEXT) text.setWidthChars(NARROWEST_LONG_TEXT)
  if (markup.includes('<a '))
    text.on('activate-link', (uri: string) => Gio.appInfoLaunchDefaultForUri(uri, launchContext()))
  return selectable(text)
}

function codeBlock(markup: string): Widget {
  return styled(sideways(marked(label('', 'mono'), markup)), 'code')
}

function table(rows: string[][]): Widget {
  const grid = styled(new Gtk.Grid(), 'table')
  rows.forEach((cells, y) => {
    cells.forEach((markup, x) => {
      const cell = marked(paragraph(''), markup)
      cell.setMaxWidthChars(WIDEST_CELL)
      grid.attach(cell, x, y, 1, 1)
    })
  })
  return styled(grid, 'card')
}

/** A grid, since a row asks how narrow its text could be at each height, which takes seconds once lists are nested. */
function listItem({ marker, continued, blocks }: Block & { kind: 'item' }): Widget {
  const bullet = label(marker, 'dim numeric')
  bullet.setOpacity(continued ? 0 : 1)
  bullet.setYalign(0)
  bullet.setMarginStart(6)
  const grid = styled(new Gtk.Grid(), 'spaced')
  grid.attach(bullet, 0, 0, 1, 1)
  grid.attach(wide(column('blocks', ...blocks.map(blockWidget))), 1, 0, 1, 1)
  return grid
}

export function blockWidget(block: Block): Widget {
  switch (block.kind) {
    case 'text':
      return marked(paragraph(''), block.markup)
    case 'code':
      return codeBlock(block.markup)
    case 'quote':
      return column('blocks quote', ...block.blocks.map(blockWidget))
    case 'item':
      return listItem(block)
    case 'table':
      return table(block.rows)
    case 'rule':
      return new Gtk.Separator()
  }
}
