import type { Badge, Entry, Fold, Piece, Row, Target } from '../../jobs/reader/rows.ts'
import { GdkPixbuf, Gio, GLib, Gtk, type Label, Pango, type Widget } from '../toolkit/gtk.ts'
import { column, icon, iconButton, label, line, named, row, styled, wide, withTooltip } from '../toolkit/widgets.ts'
import { type BlockOwner, blockWidget, markedText } from './blocks.ts'

export type ShownMessage = NonNullable<Entry['message']>

/** What the controls in a row do. */
export interface RowActions {
  copy(text: string, what: string): void
  copyMessage(message: ShownMessage): unknown
  canFork(message: ShownMessage): boolean
  fork(message: ShownMessage): unknown
  follow(target: Target): unknown
}

export interface RowText {
  label: Label
  /** What stands before it in a copy. */
  lead: string
  /** The attributes that mark its matches and its selection. */
  paint: string
}

export interface RowView {
  row: Row
  entry: Entry
  widget: Widget
  texts: RowText[]
  expander?: InstanceType<typeof Gtk.Expander>
}

const LONG_NAME = 30
const LARGEST_PICTURE = { width: 440, height: 300 }

/** Decodes off GTK's thread, since a screenshot takes longer than a frame. */
function picture(name: string, bytes: Uint8Array): Widget {
  const holder = column('prose', line(name, 'dim small'))
  const stream = Gio.MemoryInputStream.newFromBytes(GLib.Bytes.new(bytes as unknown as number[]))
  GdkPixbuf.Pixbuf.newFromStreamAsync(stream, null, (_source, result) => {
    try {
      const full = GdkPixbuf.Pixbuf.newFromStreamFinish(result)
      if (!full || !holder.getRoot()) return
      const scale = Math.min(1, LARGEST_PICTURE.width / full.getWidth(), LARGEST_PICTURE.height / full.getHeight())
      const [width = 1, height = 1] = [full.getWidth(), full.getHeight()].map((side) => Math.ceil(side * scale))
      const image = styled(named('Picture', `Image ${name}`), 'picture')
      image.setPixbuf(full.scaleSimple(width, height, GdkPixbuf.InterpType.BILINEAR))
      image.setSizeRequest(-1, height)
      image.setHalign(Gtk.Align.START)
      image.setOverflow(Gtk.Overflow.HIDDEN)
      holder.prepend(image)
    } catch {
      holder.append(line('This image cannot be shown.', 'dim small'))
    }
  })
  return holder
}

const badges = (all: Badge[]): Widget[] => all.map(({ text, tone }) => label(text, `numeric ${tone}`))

function foldWidget({ title, detail, failed, badges: marks }: Fold): InstanceType<typeof Gtk.Expander> {
  const expander = named('Expander', `${title} ${detail}`.trim())
  const name = (title.length > LONG_NAME ? line : label)(title, failed ? 'strong danger' : 'strong')
  // A path's end says most.
  const about = line(detail, 'dim', /^[/~]\S+$/.test(detail) ? Pango.EllipsizeMode.START : undefined)
  expander.setLabelWidget(row('spaced small', name, about, ...badges(marks)))
  return expander
}

function linkWidget(link: Piece & { kind: 'link' }, actions: RowActions): Widget {
  const button = styled(named('Button', link.title), 'flat link-row').on('clicked', () => actions.follow(link.target))
  if (link.button) {
    button.setChild(row('spaced', label(link.title, 'accent small'), icon('go-next', 'dim')))
    button.setHalign(Gtk.Align.START)
    return button
  }
  const notes = [label(link.detail, 'dim small numeric'), row('spaced small', ...badges(link.badges))]
  const number = link.number === undefined ? [] : [label(String(link.number), 'dim small numeric number')]
  const isPath = 'path' in link.target
  const title = wide(line(link.title, '', isPath ? Pango.EllipsizeMode.START : undefined))
  button.setChild(row('roomy', ...number, title, ...notes))
  return button
}

function pieceWidget(piece: Piece, owner: BlockOwner, actions: RowActions): Widget {
  switch (piece.kind) {
    case 'heading':
      return row('spaced small speaker', label(piece.title, 'strong'), line(piece.detail, 'dim'))
    case 'fold':
      return foldWidget(piece)
    case 'link':
      return linkWidget(piece, actions)
    case 'image':
      return picture(piece.name, piece.bytes)
    case 'remark':
      return markedText(piece.markup, `prose small ${piece.failed ? 'danger' : 'dim'}`, '\n\n', owner)
    case 'end':
      return row('')
    default:
      return blockWidget(piece, owner)
  }
}

function messageButtons(message: ShownMessage, actions: RowActions): Widget {
  const buttons = row(
    'message-buttons',
    iconButton('edit-copy', 'Copy message', () => actions.copyMessage(message)),
  )
  if (actions.canFork(message)) {
    const fork = styled(named('Button', 'Fork from here'), 'flat').on('clicked', () => actions.fork(message))
    fork.setChild(label('Fork'))
    withTooltip(fork, 'Fork from here: a new session with the conversation up to this message')
    buttons.append(fork)
  }
  buttons.setValign(Gtk.Align.START)
  return buttons
}

export function rowView(shown: Row, entry: Entry, actions: RowActions): RowView {
  const texts: RowText[] = []
  const adopt = (text: Label, lead: string): void => {
    text.setCursorFromName('text')
    text.setCanFocus(false)
    texts.push({ label: text, lead, paint: '' })
  }
  const { piece } = shown
  const { message } = entry
  const content = pieceWidget(piece, { adopt, copy: actions.copy }, actions)
  const isFirst = shown === entry.rows[0]
  const classes = [
    'line',
    `is-${piece.kind}`,
    message?.prompt && 'prompt',
    shown.fold !== undefined && 'folded',
    isFirst && 'first',
  ]
  const widget = styled(new Gtk.Grid(), classes.filter(Boolean).join(' '))
  widget.attach(wide(content), 0, 0, 1, 1)
  if (message && isFirst) widget.attach(messageButtons(message, actions), 1, 0, 1, 1)
  return { row: shown, entry, widget, texts, expander: content instanceof Gtk.Expander ? content : undefined }
}
