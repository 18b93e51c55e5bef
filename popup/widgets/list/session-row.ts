import { formatBytes, formatCost, plural, relativeTime } from '../../../src/support/format.ts'
import { withTilde } from '../../../src/support/paths.ts'
import { oneLine } from '../../../src/support/text.ts'
import { isInStore } from '../../jobs/item.ts'
import { escapeMarkup } from '../../jobs/markup.ts'
import type { Entry } from '../../state/arrange.ts'
import { badgesOf, statusRemark } from '../../state/badges.ts'
import { timeOf } from '../../state/facts.ts'
import type { Snapshot, WindowState } from '../../state/state.ts'
import { discard } from '../toolkit/discard.ts'
import { Gdk, Gtk, Pango, type Widget } from '../toolkit/gtk.ts'
import type { Row } from '../toolkit/row-list.ts'
import { button, centred, column, label, line, row, setStyle, wide } from '../toolkit/widgets.ts'

export interface RowOwner {
  state: WindowState
  /** The line of buttons. There is one, which moves from row to row. */
  strip: Widget
  countMessages(id: string): void
  clicked(index: number, button: number, held: number): void
}

const INDENT = 18
const DEEPEST_INDENT = 6

/** A setter that passes on only a value that differs from the last, since a call into GTK costs more than comparing. */
function onChange<Value>(apply: (value: Value) => void, last?: NoInfer<Value>): (value: Value) => void {
  let shown = JSON.stringify(last)
  return (value) => {
    const next = JSON.stringify(value)
    if (next !== shown) apply(value)
    shown = next
  }
}

/** A setter for a widget that is there only while it has a value. Most rows have no heading, badge or snippet. */
function optional<Value>(make: (value: Value) => Widget, place: (widget: Widget) => void) {
  let widget: Widget | null = null
  return onChange((value: Value | undefined) => {
    discard(widget)
    widget = value ? make(value) : null
    if (widget) place(widget)
  })
}

function countText({ item }: Entry, { messageCounts, listing }: Snapshot): string {
  if (!isInStore(item)) return item.note ?? ''
  const [weight, count] = [listing.weights?.get(item.id), messageCounts.get(item.id)]
  const amount = weight !== undefined && (listing.sort === 'size' ? formatBytes(weight) : formatCost(weight))
  return [amount, count !== undefined && plural(count, 'message')].filter(Boolean).join('  ·  ')
}

export function sessionRow(owner: RowOwner): Row {
  const { state, strip } = owner
  const title = wide(line('', 'name'))
  const time = label('', 'dim small numeric')
  const directory = wide(line('', 'dim', Pango.EllipsizeMode.START))
  const count = line('', 'dim numeric')
  const id = line('', 'dim mono')
  // So that it is the folder that gives way, and never the id.
  directory.setMaxWidthChars(1)
  const top = row('spaced', title, time)
  const summary = column('summary', top, row('details roomy', directory, count, id))
  const card = column('session', summary)
  const widget = column('', card)
  let at = 0

  const click = new Gtk.GestureClick({ button: 0 })
  click.on('released', () => {
    if (click.getCurrentButton() !== Gdk.BUTTON_MIDDLE)
      owner.clicked(at, click.getCurrentButton(), click.getCurrentEventState())
  })
  summary.addController(click)

  const toggleSubagents = (): void => {
    const { item } = state.now.entries[at] ?? {}
    if (item) state.expand(item.id, !state.now.expanded.has(item.id))
  }
  const texts = [title, time, directory, count, id].map((text) => onChange((value: string) => text.setLabel(value), ''))
  const setHeading = optional(
    (text: string) => line(text, 'group'),
    (made) => widget.prepend(made),
  )
  const setSnippet = optional(
    (markup: string) => Object.assign(line(markup, 'small'), { useMarkup: true, tooltipMarkup: markup }),
    (made) => summary.insertChildAfter(made, top),
  )
  const setBadges = optional(
    (badges: ReturnType<typeof badgesOf>) =>
      row('spaced', ...badges.map(({ text, tone = '' }) => centred(line(text, `badge ${tone}`)))),
    (made) => top.insertChildAfter(made, title),
  )
  const setSubagents = optional(
    (text: string) => Object.assign(button(text, toggleSubagents, 'flat accent'), { canFocus: false }),
    (made) => top.insertChildAfter(made, time.getPrevSibling()),
  )
  const setDepth = onChange((depth: number) => card.setMarginStart(Math.min(depth, DEEPEST_INDENT) * INDENT), 0)
  const setSelected = onChange((selected: boolean) => setStyle(card, 'selected', selected), false)
  const setCursor = onChange((isCursor: boolean) => widget.setFocusable(isCursor), false)
  const setOpen = onChange((open: boolean) => {
    if (open ? strip.getParent() : strip.getParent() === card) strip.unparent()
    if (open) card.append(strip)
  }, false)

  function show(index: number): void {
    const { now } = state
    const entry = now.entries[index]
    if (!entry) return
    const { item, hit, key } = entry
    at = index
    if (isInStore(item)) owner.countMessages(item.id)
    const folder = oneLine(withTilde(item.directory), 400)
    const values = [item.label, relativeTime(timeOf(item, now.sort)), folder, countText(entry, now), oneLine(item.id)]
    for (const [place, set] of texts.entries()) set(values[place] ?? '')
    const badges = badgesOf(entry, now)
    const subagents = `${now.expanded.has(item.id) ? 'Hide ' : ''}${plural(item.subagents, 'sub-agent')}`
    setHeading(entry.heading)
    const remark = item.remark ?? statusRemark(entry, now)
    setSnippet(hit?.markup ?? (remark && escapeMarkup(remark)))
    setBadges(badges.length > 0 ? badges : undefined)
    setSubagents(item.subagents > 0 && !hit ? subagents : undefined)
    setDepth(entry.depth)
    setSelected(now.selection.keys.has(key))
    setCursor(entry === now.cursor)
    if (key === now.openKey && strip.getParent() !== card) setOpen(false)
    setOpen(key === now.openKey)
  }
  return { widget, show }
}
