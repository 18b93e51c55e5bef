import { Gtk, type Widget, type Window } from './gtk.ts'
import type { MenuItem } from './menu.ts'
import { iconButton, named, styled } from './widgets.ts'

/** GTK's own close button has no accessible name, so the bar has one of ours. */
export function headerBar(window: Window, start: Widget[], title: Widget, end: Widget[]): Widget {
  const bar = new Gtk.HeaderBar({ showTitleButtons: false, titleWidget: title })
  for (const widget of start) bar.packStart(widget)
  const close = styled(
    iconButton('window-close', 'Close', () => window.close()),
    'round',
  )
  for (const widget of [...end, close].reverse()) bar.packEnd(widget)
  return bar
}

/** A button whose menu is made each time that it opens, so it is never out of date. */
export function menuButton(name: string, face: Widget, groups: () => Promise<MenuItem[][]>) {
  const button = styled(named('Button', name), 'flat icon')
  button.setChild(face)
  button.setTooltipText(name)
  return button.on('clicked', async () => {
    const { popUpMenu } = await import('./menu.ts')
    popUpMenu(button, await groups())
  })
}
