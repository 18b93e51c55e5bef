import { Gdk, GLib, Gtk, guarded, type Widget } from './gtk.ts'
import { addShortcuts, always } from './shortcuts.ts'

export interface Row {
  widget: Widget
  /** Shows whatever is now at that place in the list. */
  show(index: number): void
  /** Takes the focus, in a list that the keys move in. */
  focus?(): void
  /** What Space does there. */
  toggle?(): void
}

type ListItem = InstanceType<typeof Gtk.ListItem>

/** One of GTK's list items. It holds a row, or else an empty box of a row's height. */
interface Slot {
  item: ListItem
  row?: Row
  blank?: Widget
}

/** How many rows are kept ready on each side of those in sight. */
const MARGIN = 2
/** Rows are made up to this one before the list knows its height. */
const FIRST_GUESS = 12

/**
 * GTK's list view over rows that are kept in JavaScript. node-gtk cannot implement a list model, so it has only their number.
 * GTK styles and measures 200 items however few are in sight, so all but those near the screen are left blank.
 */
export class RowList {
  readonly widget: InstanceType<typeof Gtk.ScrolledWindow>
  readonly #model = new Gtk.StringList()
  readonly #view: InstanceType<typeof Gtk.ListView>
  readonly #create: () => Row
  readonly #slots = new Map<ListItem, Slot>()
  readonly #bound = new Set<Slot>()
  /** Making a row takes far longer than filling it. */
  readonly #spare: Row[] = []
  #near = { first: 0, last: FIRST_GUESS }
  #blankHeight = 50

  constructor(create: () => Row) {
    this.#create = create
    const factory = new Gtk.SignalListItemFactory()
    const on = (signal: string, handle: (slot: Slot) => unknown): unknown =>
      factory.on(signal, (item: ListItem) => {
        const slot = this.#slots.get(item) ?? { item }
        this.#slots.set(item, slot)
        handle(slot)
      })
    on('bind', (slot) => {
      this.#bound.add(slot)
      slot.item.setActivatable(false)
      this.#update(slot)
    })
    on('unbind', (slot) => this.#bound.delete(slot))
    on('teardown', ({ item, row }) => {
      this.#slots.delete(item)
      item.setChild(null)
      if (row) this.#spare.push(row)
    })
    this.#view = new Gtk.ListView({ model: new Gtk.NoSelection({ model: this.#model }), factory })
    this.widget = new Gtk.ScrolledWindow({
      child: this.#view,
      vexpand: true,
      hscrollbarPolicy: Gtk.PolicyType.EXTERNAL,
    })
    if (Gtk.getMinorVersion() < 12) this.#turnWheelByFrames()
    this.#view.on('realize', () => {
      const clock = this.#view.getFrameClock()
      const follow = clock?.connect(
        'layout',
        guarded(() => this.#followScreen()),
        true,
      )
      this.#view.once('unrealize', () => follow && clock?.disconnect(follow))
    })
  }

  /** Shows every row again, keeping the scroll position. */
  refresh(length: number): void {
    const had = this.#model.getNItems()
    if (length < had) this.#model.splice(length, had - length, [])
    for (const { item, row } of this.#bound) row?.show(item.getPosition())
    if (length > had) this.#model.splice(had, 0, Array(length - had).fill(''))
  }

  /** Scrolls just far enough to bring a row into sight. */
  reveal(index: number): void {
    if (index < this.#model.getNItems()) this.#view.activateAction('list.scroll-to-item', GLib.Variant.newUint32(index))
  }

  rowAt(index: number): Row | undefined {
    const slot = this.#bound.values().find(({ item }) => item.getPosition() === index)
    return slot && (slot.row ?? this.#fill(slot))
  }

  /** Lets the keys move the focus over every row, and Tab leave the list. GTK's own keys know only the rows in sight. */
  moveByKeys(): void {
    const page = (): number => Math.max(1, Math.floor(this.widget.getHeight() / this.#blankHeight) - 1)
    const move = (keys: string, distance: () => number) => always(keys, () => this.#moveFocus(distance()))
    addShortcuts(this.widget, [
      move('Up', () => -1),
      move('Down', () => 1),
      move('Page_Up', () => -page()),
      move('Page_Down', page),
      move('Home', () => -Infinity),
      move('End', () => Infinity),
      // Left to the row, it would be lost until the next frame has brought that into sight.
      always('space', () => this.#bound.values().find(hasFocus)?.row?.toggle?.()),
      always('Tab', () => this.#leave(Gtk.DirectionType.TAB_FORWARD)),
      always('<Shift>Tab', () => this.#leave(Gtk.DirectionType.TAB_BACKWARD)),
    ])
  }

  #moveFocus(distance: number): void {
    const from = this.#bound.values().find(hasFocus)?.item.getPosition() ?? 0
    const index = Math.max(0, Math.min(from + distance, this.#model.getNItems() - 1))
    this.reveal(index)
    this.rowAt(index)?.focus?.()
  }

  #leave(direction: Parameters<Widget['childFocus']>[0]): void {
    this.widget.setCanFocus(false)
    this.widget.getRoot()?.childFocus(direction)
    this.widget.setCanFocus(true)
  }

  /** Old GTK loses its place when it is scrolled up twice within one frame, as by a fast wheel. */
  #turnWheelByFrames(): void {
    const wheel = new Gtk.EventControllerScroll({ flags: Gtk.EventControllerScrollFlags.VERTICAL })
    const position = this.widget.getVadjustment()
    let turns = 0
    const scroll = (): boolean => {
      // GTK's own stride.
      position.setValue(position.getValue() + turns * position.getPageSize() ** (2 / 3))
      turns = 0
      return false
    }
    wheel.on('scroll', (_across: number, down: number) => {
      if (wheel.getUnit() !== Gdk.ScrollUnit.WHEEL) return false
      if (turns === 0) this.#view.addTickCallback(scroll)
      turns += down
      return true
    })
    wheel.setPropagationPhase(Gtk.PropagationPhase.CAPTURE)
    this.widget.addController(wheel)
  }

  #isNear({ item }: Slot): boolean {
    const index = item.getPosition()
    return index >= this.#near.first && index <= this.#near.last
  }

  #update(slot: Slot): void {
    if (hasFocus(slot) || this.#isNear(slot)) this.#fill(slot)
    else this.#blankOut(slot)
  }

  #fill(slot: Slot): Row {
    if (!slot.row) {
      slot.row = this.#spare.pop() ?? this.#create()
      hold(slot.item, slot.row.widget)
    }
    slot.row.show(slot.item.getPosition())
    return slot.row
  }

  #blankOut(slot: Slot): void {
    if (slot.row) this.#spare.push(slot.row)
    else if (slot.blank) return
    slot.row = undefined
    slot.blank ??= new Gtk.Box({ heightRequest: this.#blankHeight })
    hold(slot.item, slot.blank)
  }

  /** Runs after GTK has laid the list out and mapped only what is in sight. GTK lays it out again before it draws. */
  #followScreen(): void {
    const inSight = [...this.#bound].filter(({ row, blank }) => (row?.widget ?? blank)?.getMapped())
    if (inSight.length === 0) return
    const indexes = inSight.map(({ item }) => item.getPosition())
    this.#near = { first: Math.min(...indexes) - MARGIN, last: Math.max(...indexes) + MARGIN }
    const changed = [...this.#bound].filter((slot) => this.#isNear(slot) !== (slot.row !== undefined))
    // Those that give up their rows go first.
    for (const slot of changed.sort((a, b) => Number(!a.row) - Number(!b.row))) this.#update(slot)

    const least = Math.min(...inSight.map(({ row }) => row?.widget.getHeight() || Infinity))
    if (least === Infinity || least === this.#blankHeight) return
    this.#blankHeight = least
    for (const { blank } of this.#slots.values()) blank?.setSizeRequest(-1, least)
  }
}

const hasFocus = ({ row }: Slot): boolean => Boolean(row?.widget.getParent()?.getFocusChild())

function hold(item: ListItem, widget: Widget): void {
  item.setChild(widget)
  // Tab would stop at every row of the list.
  widget.getParent()?.setFocusable(false)
}
