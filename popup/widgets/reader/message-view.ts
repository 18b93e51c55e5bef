import { costOf, WIDGET_COST } from '../../jobs/reader/bounded.ts'
import type { ShownMessage } from '../../jobs/reader/page.ts'
import type { Piece } from '../../jobs/reader/pieces.ts'
import { type Box, beforeNextFrame, GdkPixbuf, Gio, GLib, Gtk, type Widget } from '../toolkit/gtk.ts'
import { column, fold, label, line, named, paragraph, row, selectable, styled, wide } from '../toolkit/widgets.ts'
import { blockWidget } from './blocks.ts'
import { Pacer } from './pacer.ts'

const LARGEST_PICTURE = { width: 440, height: 300 }

/** Decodes off GTK's thread, since a screenshot takes longer than a frame. */
function picture(name: string, bytes: Uint8Array): Widget {
  const holder = column('', line(name, 'dim small'))
  const stream = Gio.MemoryInputStream.newFromBytes(GLib.Bytes.new(bytes as unknown as number[]))
  GdkPixbuf.Pixbuf.newFromStreamAsync(stream, null, (_source, result) => {
    try {
      const full = GdkPixbuf.Pixbuf.newFromStreamFinish(result)
      if (!full) return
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

function pieceWidget(piece: Piece): Widget {
  switch (piece.kind) {
    case 'fold': {
      const title = row(
        'spaced small',
        label(piece.title, piece.failed ? 'strong danger' : 'strong'),
        wide(line(piece.detail, 'dim')),
      )
      return fold(
        `${piece.title} ${piece.detail}`,
        title,
        () => pacedColumn('blocks section', piece.pieces),
        piece.open,
      )
    }
    case 'image':
      return picture(piece.name, piece.bytes)
    case 'remark':
      return selectable(paragraph(piece.text, piece.failed ? 'danger small' : 'dim small'))
    default:
      return blockWidget(piece)
  }
}

/** False if the box was discarded before all were in it. */
export async function appendPieces(box: Box, pieces: Piece[], pacer: Pacer): Promise<boolean> {
  for (const piece of pieces) {
    const isBlock = piece.kind !== 'fold' && piece.kind !== 'image' && piece.kind !== 'remark'
    if (!(await pacer.append(box, pieceWidget(piece), isBlock ? costOf(piece) : 2 * WIDGET_COST))) return false
  }
  return true
}

/** A column that fills over the next frames. */
export function pacedColumn(classes: string, pieces: Piece[]): Widget {
  const box = column(classes)
  beforeNextFrame(() => void appendPieces(box, pieces, new Pacer()))
  return box
}

/** The frame of a message, for its pieces to be added to. */
export function messageBox({ role, speaker, detail, hit }: ShownMessage): Box {
  const box = column(`message ${role === 'user' ? 'prompt' : ''} ${hit ? 'hit' : ''} ${speaker ? '' : 'continued'}`)
  if (speaker)
    box.append(row('spaced small', label(speaker, role === 'user' ? 'strong accent' : 'strong'), line(detail, 'dim')))
  return box
}
