import { type Button, Gdk, Gtk, type Widget } from './gtk.ts'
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
  /** The label of the button that dismisses the dialog. */
  dismiss?: string
  /** What has the focus at first. Without it, Enter dismisses the dialog. */
  focus?: Widget
  width?: number
}

/** A question laid over the window, which takes no input until it is answered. */
export class Dialog<Value> {
  /** Undefined when the dialog was dismissed. */
  readonly answer: Promise<Value | undefined>
  readonly #buttons = new Map<Value, Button>()
  readonly #close: (value: Value | undefined) => void

  constructor(shell: Shell, question: Question<Value>) {
    const { promise, resolve } = Promise.withResolvers<Value | undefined>()
    this.answer = promise

    const dismiss = button(question.dismiss ?? 'Cancel', () => this.#close(undefined))
    const answers = row('answers spaced', dismiss)
    answers.setHomogeneous(true)
    for (const { label, value, style } of question.answers) {
      const choice = button(label, () => this.#close(value), style)
      this.#buttons.set(value, choice)
      answers.append(choice)
    }

    const body = column('roomy', paragraph(question.title, 'title'))
    if (question.text) body.append(paragraph(question.text))
    if (question.content) body.append(question.content)
    const scroller = new Gtk.ScrolledWindow({ child: body, hscrollbarPolicy: Gtk.PolicyType.NEVER })
    scroller.setPropagateNaturalHeight(true)

    const card = new Gtk.Box({ orientation: Gtk.Orientation.VERTICAL, accessibleRole: Gtk.AccessibleRole.DIALOG })
    card.addCssClass('dialog')
    card.append(scroller)
    card.append(answers)
    const width = Math.min(question.width ?? 520, shell.window.getWidth() - 40)
    // A box asks for the width of its longest unwrapped line; this one gets its least width, which is set here.
    const holder = new Gtk.ScrolledWindow({ child: card, hscrollbarPolicy: Gtk.PolicyType.NEVER, widthRequest: width })
    const scrim = row('scrim', wide(centred(holder)))
    holder.setPropagateNaturalHeight(true)

    const keys = new Gtk.EventControllerKey({ propagationPhase: Gtk.PropagationPhase.CAPTURE })
    keys.on('key-pressed', (key: number) => {
      if (key === Gdk.KEY_Escape) this.#close(undefined)
      return key === Gdk.KEY_Escape
    })
    scrim.addController(keys)

    const uncover = shell.cover(scrim)
    this.#close = (value) => {
      uncover()
      resolve(value)
    }
    ;(question.focus ?? dismiss).grabFocus()
  }

  allow(value: Value, allowed: boolean): void {
    this.#buttons.get(value)?.setSensitive(allowed)
  }

  /** Gives an answer as its button would, if that is allowed now. */
  choose(value: Value): void {
    if (this.#buttons.get(value)?.getSensitive()) this.#close(value)
  }
}

export function ask<const Value>(shell: Shell, question: Question<Value>): Promise<Value | undefined> {
  return new Dialog(shell, question).answer
}
