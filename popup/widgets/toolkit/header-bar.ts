import { Gtk, type Widget, type Window } from './gtk.ts'
import { iconButton, styled } from './widgets.ts'

/** GTK's own close button has no accessible name, so the bar has one of ours. */
export function headerBar(window: Window, start: Widget[], title: Widget, end: Widget[]): Widget {
  const bar = new Gtk.HeaderBar({ showTitleButtons: false, titleWidget: title })
  for (const widget of start) bar.packStart(widget)
  const close = iconButton('window-close', 'Close', () => window.close())
  for (const widget of [...end, styled(close, 'circular')].reverse()) bar.packEnd(widget)
  return bar
}
