import { entryIndex, firstKey, marksIn } from '../../jobs/reader/rows.ts'
import type { Passage } from '../../state/passage.ts'
import { discard } from '../toolkit/discard.ts'
import { Gtk, type Widget } from '../toolkit/gtk.ts'
import { addShortcuts, always } from '../toolkit/shortcuts.ts'
import { type Status, statusPage } from '../toolkit/status-page.ts'
import { button, column, setStyle } from '../toolkit/widgets.ts'
import { Feed, type Place } from './feed.ts'
import { insetOf, type Mark, paint } from './marks.ts'
import type { RowActions } from './row-view.ts'
import { TextSelection } from './selection.ts'

const LINE = 0.1
const PAGE = 0.9
/** How far down the screen a match or a message is put, so that what led to it is in sight. */
const EYE_LEVEL = 0.3

/** The body of the reader: a feed, with its selection, its marks and its keys, or else why there is none. */
export class Pane {
  readonly widget: Widget
  readonly feed: Feed
  readonly #actions: RowActions
  readonly #selection: TextSelection
  readonly #top = new Gtk.Box({ heightRequest: 1 })
  readonly #status = column('')
  #mark: Mark | undefined
  #pointed: number | undefined
  #menu: InstanceType<typeof Gtk.Popover> | undefined

  constructor(actions: RowActions, pressed: () => void, goTo: (place: 'start' | 'end') => void) {
    this.#actions = actions
    const feed = new Feed(actions)
    this.feed = feed
    const takeFocus = (): void => {
      pressed()
      this.focus()
    }
    this.#selection = new TextSelection(feed, takeFocus, () => this.#paint())
    feed.onFilled = () => {
      this.#selection.remember()
      this.#paint()
    }
    this.#status.setFocusable(true)
    this.#status.setVisible(false)
    this.widget = column('', this.#top, feed.widget, this.#status)
    this.widget.setVexpand(true)
    Gtk.Settings.getDefault()?.on('notify::gtk-application-prefer-dark-theme', () => feed.redraw())

    const steps = { Up: -LINE, Down: LINE, Page_Up: -1, Page_Down: 1 }
    addShortcuts(feed.viewport, [
      ...Object.entries(steps).map(([key, pages]) => always(key, () => this.scrollByPages(pages))),
      always('Home', () => goTo('start')),
      always('End', () => goTo('end')),
      always('<Control>c|<Control>Insert', () => this.#copySelection()),
    ])
    const motion = new Gtk.EventControllerMotion()
    motion.on('motion', (_x: number, y: number) => this.#point(feed.viewAt(y)?.entry.index))
    motion.on('leave', () => this.#point(undefined))
    feed.viewport.addController(motion)
    const rightClick = new Gtk.GestureClick({ button: 3 })
    rightClick.on('pressed', (_presses: number, x: number, y: number) => this.#openMenu(x, y))
    feed.viewport.addController(rightClick)
  }

  /** The entry at the top of the screen. */
  get topIndex(): number {
    const { feed } = this
    return (
      feed.viewAt(0)?.entry.index ?? (feed.place === 'end' ? (feed.passage?.from ?? 0) : entryIndex(feed.place.key))
    )
  }

  focus(): void {
    ;(this.#status.getVisible() ? this.#status : this.feed.viewport).grabFocus()
  }

  scrollByPages(pages: number): void {
    this.feed.scrollBy(pages * PAGE * this.feed.height)
  }

  show(passage: Passage, place: Place): void {
    const same = passage.source === this.feed.passage?.source
    this.#replace(undefined)
    if (!same) this.#selection.clear()
    this.feed.show(passage, place, same)
  }

  showStatus(status: Status | undefined): void {
    this.#replace(status)
    this.#selection.clear()
    this.feed.show(undefined, 'end')
  }

  showEntry(passage: Passage, index: number, atEyeLevel: boolean): void {
    this.show(passage, { key: firstKey(index), offset: atEyeLevel ? EYE_LEVEL * this.feed.height : 0 })
  }

  /** Goes to one of an entry's matches, or to the row that has most, and says which it took. */
  showMatch(passage: Passage, index: number, wanted: number | 'best'): number {
    const marks = marksIn(passage.entry(index)?.rows ?? [])
    const richest = [...Map.groupBy(marks, ({ row }) => row).values()].sort((a, b) => b.length - a.length)[0]?.[0]
    const found = wanted === 'best' ? richest : (marks[wanted] ?? marks.at(-1))
    const { feed } = this
    const offset = EYE_LEVEL * feed.height
    if (!found) {
      this.show(passage, { key: firstKey(index), offset })
      return 0
    }
    const mark = { key: found.row.key, text: found.text, span: found.span }
    const view = passage.source === feed.passage?.source && feed.rows.views.find(({ row }) => row.key === mark.key)
    const now = view ? (feed.offsetOf(mark.key) ?? Number.NaN) + insetOf(mark, view) : Number.NaN
    const inSight = now >= 0 && now < 0.85 * feed.height
    if (found.row.fold !== undefined) passage.setOpen(found.row.fold, true)
    this.show(passage, { key: mark.key, offset: inSight ? now : offset, inset: (view) => insetOf(mark, view) })
    this.#mark = mark
    this.#selection.clear()
    return marks.indexOf(found)
  }

  #replace(status: Status | undefined): void {
    const hadFocus = this.widget.getFocusChild() !== null
    const changes = this.#status.getVisible() !== (status !== undefined)
    this.#mark = undefined
    discard(this.#status.getFirstChild())
    if (status) this.#status.append(statusPage(status))
    this.#status.setVisible(status !== undefined)
    this.feed.widget.setVisible(status === undefined)
    if (hadFocus && changes) this.focus()
  }

  #paint(): void {
    for (const view of this.feed.rows.views) paint(view, this.#mark, this.#selection)
  }

  /** A message's buttons are on its first row, and show while the mouse is on any. */
  #point(index: number | undefined): void {
    if (index === this.#pointed) return
    this.#pointed = index
    for (const { widget, row, entry } of this.feed.rows.views)
      if (row.key === firstKey(entry.index)) setStyle(widget, 'pointed', entry.index === index)
  }

  #copySelection(): void {
    const { text } = this.#selection
    if (text) this.#actions.copy(text, 'the selection')
  }

  #openMenu(x: number, y: number): void {
    const actions = this.#actions
    const message = this.feed.viewAt(y)?.entry.message
    const item = (name: string, run: () => unknown): Widget => {
      const made = button(name, () => [this.#menu?.popdown(), run()], 'flat')
      made.getChild()?.setHalign(Gtk.Align.START)
      return made
    }
    const items = [
      this.#selection.text !== '' && item('Copy', () => this.#copySelection()),
      message && item('Copy message', () => actions.copyMessage(message)),
      message && actions.canFork(message) && item('Fork from here', () => actions.fork(message)),
    ].flatMap((made) => made || [])
    if (items.length === 0) return
    discard(this.#menu ?? null)
    this.#menu = new Gtk.Popover({ child: column('', ...items), hasArrow: false, halign: Gtk.Align.START })
    // By an offset from the pane's top, since node-gtk corrupts memory when it frees a `new Gdk.Rectangle()`.
    this.#menu.setParent(this.#top)
    this.#menu.setOffset(Math.round(x), Math.round(y))
    this.#menu.popup()
  }
}
