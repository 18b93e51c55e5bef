import { beforeNextFrame, Gtk, type Widget } from './gtk.ts'
import { column, scrolled } from './widgets.ts'

export interface ItemView<Item> {
  widget: Widget
  show(item: Item): void
}

export interface ItemSource<Item> {
  key(item: Item): string
  /** Items of one shape are equally tall, so only one of them is ever measured. */
  shape(item: Item): number
  create(): ItemView<Item>
}

const GUESSED_HEIGHT = 60
const OVERSCAN = 150

/**
 * A list that has widgets only for the items in sight. GtkListView keeps 200 rows alive whatever its height, which
 * made starting and filtering several times slower than this.
 */
export class VirtualList<Item> {
  readonly widget: Widget
  readonly #source: ItemSource<Item>
  readonly #above = new Gtk.Box()
  readonly #below = new Gtk.Box()
  readonly #rows = new Gtk.Box({ orientation: Gtk.Orientation.VERTICAL, accessibleRole: Gtk.AccessibleRole.LIST })
  readonly #scroll: InstanceType<typeof Gtk.Adjustment>
  readonly #heights = new Map<number, number>()
  readonly #spare: ItemView<Item>[] = []
  #views = new Map<string, ItemView<Item>>()
  #items: Item[] = []
  /** Where each item starts, and last, where the list ends. */
  #tops = new Float64Array(1)
  #size: { width: number; height: number }
  #revealed: string | undefined
  #overscan = 0
  #queued = false

  /** `size` is what the list expects to be given, so that its very first frame is full. */
  constructor(source: ItemSource<Item>, size: { width: number; height: number }) {
    this.#source = source
    this.#size = size
    const scroller = scrolled(column('', this.#above, this.#rows, this.#below))
    this.widget = scroller
    this.#scroll = scroller.getVadjustment()
    for (const adjustment of [this.#scroll, scroller.getHadjustment()]) adjustment.on('changed', () => this.#queue())
    this.#scroll.on('value-changed', () => {
      this.#overscan = OVERSCAN
      this.#queue()
    })
  }

  /** Keeps the scroll position, unless told to go back to the top. */
  setItems(items: Item[], toTop: boolean): void {
    this.#items = items
    this.#place()
    if (toTop) {
      this.#scroll.setValue(0)
      this.#revealed = undefined
    }
    this.#overscan = 0
    this.refresh()
  }

  /** For when the shape of an item, or the height of a shape, has changed. */
  remeasure(): void {
    this.#heights.clear()
    this.#relayout()
  }

  /** Shows the items in sight again. */
  refresh(): void {
    while (this.#measureNewShapes(this.#fill())) this.#place()
  }

  /** Scrolls just far enough to bring an item into sight. */
  reveal(index: number): void {
    const item = this.#items[index]
    this.#revealed = item && this.#source.key(item)
    if (!item) return
    // Showing it can be the first time that its shape is measured, which moves it.
    for (let known = -1; known !== this.#heights.size; this.refresh()) {
      known = this.#heights.size
      const value = Math.max(this.#scroll.getValue(), this.#top(index + 1) - this.#size.height)
      // The viewport learns of a new length only at the next frame, and would cut the value short until then.
      this.#scroll.setUpper(Math.max(this.#top(this.#items.length), this.#size.height))
      this.#scroll.setValue(Math.min(this.#top(index), value))
    }
  }

  widgetOf(key: string): Widget | undefined {
    return this.#views.get(key)?.widget
  }

  get itemsPerPage(): number {
    const top = this.#scroll.getValue()
    return Math.max(1, this.#indexAt(top + this.#size.height) - this.#indexAt(top))
  }

  #top(index: number): number {
    return this.#tops[index] ?? 0
  }

  #indexAt(y: number): number {
    let low = 0
    let high = this.#items.length - 1
    while (low < high) {
      const middle = (low + high + 1) >> 1
      if (this.#top(middle) <= y) low = middle
      else high = middle - 1
    }
    return low
  }

  // Adjustments change while GTK lays out, when no widget may be added or hidden.
  #queue(): void {
    if (this.#queued) return
    this.#queued = true
    beforeNextFrame(() => {
      this.#queued = false
      const size = { width: this.widget.getWidth(), height: this.widget.getHeight() }
      if (size.width === 0) return
      const resized = size.width !== this.#size.width || size.height !== this.#size.height
      if (size.width !== this.#size.width) this.#heights.clear()
      this.#size = size
      if (resized) this.#relayout()
      else this.refresh()
    })
  }

  /** Keeps the item that was last revealed in sight, unless the user has scrolled away from it. */
  #relayout(): void {
    const key = this.#revealed
    const wasInSight = key !== undefined && this.#views.has(key)
    this.refresh()
    if (wasInSight) this.reveal(this.#items.findIndex((item) => this.#source.key(item) === key))
  }

  #place(): void {
    this.#tops = new Float64Array(this.#items.length + 1)
    let top = 0
    this.#items.forEach((item, index) => {
      top += this.#heights.get(this.#source.shape(item)) ?? GUESSED_HEIGHT
      this.#tops[index + 1] = top
    })
  }

  /** Gives each item in sight a view, keeping the one that it had. */
  #fill(): Item[] {
    const length = this.#top(this.#items.length)
    const top = Math.min(this.#scroll.getValue(), Math.max(0, length - this.#size.height))
    const first = this.#indexAt(top - this.#overscan)
    const inSight = this.#items.slice(first, this.#indexAt(top + this.#size.height + this.#overscan) + 1)

    const keys = new Set(inSight.map(this.#source.key))
    for (const [key, view] of this.#views) if (!keys.has(key)) this.#spare.push(view)
    const views = new Map<string, ItemView<Item>>()
    let previous: Widget | null = null
    for (const item of inSight) {
      const key = this.#source.key(item)
      const view = this.#views.get(key) ?? this.#spare.pop() ?? this.#createView()
      view.show(item)
      view.widget.setVisible(true)
      if (view.widget.getPrevSibling() !== previous) this.#rows.reorderChildAfter(view.widget, previous)
      previous = view.widget
      views.set(key, view)
    }
    for (const view of this.#spare) view.widget.setVisible(false)
    this.#views = views

    this.#above.setSizeRequest(-1, this.#top(first))
    this.#below.setSizeRequest(-1, length - this.#top(first + inSight.length))
    return inSight
  }

  #createView(): ItemView<Item> {
    const view = this.#source.create()
    this.#rows.append(view.widget)
    return view
  }

  #measureNewShapes(items: Item[]): boolean {
    const known = this.#heights.size
    for (const item of items) {
      const shape = this.#source.shape(item)
      const widget = this.widgetOf(this.#source.key(item))
      if (!widget || this.#heights.has(shape)) continue
      const [narrowest] = widget.measure(Gtk.Orientation.HORIZONTAL, -1)
      const [height] = widget.measure(Gtk.Orientation.VERTICAL, Math.max(narrowest, this.#size.width))
      this.#heights.set(shape, height)
    }
    return this.#heights.size > known
  }
}
