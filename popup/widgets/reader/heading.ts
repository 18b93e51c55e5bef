import type { Summary } from '../../jobs/reader/summary.ts'
import type { Commands } from '../commands.ts'
import { Gtk, Pango, type Widget } from '../toolkit/gtk.ts'
import { button, centred, column, iconButton, label, line, row, setStyle, wide } from '../toolkit/widgets.ts'

export type Tab = 'conversation' | 'outline' | 'changes'

/** Over the reader: the session, its project, model and cost, the tabs, and the way back from a sub-agent or a file. */
export class Heading {
  readonly widget: Widget
  readonly back: Widget
  readonly resume: Widget
  readonly #title = line('', 'strong')
  readonly #facts = line('', 'dim small')
  readonly #cost = label('', 'dim small numeric')
  readonly #tabs: Record<Tab, Widget>
  readonly #trail: Widget
  readonly #inside = line('', 'small strong', Pango.EllipsizeMode.MIDDLE)

  constructor(commands: Commands, toList: () => void, stepOut: () => void) {
    this.back = iconButton('go-previous', 'Back to the list', toList)
    this.resume = centred(commands.button('resume', 'suggested-action'))
    this.#tabs = {
      conversation: commands.button('conversation', 'flat'),
      outline: commands.button('outline', 'flat', 'Outline'),
      changes: commands.button('changes', 'flat', 'Changes'),
    }
    this.#trail = row('trail spaced', button('Back', stepOut, 'flat accent'), this.#inside)
    const titles = wide(column('heading-text', this.#title, row('', this.#facts, this.#cost)))
    const tabs = row(
      'tabs',
      wide(row('switcher', ...Object.values(this.#tabs))),
      commands.button('firstMessage', 'flat', 'Start'),
      commands.button('lastMessage', 'flat', 'End'),
      commands.bind(iconButton('edit-find', 'Find'), 'find'),
    )
    // So that the tabs do not keep a window with both panes from being made narrow.
    const { EXTERNAL, NEVER } = Gtk.PolicyType
    const yielding = new Gtk.ScrolledWindow({ child: tabs, hscrollbarPolicy: EXTERNAL, vscrollbarPolicy: NEVER })
    this.widget = column('toolbar reader-heading', row('spaced', this.back, titles, this.resume), yielding, this.#trail)
  }

  setTitle(title: string): void {
    this.#title.setLabel(title)
  }

  setSummary(summary: Summary | undefined): void {
    this.#facts.setLabel([summary?.project, summary?.model].filter(Boolean).join(' · '))
    this.#cost.setLabel(summary?.cost ? ` · ${summary.cost}` : '')
  }

  /** `inside` names the sub-agent or the file that is shown. */
  setView(tab: Tab, inside = ''): void {
    for (const [name, widget] of Object.entries(this.#tabs)) setStyle(widget, 'chosen', name === tab)
    this.#inside.setLabel(inside)
    this.#trail.setVisible(inside !== '')
  }
}
