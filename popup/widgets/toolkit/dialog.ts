import { type Box, type Button, Gdk, Gtk, type Widget } from './gtk.ts'
import type { Shell } from './shell.ts'
import { button, centred, column, paragraph, row, wide } from './widgets.ts'

export interface Answer<Value> {
  label: string
  value: Value
  style?: 'suggested' | 'destructive'
}

export interface Question<Value> {
  title: string
  text?: string
  content?: Widget
  answers: Answer<Value>[]
  /** The label of the button that gives no answer. */
  cancel?: string
  /** What has the focus at first. Without it, Enter cancels. */
  focus?: Widget
  width?: number
  /** Is asked at each answer but a cancel. True keeps the dialog open. */
  putsOff?(): boolean
}

const USUAL_WIDTH = 460
/** The dialog's own padding, and some room around it. */
const SURROUND = 110

/** A question laid over the window, which takes no input until it is answered. */
export class Dialog<Value> {
  /** Undefined when the dialog was cancelled. */
  readonly answer: Promise<Value | undefined>
  readonly #shell: Shell
  readonly #width: number
  readonly #body: Box
  readonly #scroller = new Gtk.ScrolledWindow({ hscrollbarPolicy: Gtk.PolicyType.NEVER, overlayScrolling: false })
  readonly #answers = row('answers spaced')
  readonly #buttons = new Map<Value, Button>()
  readonly #close: (value: Value | undefined) => void

  constructor(shell: Shell, question: Question<Value>) {
    const { promise, resolve } = Promise.withResolvers<Value | undefined>()
    this.answer = promise
    this.#shell = shell
    this.#width = question.width ?? USUAL_WIDTH

    const cancel = button(question.cancel ?? 'Cancel', () => this.#close(undefined))
    this.#answers.setHomogeneous(true)
    this.#answers.append(cancel)
    for (const { label, value, style } of question.answers) {
      const choice = button(label, () => this.#close(value), style && `${style}-action`)
      this.#buttons.set(value, choice)
      this.#answers.append(choice)
    }

    this.#body = column('roomy', paragraph(question.title, 'title'))
    if (question.text) this.#body.append(paragraph(question.text))
    if (question.content) this.#body.append(question.content)
    this.#scroller.setChild(this.#body)

    const card = new Gtk.Box({ orientation: Gtk.Orientation.VERTICAL, accessibleRole: Gtk.AccessibleRole.DIALOG })
    card.addCssClass('question')
    card.append(this.#scroller)
    card.append(this.#answers)
    const scrim = row('scrim', wide(centred(card)))

    const keys = new Gtk.EventControllerKey({ propagationPhase: Gtk.PropagationPhase.CAPTURE })
    keys.on('key-pressed', (key: number) => {
      if (key === Gdk.KEY_Escape) this.#close(undefined)
      return key === Gdk.KEY_Escape
    })
    scrim.addController(keys)

    const uncover = shell.cover(scrim)
    this.#close = (value) => {
      if (value !== undefined && question.putsOff?.()) return
      uncover()
      resolve(value)
    }
    this.fit()
    ;(question.focus ?? cancel).grabFocus()
  }

  /** Takes the height of its content, as far as the window allows. GTK would reckon it with the text unwrapped. */
  fit(): void {
    const { HORIZONTAL, VERTICAL } = Gtk.Orientation
    const { window } = this.#shell
    const wanted = Math.min(this.#width, window.getWidth() - SURROUND)
    const width = Math.max(wanted, ...[this.#body, this.#answers].map((part) => part.measure(HORIZONTAL, -1)[0]))
    const room = window.getHeight() - this.#answers.measure(VERTICAL, -1)[0] - SURROUND
    const [height] = this.#body.measure(VERTICAL, width)
    this.#scroller.setPolicy(Gtk.PolicyType.NEVER, height > room ? Gtk.PolicyType.ALWAYS : Gtk.PolicyType.EXTERNAL)
    this.#scroller.setSizeRequest(width, Math.max(0, Math.min(height, room)))
  }

  allow(value: Value, allowed: boolean): void {
    this.#buttons.get(value)?.setSensitive(allowed)
  }

  /** Gives an answer, unless its button is disabled. */
  choose(value: Value): void {
    if (this.#buttons.get(value)?.getSensitive() ?? true) this.#close(value)
  }
}

export function ask<const Value>(shell: Shell, question: Question<Value>): Promise<Value | undefined> {
  return new Dialog(shell, question).answer
}
