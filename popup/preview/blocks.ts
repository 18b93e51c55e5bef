import { Gio, Gtk, type Label, launchContext, type Widget } from '../toolkit/gtk.ts'
import { column, label, paragraph, row, selectable, sideways, styled, wide } from '../toolkit/widgets.ts'
import type { Block } from './markdown.ts'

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

export function blockWidget(block: Block): Widget {
  switch (block.kind) {
    case 'text':
      return marked(paragraph(''), block.markup)
    case 'code':
      return codeBlock(block.markup)
    case 'quote':
      return column('blocks quote', ...block.blocks.map(blockWidget))
    case 'item': {
      const marker = label(block.marker, 'dim numeric')
      marker.setOpacity(block.continued ? 0 : 1)
      marker.setYalign(0)
      marker.setMarginStart(6)
      return row('spaced', marker, wide(column('blocks', ...block.blocks.map(blockWidget))))
    }
    case 'table':
      return table(block.rows)
    case 'rule':
      return new Gtk.Separator()
  }
}
