import { setTimeout as sleep } from 'node:timers/promises'
import { formatCount } from '../../src/support/format.ts'
import type { Progress } from '../../src/support/task.ts'
import { printable } from '../../src/support/text.ts'
import { failureText, inWindowWords } from '../state/window-words.ts'
import { type Answer, Dialog } from './toolkit/dialog.ts'
import { Gtk, guarded, Pango, type Widget } from './toolkit/gtk.ts'
import { type Row, RowList } from './toolkit/row-list.ts'
import type { Shell } from './toolkit/shell.ts'
import { column, line, named, paragraph, row, wide } from './toolkit/widgets.ts'

export interface PlanLine {
  text: string
  detail: string
  /** A line that has an id can be unticked. */
  id?: string
  /** It is left out until the user ticks it. */
  unticked?: boolean
  /** A second line, under the text. */
  remark?: string
}

/** What a change would do, in words. */
export interface Outline {
  /** A function is given the number of lines that are ticked. */
  heading: string | ((count: number) => string)
  lines?: PlanLine[]
  notes?: string[]
  /** By default, whether any line is ticked. */
  acceptable?: boolean
}

export interface PlanQuestion<Plan> {
  title: string
  text?: string
  /** The plan is made again whenever a check box or an entry among them changes. */
  options?: Widget[]
  /** Controls that do not bear on the plan, under it. */
  extras?: Widget[]
  focus?: Widget
  answer: Omit<Answer<true>, 'value'>
  /** The plan takes long, so it waits for a pause in the typing. */
  slow?: true
  /** It does only what the options say, and can lose nothing, so the answer may be given before the plan is shown. */
  harmless?: true
  /** Works out the change for the options as they are now. What it throws is shown in place of the plan. */
  plan(signal: AbortSignal, onProgress: (progress: Progress) => void): Promise<Plan>
  outline(plan: Plan): Outline
}

export interface Accepted<Plan> {
  plan: Plan
  /** The ids of the lines that were left ticked. */
  ticked: string[]
}

const MOST_NOTES = 200
const WORKING = 'Working it out…'
const PAUSE = 400
const PREVIEW_HEIGHT = 230
const NOTES_HEIGHT = 100
const NARROWEST = 440

export function checkBox(label: string, active = false): InstanceType<typeof Gtk.CheckButton> {
  return new Gtk.CheckButton({ label: printable(label), active })
}

/** A plan's words, and its lines, of which there can be thousands. */
class OutlineView {
  readonly widget: Widget
  readonly #heading = paragraph('', 'strong')
  readonly #notes = paragraph('')
  readonly #bar = new Gtk.ProgressBar({ visible: false })
  readonly #words = new Gtk.ScrolledWindow({
    child: column('spaced', this.#heading, this.#bar, this.#notes),
    hscrollbarPolicy: Gtk.PolicyType.NEVER,
    overlayScrolling: false,
  })
  readonly #list = new RowList(() => this.#row())
  /** Kept from one plan to the next, so that another option does not tick a line again. */
  readonly #choices = new Map<string | undefined, boolean>()
  readonly #onChange: (acceptable: boolean) => void
  #outline: Outline = { heading: '' }

  constructor(onChange: (acceptable: boolean) => void) {
    this.#onChange = onChange
    this.widget = column('outline spaced small', this.#words, this.#list.widget)
    this.widget.setSizeRequest(-1, PREVIEW_HEIGHT)
    this.#list.moveByKeys()
  }

  get ticked(): PlanLine[] {
    return this.#outline.lines?.filter((shown) => this.#isTicked(shown)) ?? []
  }

  #isTicked({ id, unticked }: PlanLine): boolean {
    return this.#choices.get(id) ?? !unticked
  }

  showProgress({ label, done, total }: Progress, acceptable: boolean): void {
    this.show({ heading: label, acceptable })
    this.#bar.setVisible(true)
    if (total > 0) this.#bar.setFraction(done / total)
    else this.#bar.pulse()
  }

  show(outline: Outline): void {
    const { lines = [], notes = [] } = outline
    const rest = notes.length > MOST_NOTES ? [`And ${formatCount(notes.length - MOST_NOTES)} more.`] : []
    this.#outline = outline
    this.#bar.setVisible(false)
    this.#notes.setLabel([...notes.slice(0, MOST_NOTES), ...rest].map(inWindowWords).map(printable).join('\n'))
    this.#notes.setVisible(notes.length > 0)
    this.#words.setVexpand(lines.length === 0)
    this.#list.widget.setVisible(lines.length > 0)
    this.#list.refresh(lines.length)
    this.widget.setSensitive(true)
    this.#count()
    this.#fitWords()
  }

  /** GTK would reckon their height with the text unwrapped, and so hide the last notes. */
  #fitWords(): void {
    const [height = 0] =
      this.#words.getChild()?.measure(Gtk.Orientation.VERTICAL, this.#words.getWidth() || NARROWEST) ?? []
    this.#words.setMinContentHeight(Math.min(height, NOTES_HEIGHT))
    const { NEVER, AUTOMATIC, EXTERNAL } = Gtk.PolicyType
    this.#words.setPolicy(NEVER, height > NOTES_HEIGHT ? AUTOMATIC : EXTERNAL)
  }

  #count(): void {
    const { heading, acceptable } = this.#outline
    const count = this.ticked.length
    this.#heading.setLabel(printable(typeof heading === 'string' ? heading : heading(count)))
    this.#onChange(acceptable ?? count > 0)
  }

  #row(): Row {
    const box = named('CheckButton', 'Include')
    const [text, detail] = [wide(line('')), line('', 'dim', Pango.EllipsizeMode.MIDDLE)]
    const remark = line('', 'dim')
    let shown: PlanLine = { text: '', detail: '' }
    box.on('toggled', () => {
      if (shown.id === undefined || box.getActive() === this.#isTicked(shown)) return
      this.#choices.set(shown.id, box.getActive())
      this.#count()
    })
    const toggle = (): void => box.setActive(!box.getActive())
    text.addController(new Gtk.GestureClick().on('released', toggle))
    const words = column('', row('spaced', text, detail), remark)
    words.setValign(Gtk.Align.CENTER)
    const widget = row('plan-line spaced', box, words)
    const show = (index: number): void => {
      shown = this.#outline.lines?.[index] ?? { text: '', detail: '' }
      box.setVisible(shown.id !== undefined)
      widget.setFocusable(shown.id === undefined)
      box.setActive(this.#isTicked(shown))
      text.setLabel(printable(shown.text))
      detail.setLabel(printable(shown.detail))
      remark.setLabel(printable(shown.remark ?? ''))
      remark.setVisible(shown.remark !== undefined)
      words.setMarginBottom(shown.remark === undefined ? 0 : 6)
      widget.setTooltipText(printable([shown.text, shown.detail, shown.remark].filter(Boolean).join('\n')))
    }
    return { widget, show, toggle, focus: () => (shown.id === undefined ? widget : box).grabFocus() }
  }
}

function* controlsIn(widget: Widget): Generator<Widget> {
  yield widget
  if (!(widget instanceof Gtk.Box)) return
  for (let child = widget.getFirstChild(); child; child = child.getNextSibling()) yield* controlsIn(child)
}

/**
 * Asks about a change while showing what it would do. Unless it is harmless, only the plan on the screen can be
 * accepted. Undefined if cancelled.
 */
export async function confirmPlan<Plan>(
  shell: Shell,
  question: PlanQuestion<Plan>,
): Promise<Accepted<Plan> | undefined> {
  const { title, text, options = [], extras = [], focus, answer, harmless = false } = question
  const view = new OutlineView((acceptable) => dialog.allow(true, acceptable))
  const content = column('spaced', ...options, view.widget, ...extras)
  const dialog = new Dialog<true>(shell, {
    title,
    text,
    content,
    focus,
    answers: [{ ...answer, value: true }],
    width: 580,
    putsOff() {
      if (!underWay) return false
      underWay.answered = true
      view.show({ heading: WORKING, acceptable: true })
      return true
    },
  })
  /** The plan that is being made, and whether an answer waits for it. */
  let underWay: { answered: boolean } | undefined
  let planning = new AbortController()
  let shown: { plan: Plan } | undefined

  const replan = async (pause = 0): Promise<void> => {
    planning.abort()
    planning = new AbortController()
    const { signal } = planning
    const turn = { answered: false }
    underWay = turn
    dialog.allow(true, harmless)
    view.widget.setSensitive(false)
    if (pause > 0) await sleep(pause)
    if (signal.aborted) return
    const onProgress = guarded((progress: Progress) => {
      if (question.slow && !signal.aborted) view.showProgress(progress, harmless)
    })
    try {
      const plan = await question.plan(signal, onProgress)
      if (signal.aborted) return
      shown = { plan }
      view.show(question.outline(plan))
    } catch (error) {
      if (signal.aborted) return
      view.show({ heading: failureText(error) })
    }
    underWay = undefined
    if (turn.answered) dialog.choose(true)
  }
  for (const control of options.flatMap((option) => [...controlsIn(option)])) {
    if (control instanceof Gtk.CheckButton) control.on('toggled', () => replan())
    if (!(control instanceof Gtk.Entry)) continue
    control.on('changed', () => replan(question.slow && PAUSE))
    if (answer.style !== 'destructive') control.on('activate', () => dialog.choose(true))
  }
  view.show({ heading: WORKING })
  // The second half of a double click on the dialog before must not accept what cannot be undone.
  void replan(answer.style === 'destructive' ? PAUSE : 0)

  const yes = await dialog.answer
  planning.abort()
  return yes && shown && { ...shown, ticked: view.ticked.flatMap(({ id }) => id ?? []) }
}
