import { describeError } from '../../src/support/errors.ts'
import { formatCount } from '../../src/support/format.ts'
import { printable } from '../../src/support/text.ts'
import type { App } from '../app.ts'
import { type Answer, Dialog } from '../toolkit/dialog.ts'
import { discard } from '../toolkit/discard.ts'
import { Gtk, Pango, type Widget } from '../toolkit/gtk.ts'
import { column, line, paragraph, row, scrolled, styled, wide } from '../toolkit/widgets.ts'

/** What a change would do, in words. */
export interface Outline {
  heading: string
  lines: [what: string, detail: string][]
  notes?: string[]
  /** By default, whether it has lines. */
  acceptable?: boolean
}

export interface PlanQuestion<Plan> {
  title: string
  text?: string
  options?: Widget[]
  focus?: Widget
  answer: Omit<Answer<true>, 'value'>
  /** Works out the change for the options as they are now. */
  plan(signal: AbortSignal): Promise<Plan>
  outline(plan: Plan): Outline
}

const MOST_LINES = 60
const MOST_NOTES = 20
const PREVIEW_HEIGHT = 200

function cut<Entry>(entries: Entry[], most: number, make: (entry: Entry) => Widget): Widget[] {
  const rest = entries.length - most
  return [...entries.slice(0, most).map(make), ...(rest > 0 ? [line(`And ${formatCount(rest)} more.`, 'dim')] : [])]
}

function outlineWidget({ heading, lines, notes = [] }: Outline): Widget {
  const lineWidget = ([what, detail]: [string, string]): Widget =>
    row('roomy', wide(line(printable(what))), line(printable(detail), 'dim', Pango.EllipsizeMode.MIDDLE))
  return column(
    'outline spaced small',
    paragraph(printable(heading), 'strong'),
    ...cut(notes, MOST_NOTES, (note) => paragraph(printable(note))),
    ...cut(lines, MOST_LINES, lineWidget),
  )
}

export function checkBox(label: string, active = false): InstanceType<typeof Gtk.CheckButton> {
  return new Gtk.CheckButton({ label: printable(label), active })
}

/** Asks about a change while showing what it would do. Only the plan that is on the screen can be accepted. */
export class PlanDialog<Plan> {
  /** Undefined when the dialog was cancelled. */
  readonly accepted: Promise<Plan | undefined>
  readonly #question: PlanQuestion<Plan>
  readonly #dialog: Dialog<true>
  readonly #preview = column('')
  #planning = new AbortController()
  #plan: Plan | undefined

  constructor(app: App, question: PlanQuestion<Plan>) {
    this.#question = question
    const { title, text, options = [], focus, answer } = question
    const scroller = styled(scrolled(this.#preview), 'code')
    scroller.setSizeRequest(-1, PREVIEW_HEIGHT)
    const content = column('spaced', ...options, scroller)
    this.#dialog = new Dialog(app.shell, {
      title,
      text,
      content,
      focus,
      answers: [{ ...answer, value: true }],
      width: 580,
    })
    this.accepted = this.#dialog.answer.then((yes) => {
      this.#planning.abort()
      return yes && this.#plan
    })
    for (const option of options) if (option instanceof Gtk.CheckButton) option.on('toggled', () => this.replan())
    void this.replan()
  }

  accept(): void {
    this.#dialog.choose(true)
  }

  async replan(): Promise<void> {
    this.#planning.abort()
    this.#planning = new AbortController()
    const { signal } = this.#planning
    this.#dialog.allow(true, false)
    if (!this.#preview.getFirstChild()) this.#show({ heading: 'Working it out…', lines: [] })
    this.#preview.setSensitive(false)
    try {
      const plan = await this.#question.plan(signal)
      if (signal.aborted) return
      this.#plan = plan
      this.#show(this.#question.outline(plan))
    } catch (error) {
      if (!signal.aborted) this.#show({ heading: describeError(error), lines: [] })
    }
  }

  #show(outline: Outline): void {
    discard(this.#preview.getFirstChild())
    this.#preview.append(outlineWidget(outline))
    this.#preview.setSensitive(true)
    this.#dialog.allow(true, outline.acceptable ?? outline.lines.length > 0)
  }
}
