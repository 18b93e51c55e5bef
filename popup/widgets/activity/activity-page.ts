import type { Activity } from '../../../src/reports/usage/activity.ts'
import { Cancelled } from '../../../src/support/errors.ts'
import { type Moments, momentsOf, parseSpan, SPANS, type Span, spanName } from '../../state/activity.ts'
import type { WindowState } from '../../state/state.ts'
import { failureText } from '../../state/window-words.ts'
import { discard } from '../toolkit/discard.ts'
import { guarded, type Widget } from '../toolkit/gtk.ts'
import { statusPage } from '../toolkit/status-page.ts'
import { button, column, label, named, row, scrolled, setStyle, sideways, wide } from '../toolkit/widgets.ts'
import { activityView } from './activity-view.ts'

const FIRST_SPAN = 'This week'
const WIDEST_PAGE = 1100

/** A span of time to choose, over what was done in it. It is read anew each time that the page is shown. */
export class ActivityPage {
  readonly widget = column('')
  readonly #state: WindowState
  readonly #read: (moments: Moments) => Promise<Activity>
  readonly #from = named('Entry', 'From')
  readonly #to = named('Entry', 'To')
  readonly #presets = new Map<string, Widget>()
  /** The name of a preset, which moves on with the calendar, or dates that were typed. */
  #chosen: string | Span = FIRST_SPAN
  #content: Widget | null = null
  #readings = 0

  constructor(state: WindowState, read: (moments: Moments) => Promise<Activity>) {
    this.#state = state
    this.#read = read
    for (const name of Object.keys(SPANS))
      this.#presets.set(
        name,
        button(name, () => this.#choose(name), 'flat'),
      )
    for (const entry of [this.#from, this.#to]) {
      entry.setWidthChars(10)
      entry.setMaxWidthChars(10)
      entry.setTooltipText('A date such as 2027-01-31, or words such as monday. Press Enter to use it.')
      entry.on('activate', () => this.#choose(parseSpan(this.#from.getText(), this.#to.getText())))
    }
    const presets = wide(row('switcher', ...this.#presets.values()))
    this.widget.append(sideways(row('toolbar', presets, this.#from, label('to', 'dim'), this.#to)))
    state.watch(['page', 'db'], ({ page }) => page === 'activity' && this.#choose(this.#chosen))
  }

  async #choose(chosen: string | Span): Promise<void> {
    const span = typeof chosen === 'string' ? SPANS[chosen]?.() : chosen
    if (!span) return
    this.#chosen = chosen
    for (const [name, preset] of this.#presets) setStyle(preset, 'chosen', name === chosen)
    this.#from.setText(span.first)
    this.#to.setText(span.last)

    const reading = ++this.#readings
    const show = (make: () => Widget): void => {
      if (reading !== this.#readings) return
      discard(this.#content)
      this.#content = make()
      this.widget.append(this.#content)
    }
    if (!this.#content) show(() => statusPage({ icon: 'view-refresh', title: 'Adding up', text: '' }))
    try {
      const activity = await this.#read(momentsOf(span))
      show(() => (activity.sessionIds.length > 0 ? centredPage(activityView(activity, span, this.#state)) : idle(span)))
    } catch (error) {
      const text = error instanceof Cancelled ? '' : failureText(error)
      const next = { label: 'Try again', run: () => this.#choose(chosen) }
      show(() => statusPage({ icon: 'dialog-warning', title: 'No report', text, next }))
    }
  }
}

/** On a wide screen, a line's figures would be too far from its name. */
function centredPage(page: Widget): Widget {
  const scroller = scrolled(page)
  const across = scroller.getHadjustment()
  const fit = (): void => {
    const margin = Math.max(0, Math.floor((across.getPageSize() - WIDEST_PAGE) / 2))
    page.setMarginStart(margin)
    page.setMarginEnd(margin)
  }
  // GTK tells of the size in the middle of laying out, when a new margin would be missed.
  across.on('notify::page-size', () => void setImmediate(guarded(fit)))
  return scroller
}

function idle(span: Span): Widget {
  return statusPage({
    icon: 'document-open-recent',
    title: 'No activity',
    text: `No model was called in this time (${spanName(span)}).`,
  })
}
