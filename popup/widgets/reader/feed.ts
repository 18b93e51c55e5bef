import { entryIndex, firstKey } from '../../jobs/reader/rows.ts'
import { Passage } from '../../state/passage.ts'
import { beforeNextFrame, Gtk, laidOut, type Widget } from '../toolkit/gtk.ts'
import { row, wide } from '../toolkit/widgets.ts'
import { type RowActions, type RowView, rowView } from './row-view.ts'
import { RowWindow } from './row-window.ts'
import { addWheel } from './wheel.ts'

/** A row, and how far down the screen its top is, or else the point `inset` down in it. */
export type Place = { key: number; offset: number; inset?: (view: RowView) => number } | 'end'

export const START: Place = { key: 0, offset: 0 }

interface Laid {
  view: RowView
  top: number
  height: number
}

const NARROWEST_MARGIN = 18

/**
 * Shows a passage of any length. Its place is a row, not a number of pixels, and is put back within the frame whenever
 * rows come, go or change size.
 */
export class Feed {
  readonly widget: Widget
  /** Has the focus while the conversation is read. */
  readonly viewport: InstanceType<typeof Gtk.Viewport>
  readonly rows: RowWindow
  passage: Passage | undefined
  place: Place = START
  /** Called once rows have come or gone. */
  onFilled = (): void => {}
  readonly #scroll: InstanceType<typeof Gtk.Adjustment>
  /** The scrollbar's, from 0 to 1 over the whole view, of which little has widgets. */
  readonly #share = new Gtk.Adjustment({ lower: 0, upper: 1, pageSize: 1 })
  readonly #bar = new Gtk.Scrollbar({ orientation: Gtk.Orientation.VERTICAL, adjustment: this.#share })
  #lineWidth = 0
  #laid: Laid[] = []
  #laidFor = ''
  #adjusting = false
  #fillDue = false
  #reading: Passage | undefined
  #stale = false
  /** Set while the scrollbar leads, so that it is not moved from under the mouse. */
  #sought: number | undefined
  #seeking = false

  constructor(actions: RowActions) {
    this.rows = new RowWindow(({ row, entry }) => {
      const view = rowView(row, entry, actions)
      view.expander?.setExpanded(this.passage?.isOpen(row) ?? false)
      view.expander?.on('notify::expanded', () => this.#toggled(view))
      return view
    })
    this.viewport = new Gtk.Viewport({ child: this.rows.widget, scrollToFocus: false, focusable: true })
    const { EXTERNAL } = Gtk.PolicyType
    const scroller = new Gtk.ScrolledWindow({
      child: this.viewport,
      hscrollbarPolicy: EXTERNAL,
      vscrollbarPolicy: EXTERNAL,
    })
    scroller.setFocusable(false)
    this.widget = row('feed', wide(scroller), this.#bar)
    this.widget.setVexpand(true)
    this.#scroll = scroller.getVadjustment()
    this.#scroll.on('value-changed', () => this.#scrolled())
    this.#share.on('value-changed', () => this.#adjusting || void this.#seek())
    addWheel(this.viewport, (pixels) => this.scrollBy(pixels))
    this.widget.on('map', () => this.#fillSoon())
    this.widget.once('realize', () => {
      this.widget.getFrameClock()?.on('layout', () => this.#settle())
      this.widget.getRoot()?.on('notify::focus-widget', () => this.#revealFocus())
    })
  }

  get height(): number {
    return this.#scroll.getPageSize()
  }

  /** Rows that look the same keep their widgets if it is the `same` view as before. */
  show(passage: Passage | undefined, place: Place, same = false): void {
    if (!same) this.rows.clear()
    this.passage = passage
    if (!passage) this.#bar.setOpacity(0)
    this.goTo(place)
  }

  goTo(place: Place): void {
    this.place = place
    this.#laid = []
    if (!this.#seeking) this.#sought = undefined
    this.#fill()
  }

  /** Takes in what has changed in the source. */
  refresh(): void {
    this.#stale = true
    this.#fillSoon()
  }

  /** Makes every widget anew, as after a change of colours. */
  redraw(): void {
    this.rows.clear()
    this.#fillSoon()
  }

  setLineWidth(pixels: number): void {
    this.#lineWidth = pixels
    this.widget.queueResize()
  }

  scrollBy(pixels: number): void {
    this.#scroll.setValue(this.#scroll.getValue() + pixels)
  }

  /** How far down the screen a row's top is, if it has a widget. */
  offsetOf(key: number): number | undefined {
    const laid = this.#laid.find(({ view }) => view.row.key === key)
    return laid && laid.top - this.#scroll.getValue()
  }

  /** The row at a height on the screen, or the nearest. */
  viewAt(y: number): RowView | undefined {
    return this.#laidAt(this.#scroll.getValue() + y)?.view
  }

  #laidAt(y: number): Laid | undefined {
    return this.#laid.find(({ top, height }) => top + height > y) ?? this.#laid.at(-1)
  }

  get #sizes(): string {
    return `${this.#scroll.getUpper()} ${this.height} ${this.rows.widget.getWidth()}`
  }

  #scrolled(): void {
    const value = this.#scroll.getValue()
    const top = this.#laidAt(value)
    // GTK also moves the value to keep it within new sizes.
    if (this.#adjusting || !top || !this.#laidFor.startsWith(this.#sizes)) return
    const atEnd = value > 0 && value + this.height >= this.#scroll.getUpper() - 1 && this.#reaches('end')
    this.place = atEnd ? 'end' : { key: top.view.row.key, offset: top.top - value }
    if (!this.#seeking) this.#sought = undefined
    this.#showShare()
    this.#fillSoon()
  }

  /** Whether the view's first or last row has a widget. */
  #reaches(edge: 'start' | 'end'): boolean {
    const { from, to, total, lines = [] } = this.passage ?? {}
    const at = edge === 'start' ? 0 : -1
    return (edge === 'start' ? from === 0 : to === total) && this.#laid.at(at)?.view.row.key === lines.at(at)?.row.key
  }

  #toggled({ row, expander }: RowView): void {
    const open = expander?.getExpanded() ?? false
    if (open === this.passage?.isOpen(row)) return
    this.passage?.setOpen(row.key, open)
    this.place = { key: row.key, offset: this.offsetOf(row.key) ?? 0 }
    this.#fillSoon()
  }

  #revealFocus(): void {
    const focused = this.rows.widget.getFocusChild()
    const laid = focused && this.#laid.find(({ view }) => view.widget === focused)
    if (laid) this.#scroll.clampPage(laid.top, laid.top + Math.min(laid.height, this.height / 4))
  }

  #fillSoon(): void {
    if (this.#fillDue) return
    this.#fillDue = true
    beforeNextFrame(() => {
      this.#fillDue = false
      this.#fill()
    })
  }

  #fill(): void {
    const { passage, place, height } = this
    if (!passage || !this.widget.getMapped() || height === 0) return
    const { lines } = passage
    const start = place === 'end' ? -1 : lines.findIndex(({ row }) => row.key >= place.key)
    const filled =
      place === 'end' || start < 0
        ? this.rows.fill(lines, lines.length, height, height)
        : this.rows.fill(lines, start, place.offset, height)
    for (const { row, expander } of this.rows.views) expander?.setExpanded(passage.isOpen(row))
    this.#laidFor += ' again'
    this.viewport.queueAllocate()
    this.onFilled()

    if (filled.unfinished) void laidOut(this.widget).then(() => this.#fillSoon())
    const edge = (at: number) => () => this.rows.views.at(at)?.row.key
    if (this.#stale) void this.#read(passage, () => passage.refresh())
    else if (filled.wantsLater && passage.to < passage.total)
      void this.#read(passage, () => passage.extend('later', edge(0)))
    else if (filled.wantsEarlier && passage.from > 0)
      void this.#read(passage, () => passage.extend('earlier', edge(-1)))
  }

  /** One read at a time. After a failure, the next scroll or change tries again. */
  async #read(passage: Passage, read: () => Promise<void>): Promise<void> {
    if (this.#reading === passage) return
    this.#reading = passage
    this.#stale = false
    try {
      await read()
    } finally {
      if (this.#reading === passage) this.#reading = undefined
    }
    this.#fillSoon()
  }

  /** Runs after GTK has laid the window out, and before it draws. */
  #settle(): void {
    if (!this.widget.getMapped()) return
    const content = this.rows.widget
    const margin = Math.max(NARROWEST_MARGIN, Math.floor((this.viewport.getWidth() - this.#lineWidth) / 2))
    if (margin !== content.getMarginStart()) {
      content.setMarginStart(margin)
      content.setMarginEnd(margin - NARROWEST_MARGIN / 2)
      return
    }
    const sizes = this.#sizes
    if (sizes === this.#laidFor) return
    if (!this.#laidFor.startsWith(sizes)) void laidOut(this.widget).then(() => this.#fillSoon())
    this.#laidFor = sizes

    let top = 0
    this.#laid = this.rows.views.map((view) => {
      const height = this.rows.heightOf(view)
      top += height
      return { view, top: top - height, height }
    })
    const { place } = this
    const anchor = place === 'end' ? undefined : this.#laid.find(({ view }) => view.row.key >= place.key)
    const wanted =
      place === 'end' || !anchor
        ? this.#scroll.getUpper()
        : anchor.top + (place.inset?.(anchor.view) ?? 0) - place.offset
    this.#adjust(() => this.#scroll.setValue(Math.round(wanted)))
    this.#showShare()
  }

  #adjust(change: () => void): void {
    this.#adjusting = true
    change()
    this.#adjusting = false
  }

  /** How many entries lie above a height among the widgets, with a fraction. */
  #entriesAbove(y: number): number {
    const laid = this.#laidAt(y)
    if (!laid) return 0
    const { row, entry } = laid.view
    const own = this.passage?.lines.filter((line) => line.entry.index === entry.index) ?? []
    const before = own.filter((line) => line.row.key < row.key).length
    return entry.index + (before + Math.min(1, (y - laid.top) / (laid.height || 1))) / (own.length || 1)
  }

  #showShare(): void {
    if (this.#sought !== undefined) return
    const [value, upper] = [this.#scroll.getValue(), this.#scroll.getUpper()]
    const total = this.passage?.total || 1
    const [above, through] = [value, value + this.height].map((y) => this.#entriesAbove(y) / total) as [number, number]
    const isWhole = this.#reaches('start') && this.#reaches('end')
    const size = Math.min(1, isWhole ? this.height / upper : Math.min(0.3, through - above))
    const start = isWhole ? value / upper : (above / (1 - through + above || 1)) * (1 - size)
    this.#adjust(() => this.#share.configure(start, 0, 1, size / 10, size, size))
    this.#bar.setOpacity(size < 1 && this.#laid.length > 0 ? 1 : 0)
  }

  /** Goes to where the scrollbar was put, skipping the places that it passes while one is being read. */
  async #seek(): Promise<void> {
    this.#sought = this.#share.getValue()
    if (this.#seeking) return
    this.#seeking = true
    try {
      for (let done: number | undefined; this.#sought !== undefined && done !== this.#sought; ) {
        done = this.#sought
        await this.#goToShare(done)
      }
    } finally {
      this.#seeking = false
    }
  }

  async #goToShare(share: number): Promise<void> {
    const from = this.passage
    if (!from) return
    if (this.#reaches('start') && this.#reaches('end')) return this.#scroll.setValue(share * this.#scroll.getUpper())
    const atEnd = share + this.#share.getPageSize() > 0.9999
    const position = share * from.total
    const index = atEnd ? from.total - 1 : Math.floor(position)
    const passage = from.entry(index) ? from : new Passage(from.source, await from.source.read({ from: index }))
    if (this.passage !== from) return
    const own = passage.lines.filter(({ row }) => entryIndex(row.key) === index)
    const key = own[Math.floor((position - index) * own.length)]?.row.key ?? firstKey(index)
    this.show(passage, atEnd ? 'end' : { key, offset: 0 }, true)
  }
}
