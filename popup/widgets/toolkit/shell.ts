import { printable } from '../../../src/support/text.ts'
import { inWindowWords } from '../../state/window-words.ts'
import { discard } from './discard.ts'
import { floatingWindow } from './floating.ts'
import { type Box, Gdk, GLib, Gtk, type Widget, type Window } from './gtk.ts'
import { type Notice, noticeToast } from './toast.ts'
import { column } from './widgets.ts'

/** A window with room for toasts and dialogs over its content. */
export class Shell {
  readonly window: Window
  readonly content: Box = column('')
  #onToasts: () => void = () => {}
  readonly #overlay = new Gtk.Overlay({ child: this.content })
  readonly #toasts = column('toasts spaced')
  #dismissNotice = (): void => {}
  #blocks = 0

  constructor(title: string, width: number, height: number) {
    this.window = floatingWindow(title, width, height)
    this.window.setChild(this.#overlay)
    // In the corner, where they cover no button of the list.
    this.#toasts.setHalign(Gtk.Align.END)
    this.#toasts.setValign(Gtk.Align.END)
    this.#overlay.addOverlay(this.#toasts)
  }

  /** True while the content takes no input, as under a dialog. */
  get blocked(): boolean {
    return this.#blocks > 0
  }

  /** How far up from the window's lower edge the toasts reach. */
  get toastsHeight(): number {
    if (!this.#toasts.getFirstChild()) return 0
    const [, width] = this.#toasts.measure(Gtk.Orientation.HORIZONTAL, -1)
    return this.#toasts.measure(Gtk.Orientation.VERTICAL, width)[0]
  }

  watchToasts(listener: () => void): void {
    this.#onToasts = listener
  }

  /** Lays a dialog over the content, which takes no input until the function that this returns is called. */
  cover(widget: Widget): () => void {
    const unblock = this.block()
    this.#overlay.addOverlay(widget)
    return () => {
      if (!widget.getParent()) return
      this.window.setFocus(null)
      this.#overlay.removeOverlay(widget)
      discard(widget)
      unblock()
    }
  }

  /** Keeps input from the content, but not from toasts and dialogs, until the function that this returns is called. */
  block(): () => void {
    const focused = this.window.getFocus()
    this.#countBlocks(1)
    return () => {
      this.#countBlocks(-1)
      if (focused?.getMapped()) focused.grabFocus()
    }
  }

  /** Shows a toast until the function that this returns is called. */
  float(toast: Widget): () => void {
    this.#toasts.append(toast)
    this.#onToasts()
    return () => {
      discard(toast)
      this.#onToasts()
    }
  }

  /** Shows a notice in place of the last one. */
  notify(notice: Notice): void {
    this.#dismissNotice()
    const showAll = async (): Promise<void> => {
      const { ask } = await import('./dialog.ts')
      const text = printable(notice.notes?.map(inWindowWords).join('\n') ?? '')
      await ask(this, { title: printable(notice.text), text, answers: [], cancel: 'Close', width: 580 })
    }
    const dismiss = this.float(noticeToast(notice, () => dismiss(), showAll))
    this.#dismissNotice = dismiss
  }

  /** Puts text on the clipboard, and says so. */
  copy(text: string, what: string): void {
    const bytes = GLib.Bytes.new(Buffer.from(text) as unknown as number[])
    this.window.getClipboard().setContent(Gdk.ContentProvider.newForBytes('text/plain;charset=utf-8', bytes))
    this.notify({ text: `Copied ${what}.` })
  }

  #countBlocks(change: number): void {
    this.#blocks += change
    this.content.setCanFocus(!this.blocked)
    this.content.setCanTarget(!this.blocked)
  }
}
