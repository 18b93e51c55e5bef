import type { WindowState } from '../state/state.ts'
import { beforeNextFrame, Gtk, type Widget, type Window } from './toolkit/gtk.ts'

const PIXELS_PER_POINT = 4 / 3
/** In ems, so that they follow the text size. */
const LIST_WIDTH = 34
const WIDTH_FOR_BOTH = 60

/** The list and the reader: side by side, or one at a time where the window is too narrow for its text. */
export function panes(state: WindowState, window: Window, list: Widget, reader: Widget): Widget {
  const paned = new Gtk.Paned({
    startChild: list,
    endChild: reader,
    vexpand: true,
    resizeStartChild: false,
    shrinkStartChild: false,
    shrinkEndChild: false,
  })
  const em = (): number => state.now.textSize * PIXELS_PER_POINT
  const fit = (): void => state.setNarrow((window.getWidth() || window.defaultWidth) < WIDTH_FOR_BOTH * em())
  // Only the surface tells of every new width, a tiled one included. It does so while GTK lays out.
  window.on('realize', () => window.getSurface()?.on('layout', () => beforeNextFrame(fit)))

  state.watch(['textSize'], fit)
  state.watch(['textSize', 'narrow'], () => paned.setPosition(Math.round(LIST_WIDTH * em())))
  state.watch(['readerShown', 'narrow'], ({ readerShown, narrow }) => {
    reader.setVisible(readerShown)
    list.setVisible(!narrow || !readerShown)
  })
  return paned
}
