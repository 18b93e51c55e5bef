import { printable } from '../src/support/text.ts'
import type { App } from './app.ts'
import { textCommands } from './commands.ts'
import type { Look } from './look/look.ts'
import { TEXT_SIZES } from './preferences.ts'
import { discard } from './toolkit/discard.ts'
import { showFloating } from './toolkit/floating.ts'
import { after, Gtk, Pango, type Widget } from './toolkit/gtk.ts'
import { headerBar } from './toolkit/header-bar.ts'
import { rewrapGradually } from './toolkit/rewrap.ts'
import { Shell } from './toolkit/shell.ts'
import { addShortcuts, type Shortcut } from './toolkit/shortcuts.ts'
import { button, column, line, scrolled } from './toolkit/widgets.ts'

export interface SideWindowOptions {
  title: string
  subtitle?: string
  /** At the usual text size; it grows with larger text. */
  width: number
  actions?: { label: string; keys: string; run(): unknown }[]
}

const HEIGHT = 680

/** Long enough for the window before to have been drawn. */
const TURN_TIME = 40

const open = new Map<string, SideWindow>()

/** Has the open windows take the text size in turn, since all at once would stall. */
export function resizeSideWindows(look: Look): void {
  for (const [index, window] of [...open.values()].reverse().entries()) {
    after((index + 1) * TURN_TIME, () => {
      window.setTextSize(look.textSize)
      rewrapGradually()
    })
  }
}

/** A window for reading, which floats over the main one. It takes the place of an open one with the same titles. */
export class SideWindow {
  readonly shell: Shell
  /** Aborted when the window closes. */
  readonly signal: AbortSignal
  readonly #holder = column('')

  constructor(app: App, { title, subtitle, width, actions = [] }: SideWindowOptions) {
    this.shell = new Shell(title, Math.round(width * Math.max(1, app.look.textSize / TEXT_SIZES.usual)), HEIGHT)
    const { window, content } = this.shell
    const titles = [
      line(title, 'strong'),
      ...(subtitle ? [line(printable(subtitle), 'dim small', Pango.EllipsizeMode.MIDDLE)] : []),
    ]
    for (const text of titles) text.setXalign(0.5)
    const heading = column('', ...titles)
    heading.setValign(Gtk.Align.CENTER)
    const buttons = actions.map(({ label, run }) => button(label, run))
    for (const made of buttons) made.setValign(Gtk.Align.CENTER)
    this.setTextSize(app.look.textSize)
    const scroller = scrolled(this.#holder)
    scroller.setFocusable(true)
    content.append(headerBar(window, buttons, heading, []))
    content.append(scroller)

    const key = `${title}\n${subtitle}`
    const closed = new AbortController()
    this.signal = closed.signal
    open.get(key)?.shell.window.close()
    open.set(key, this)
    window.on('close-request', () => {
      open.delete(key)
      closed.abort()
      discard(this.#holder.getFirstChild())
      return false
    })

    const shortcut = (keys: string, run: () => unknown): Shortcut => [
      keys,
      () => {
        run()
        return true
      },
    ]
    const scroll = scroller.getVadjustment()
    const step = (steps: number) => (): void => scroll.setValue(scroll.getValue() + steps * scroll.getStepIncrement())
    addShortcuts(window, [
      shortcut('Up', step(-1)),
      shortcut('Down', step(1)),
      shortcut('Escape|<Control>w', () => window.close()),
      ...actions.map(({ keys, run }) => shortcut(keys, run)),
      ...Object.values(textCommands).map(({ keys, run }) => shortcut(keys, () => run(app))),
    ])
    window.setTransientFor(app.shell.window)
    window.setFocus(scroller)
    void showFloating(window)
  }

  setTextSize(size: number): void {
    this.#holder.setCssClasses([`text-size-${size}`])
  }

  setContent(content: Widget): void {
    discard(this.#holder.getFirstChild())
    this.#holder.append(content)
  }
}
