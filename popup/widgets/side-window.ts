import { printable } from '../../src/support/text.ts'
import { TEXT_SIZES } from '../state/preferences.ts'
import type { WindowState } from '../state/state.ts'
import type { Commands } from './commands.ts'
import { discard } from './toolkit/discard.ts'
import { showFloating } from './toolkit/floating.ts'
import { Gtk, Pango, type Widget } from './toolkit/gtk.ts'
import { headerBar } from './toolkit/header-bar.ts'
import { Shell } from './toolkit/shell.ts'
import { addShortcuts, always } from './toolkit/shortcuts.ts'
import { button, column, line, scrolled } from './toolkit/widgets.ts'

export interface SideWindowOptions {
  title: string
  subtitle?: string
  /** At the usual text size; it grows with larger text. */
  width: number
  actions?: { label: string; keys: string; run(): unknown }[]
}

const HEIGHT = 680
const NARROWEST = 640

const open = new Map<string, SideWindow>()

/** The main window, as a side window knows it. */
export interface Parent {
  state: WindowState
  commands: Commands
  shell: Shell
}

/** A window for reading, which floats over the main one. It takes the place of an open one with the same titles. */
export class SideWindow {
  readonly shell: Shell
  /** Aborted when the window closes. */
  readonly signal: AbortSignal
  readonly #holder = column('')

  constructor(parent: Parent, { title, subtitle, width, actions = [] }: SideWindowOptions) {
    const wanted = Math.round(width * Math.max(1, parent.state.now.textSize / TEXT_SIZES.usual))
    this.shell = new Shell(title, Math.min(wanted, Math.max(NARROWEST, parent.shell.window.getWidth())), HEIGHT)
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
    const scroller = scrolled(this.#holder)
    scroller.setPolicy(Gtk.PolicyType.AUTOMATIC, Gtk.PolicyType.AUTOMATIC)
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

    const scroll = scroller.getVadjustment()
    const step = (steps: number) => (): void => scroll.setValue(scroll.getValue() + steps * scroll.getStepIncrement())
    addShortcuts(window, [
      always('Up', step(-1)),
      always('Down', step(1)),
      always('Escape|<Control>w', () => window.close()),
      ...actions.map(({ keys, run }) => always(keys, run)),
      ...parent.commands.all.flatMap(({ name, keys, everywhere }) =>
        keys && everywhere ? [always(keys, () => parent.commands.run(name))] : [],
      ),
    ])
    window.setTransientFor(parent.shell.window)
    window.setFocus(scroller)
    void showFloating(window)
  }

  setContent(content: Widget): void {
    discard(this.#holder.getFirstChild())
    this.#holder.append(content)
  }
}
