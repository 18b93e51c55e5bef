import { floatingWindow } from './floating.ts'
import { type Box, Gtk, type Widget, type Window } from './gtk.ts'
import type { Notice } from './toast.ts'
import { column } from './widgets.ts'

/** A window with room for toasts and dialogs over its content. */
export class Shell {
  readonly window: Window
  readonly content: Box = column('')
  readonly #overlay = new Gtk.Overlay({ child: this.content })
  readonly #toasts = column('toasts spaced')
  #dismissNotice = (): void => {}
  #covers = 0

  constructor(title: string, width: number, height: number) {
    this.window = floatingWindow(title, width, height)
    this.window.setChild(this.#overlay)
    // In the corner, where they cover no button of the list.
    this.#toasts.setHalign(Gtk.Align.END)
    this.#toasts.setValign(Gtk.Align.END)
    this.#overlay.addOverlay(this.#toasts)
  }

  /** True while a dialog is open. */
  get covered(): boolean {
    return this.#covers > 0
  }

  /** Lays a dialog over the content, which takes no input until the function that this returns is called. */
  cover(widget: Widget): () => void {
    const focused = this.window.getFocus()
    this.#countCovers(1)
    this.#overlay.addOverlay(widget)
    return () => {
      if (!widget.getParent()) return
      this.window.setFocus(null)
      this.#overlay.removeOverlay(widget)
      this.#countCovers(-1)
      if (focused?.getMapped()) focused.grabFocus()
    }
  }

  /** Shows a toast until the function that this returns is called. */
  float(toast: Widget): () => void {
    this.#toasts.append(toast)
    return () => {
      if (toast.getParent()) this.#toasts.remove(toast)
    }
  }

  /** Shows a notice in place of the last one. */
  async notify(notice: Notice): Promise<void> {
    const { noticeToast } = await import('./toast.ts')
    this.#dismissNotice()
    const dismiss = this.float(noticeToast(notice, () => dismiss()))
    this.#dismissNotice = dismiss
  }

  #countCovers(change: number): void {
    this.#covers += change
    this.content.setCanFocus(!this.covered)
    this.content.setCanTarget(!this.covered)
  }
}
