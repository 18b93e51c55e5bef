import { printable, truncate } from '../../../src/support/text.ts'
import { inWindowWords } from '../../state/window-words.ts'
import { after, type Box, Gtk, type Widget } from './gtk.ts'
import { button, column, icon, iconButton, line, paragraph, row } from './widgets.ts'

export interface Notice {
  text: string
  /** Further lines. A notice that has any stays until it is dismissed or replaced. */
  notes?: string[]
  failed?: boolean
  action?: { label: string; run: () => unknown }
}

const SHOWN_FOR = 10_000
const WIDEST_TEXT = 54
const LONGEST_TEXT = 600
const MOST_NOTES = 5

function wrapped(text: string, classes = ''): Widget {
  const widget = paragraph(printable(truncate(inWindowWords(text), LONGEST_TEXT)), classes)
  widget.setMaxWidthChars(WIDEST_TEXT)
  return widget
}

function toast(...children: Widget[]): Box {
  for (const child of children) child.setValign(Gtk.Align.CENTER)
  const widget = row('toast', ...children)
  widget.setHalign(Gtk.Align.END)
  return widget
}

export function noticeToast(
  { text, notes = [], failed, action }: Notice,
  dismiss: () => void,
  showAll: () => unknown,
): Widget {
  const shown = notes.slice(0, MOST_NOTES)
  const rest =
    notes.length > MOST_NOTES ? [button(`And ${notes.length - MOST_NOTES} more…`, showAll, 'flat accent small')] : []
  for (const more of rest) more.setHalign(Gtk.Align.START)
  const widget = toast(
    ...(failed ? [icon('dialog-warning', 'danger')] : []),
    column('', wrapped(text), ...shown.map((note) => wrapped(note, 'dim small')), ...rest),
    ...(action ? [button(action.label, action.run).on('clicked', dismiss)] : []),
    iconButton('window-close', 'Dismiss', dismiss),
  )
  if (!failed && notes.length === 0) after(SHOWN_FOR, dismiss)
  return widget
}

export interface ProgressToast {
  widget: Widget
  /** Without a fraction, the bar only shows that work goes on. */
  update(text: string, fraction: number | undefined): void
}

export function progressToast(cancel: () => void): ProgressToast {
  const title = line('')
  const bar = new Gtk.ProgressBar({ widthRequest: 160, marginEnd: 10 })
  return {
    widget: toast(title, bar, button('Cancel', cancel)),
    update(text, fraction) {
      title.setLabel(text)
      if (fraction === undefined) bar.pulse()
      else bar.setFraction(fraction)
    },
  }
}
