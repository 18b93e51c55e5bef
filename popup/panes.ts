import type { Look } from './look/look.ts'
import { beforeNextFrame, Gtk, type Widget, type Window } from './toolkit/gtk.ts'
import { column } from './toolkit/widgets.ts'

const PIXELS_PER_POINT = 4 / 3
/** In ems, so that they follow the text size. */
const LIST_WIDTH = 33
const WIDTH_FOR_BOTH = 48
const LARGEST_LIST_SHARE = 0.55
const BARS_HEIGHT = 80

/** The list and the preview: side by side, or one at a time where the window is too narrow for its text. */
export class Panes {
  readonly widget = new Gtk.Paned({
    vexpand: true,
    resizeStartChild: false,
    shrinkStartChild: false,
    shrinkEndChild: false,
  })
  readonly previewHolder = column('')
  onChange: () => void = () => {}
  readonly #window: Window
  readonly #look: Look
  #em = 0
  #roomForBoth = true
  #listAlone = false
  /** Whether the user has asked for the opposite of the usual: no preview in a wide window, or it alone in a narrow one. */
  #toggled = false

  constructor(window: Window, look: Look) {
    this.#window = window
    this.#look = look
    this.previewHolder.setSizeRequest(240, -1)
    this.widget.setEndChild(this.previewHolder)
    const refit = (): void => beforeNextFrame(() => this.fit())
    this.widget.on('notify::position', refit)
    this.widget.on('notify::max-position', refit)
    window.on('notify::default-width', refit)
    this.fit()
  }

  get previewShown(): boolean {
    return !this.#listAlone && this.#roomForBoth !== this.#toggled
  }

  get listSize(): { width: number; height: number } {
    const width = this.previewShown ? this.widget.getPosition() : this.#window.defaultWidth
    return { width, height: this.#window.defaultHeight - BARS_HEIGHT }
  }

  setList(list: Widget): void {
    list.setSizeRequest(280, -1)
    this.widget.setStartChild(list)
  }

  /** For when there is no session to preview, and the page that says why should have the whole window. */
  setListAlone(alone: boolean): void {
    if (alone === this.#listAlone) return
    this.#listAlone = alone
    this.fit()
  }

  togglePreview(): void {
    this.#toggled = !this.#toggled
    this.fit()
  }

  fit(): void {
    const width = this.widget.getWidth() || this.#window.defaultWidth
    const em = this.#look.textSize * PIXELS_PER_POINT
    const roomForBoth = width >= WIDTH_FOR_BOTH * em
    if (roomForBoth !== this.#roomForBoth) this.#toggled = false
    if (em !== this.#em) this.widget.setPosition(Math.round(Math.min(LIST_WIDTH * em, LARGEST_LIST_SHARE * width)))
    this.#roomForBoth = roomForBoth
    this.#em = em
    this.previewHolder.setVisible(this.previewShown)
    this.widget.getStartChild()?.setVisible(roomForBoth || !this.previewShown)
    this.onChange()
  }
}
