import { BLOCK_COST, costOf } from '../../jobs/reader/bounded.ts'
import type { Block, Code } from '../../jobs/reader/markdown.ts'
import type { Ink } from '../../jobs/reader/syntax.ts'
import { beforeNextFrame, Gio, Gtk, type Label, laidOut, launchContext, type Widget } from '../toolkit/gtk.ts'
import { column, iconButton, label, paragraph, selectable, styled, wide } from '../toolkit/widgets.ts'

/** Whoever shows blocks. It is handed each text in order, with what stands before that in a copy. */
export interface BlockOwner {
  adopt(text: Label, lead: string): void
  copy?(text: string, what: string): void
}

const WIDEST_CELL = 44
const LONG_TEXT = 200
const NARROWEST_TEXT = 3
const NARROWEST_LONG_TEXT = 14

const INKS: Record<Ink, [light: string, dark: string]> = {
  keyword: ['#b3215f', '#ff8fab'],
  string: ['#17703c', '#8fdba6'],
  constant: ['#9a4d00', '#f5bd7a'],
  name: ['#2457c5', '#8fbfff'],
  comment: ['#6a6f79', '#9a9fab'],
}

export function markedText(markup: string, classes: string, lead: string, owner: BlockOwner): Label {
  const text = paragraph('', classes)
  // A hyphen where a path or a name wraps would read as part of it.
  text.setMarkup(`<span insert_hyphens="false">${markup}</span>`)
  // GTK finds a label's least width by wrapping it as narrow as it may be, which is slow for one endless word.
  text.setWidthChars(markup.length > LONG_TEXT ? NARROWEST_LONG_TEXT : NARROWEST_TEXT)
  if (markup.includes('<a '))
    text.on('activate-link', (uri: string) => Gio.appInfoLaunchDefaultForUri(uri, launchContext()))
  owner.adopt(text, lead)
  return text
}

function codeBlock({ markup, tone, copy, joint, goesOn }: Code, lead: string, owner: BlockOwner): Widget {
  const dark = tone === 'terminal' || Gtk.Settings.getDefault()?.gtkApplicationPreferDarkTheme
  const inked = markup.replace(/<span class="(\w+)">/g, (_, ink: Ink) => `<span color="${INKS[ink][dark ? 1 : 0]}">`)
  const edges = `${joint === undefined ? 'opens' : ''} ${goesOn ? '' : 'closes'}`
  const block = styled(new Gtk.Grid(), `code ${tone ?? ''} ${edges}`)
  block.attach(wide(markedText(inked, 'mono', joint ?? lead, owner)), 0, 0, 1, 1)
  if (copy && owner.copy) {
    const button = iconButton('edit-copy', `Copy ${copy.what}`, () => owner.copy?.(copy.text, `the ${copy.what}`))
    button.setValign(Gtk.Align.START)
    block.attach(button, 1, 0, 1, 1)
  }
  return block
}

function table(rows: string[][], lead: string, owner: BlockOwner): Widget {
  const grid = styled(new Gtk.Grid(), 'table card')
  rows.forEach((cells, y) => {
    cells.forEach((markup, x) => {
      const cell = markedText(markup, '', x > 0 ? '\t' : y > 0 ? '\n' : lead, owner)
      cell.setMaxWidthChars(WIDEST_CELL)
      grid.attach(cell, x, y, 1, 1)
    })
  })
  return grid
}

function stack(classes: string, blocks: Block[], lead: string, owner: BlockOwner): Widget {
  return column(classes, ...blocks.map((block, index) => blockWidget(block, owner, index === 0 ? lead : '\n')))
}

/** A grid, since a row asks how narrow its text could be at each height, which takes seconds once lists are nested. */
function listItem({ marker, continued, blocks }: Block & { kind: 'item' }, owner: BlockOwner): Widget {
  const bullet = label(marker, marker === '☑' ? 'success' : marker === '◧' ? 'accent' : 'dim numeric')
  bullet.setOpacity(continued ? 0 : 1)
  bullet.setYalign(0)
  bullet.setMarginStart(6)
  const grid = styled(new Gtk.Grid(), 'spaced item')
  grid.attach(bullet, 0, 0, 1, 1)
  grid.attach(wide(stack('blocks', blocks, continued ? '\n' : `\n${marker} `, owner)), 1, 0, 1, 1)
  return grid
}

export function blockWidget(block: Block, owner: BlockOwner, lead = '\n\n'): Widget {
  switch (block.kind) {
    case 'text':
      return markedText(block.markup, block.joint === undefined ? 'prose' : '', block.joint ?? lead, owner)
    case 'code':
      return codeBlock(block, lead, owner)
    case 'quote':
      return stack('blocks quote', block.blocks, lead, owner)
    case 'item':
      return listItem(block, owner)
    case 'table':
      return table(block.rows, lead, owner)
    case 'rule':
      return new Gtk.Separator()
  }
}

/** A document, which fills over as many frames as it takes for none of them to stall. */
export function pacedColumn(classes: string, blocks: Block[]): Widget {
  const box = column(`${classes} blocks`)
  const fill = async (): Promise<void> => {
    let spent = 0
    for (const block of blocks) {
      box.append(blockWidget(block, { adopt: selectable }))
      spent += costOf(block)
      if (spent < BLOCK_COST) continue
      spent = 0
      await laidOut(box)
      if (box.getRoot() === null) return
    }
  }
  beforeNextFrame(() => void fill())
  return box
}
