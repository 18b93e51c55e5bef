import { plural, relativeTime } from '../../src/support/format.ts'
import { withTilde } from '../../src/support/paths.ts'
import { oneLine } from '../../src/support/text.ts'
import { type Box, type Button, Gdk, Gtk, type Label, Pango, type Widget } from '../toolkit/gtk.ts'
import { escapeMarkup } from '../toolkit/markup.ts'
import type { ItemView } from '../toolkit/virtual-list.ts'
import { button, column, label, line, row, setStyle, styled, wide } from '../toolkit/widgets.ts'
import type { Entry } from './arrange.ts'

export interface RowState {
  selected: boolean
  current: boolean
  running: boolean
  expanded: boolean
  archivedBelow: boolean
  messageCount: number | undefined
  /** Its size or cost, while the list is sorted by that. */
  amount: string | undefined
  time: number
  /** The strip of buttons, if this row is the open one. */
  strip: Widget | undefined
}

export interface Click {
  secondary: boolean
  control: boolean
  shift: boolean
}

export interface RowOwner {
  stateOf(entry: Entry): RowState
  clicked(entry: Entry, click: Click): void
  toggleSubagents(entry: Entry): void
  goToArchived(): void
}

const INDENT = 18
const DEEPEST_INDENT = 6

/** A widget that is made only if it is ever shown: most rows never have a heading, a badge or sub-agents. */
class Optional<W extends Widget> {
  #widget: W | undefined
  readonly #make: () => W

  constructor(make: () => W) {
    this.#make = make
  }

  showIf(shown: unknown): W | undefined {
    if (shown) this.#widget ??= this.#make()
    this.#widget?.setVisible(Boolean(shown))
    return shown ? this.#widget : undefined
  }
}

export class SessionRow implements ItemView<Entry> {
  readonly widget = new Gtk.Box({
    orientation: Gtk.Orientation.VERTICAL,
    accessibleRole: Gtk.AccessibleRole.LIST_ITEM,
    focusable: true,
  })
  readonly #owner: RowOwner
  readonly #headingText = wide(line(''))
  readonly #title = wide(line('', 'strong'))
  readonly #time = label('', 'dim small numeric')
  readonly #directory = wide(line('', 'dim small', Pango.EllipsizeMode.MIDDLE))
  readonly #count = label('', 'dim small numeric')
  readonly #id = wide(line('', 'dim mono'))
  readonly #top = row('spaced', this.#title, this.#time)
  readonly #bottom = row('spaced', this.#id)
  readonly #summary = column('summary', this.#top, row('roomy', this.#directory, this.#count), this.#bottom)
  readonly #card: Box = column('session', this.#summary)
  #entry: Entry | undefined

  readonly #heading = new Optional(() => {
    const heading = row('heading', this.#headingText)
    this.widget.prepend(heading)
    return heading
  })

  readonly #toArchived = new Optional(() => {
    const link = button('Go to Archived', () => this.#owner.goToArchived(), 'flat')
    link.setCanFocus(false)
    this.#heading.showIf(true)?.append(link)
    return link
  })

  readonly #snippet = new Optional(() => {
    const snippet = line('', 'small')
    this.#summary.insertChildAfter(snippet, this.#top)
    return snippet
  })

  readonly #subagents = new Optional((): Button => {
    const toggle = button('', () => this.#entry && this.#owner.toggleSubagents(this.#entry), 'flat')
    toggle.setCanFocus(false)
    this.#bottom.append(toggle)
    return toggle
  })

  readonly #current = this.#badge('Current', 'current')
  readonly #running = this.#badge('Running', 'running')
  readonly #archived = this.#badge('Archived', '')
  readonly #pinned = this.#badge('Pinned', '')
  readonly #moved = this.#badge('Folder missing', 'warning')

  constructor(owner: RowOwner) {
    this.#owner = owner
    this.widget.append(this.#card)
    const click = new Gtk.GestureClick({ button: 0 })
    click.on('released', () => {
      const held = click.getCurrentEventState()
      if (!this.#entry) return
      owner.clicked(this.#entry, {
        secondary: click.getCurrentButton() === Gdk.BUTTON_SECONDARY,
        control: (held & Gdk.ModifierType.CONTROL_MASK) !== 0,
        shift: (held & Gdk.ModifierType.SHIFT_MASK) !== 0,
      })
    })
    this.#summary.addController(click)
  }

  show(entry: Entry): void {
    this.#entry = entry
    const { item, heading, hit } = entry
    const state = this.#owner.stateOf(entry)
    const count = item.note ?? (state.messageCount === undefined ? '' : plural(state.messageCount, 'message'))

    if (this.#heading.showIf(heading)) this.#headingText.setLabel(heading ?? '')
    this.#toArchived.showIf(heading && state.archivedBelow)
    this.#title.setLabel(item.label)
    this.#time.setLabel(relativeTime(state.time))
    this.#snippet.showIf(hit ?? item.remark)?.setMarkup(hit?.markup ?? escapeMarkup(item.remark ?? ''))
    this.#directory.setLabel(oneLine(withTilde(item.directory), 400))
    this.#count.setLabel(state.amount ? `${state.amount}  ·  ${count}` : count)
    this.#id.setLabel(oneLine(item.id))
    this.#subagents
      .showIf(item.subagents > 0 && !hit)
      ?.setLabel(`${state.expanded ? 'Hide ' : ''}${plural(item.subagents, 'sub-agent')}`)
    this.#current.showIf(state.current)
    this.#running.showIf(state.running)
    this.#archived.showIf(item.place === 'archived' && (entry.depth > 0 || hit))
    this.#pinned.showIf(item.pinned)
    this.#moved.showIf(item.folderMissing)

    this.#card.setMarginStart(Math.min(entry.depth, DEEPEST_INDENT) * INDENT)
    setStyle(this.#card, 'selected', state.selected)
    this.#hold(state.strip)
  }

  /** There is one strip, which moves from row to row. */
  #hold(strip: Widget | undefined): void {
    const held = this.#summary.getNextSibling() ?? undefined
    if (held === strip) return
    held?.unparent()
    if (!strip) return
    if (strip.getParent()) strip.unparent()
    this.#card.append(strip)
  }

  #badge(text: string, style: string): Optional<Label> {
    return new Optional(() => {
      const badge = styled(label(text, 'badge'), style)
      badge.setValign(Gtk.Align.CENTER)
      this.#top.insertChildAfter(badge, this.#title)
      return badge
    })
  }
}
