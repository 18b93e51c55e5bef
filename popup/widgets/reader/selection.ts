// Selecting with the mouse across rows. A label's own selection ends at its edge, and only one label can have one.
import { Gdk, GLib, Gtk, guarded, Pango, type Widget } from '../toolkit/gtk.ts'
import type { Feed } from './feed.ts'
import type { RowView } from './row-view.ts'

/** A row's key, one of its texts, and a place in that. */
type Point = [key: number, text: number, offset: number]
type Unit = 'character' | 'word' | 'text'

const UNITS: Unit[] = ['character', 'word', 'text']
const EDGE_SCROLL_INTERVAL = 30

const compare = (a: Point, b: Point): number => a[0] - b[0] || a[1] - b[1] || a[2] - b[2]

export function isControl(widget: Widget | null): boolean {
  return [Gtk.Button, Gtk.Expander].some((type) => {
    for (let at = widget; at; at = at.getParent()) if (at instanceof type) return true
    return false
  })
}

export class TextSelection {
  readonly #feed: Feed
  readonly #changed: () => void
  #anchor: [Point, Point] | undefined
  #range: [Point, Point] | undefined
  #unit: Unit = 'character'
  /** The texts of the rows that it has passed, whose widgets may be gone by now. */
  readonly #passed = new Map<number, { lead: string; text: string }[]>()
  #pointer: [x: number, y: number] | undefined
  #timer: NodeJS.Timeout | undefined

  constructor(feed: Feed, pressed: () => void, changed: () => void) {
    this.#feed = feed
    this.#changed = changed
    const { viewport } = feed
    const click = new Gtk.GestureClick()
    click.on('pressed', (presses: number, x: number, y: number) => {
      if (isControl(viewport.pick(x, y, Gtk.PickFlags.DEFAULT))) return
      pressed()
      if (!(click.getCurrentEventState() & Gdk.ModifierType.SHIFT_MASK) || !this.#anchor) {
        this.clear()
        this.#unit = UNITS[(presses - 1) % UNITS.length] ?? 'character'
        this.#anchor = this.#around(x, y)
      }
      this.#pointer = [x, y]
      this.#extend()
    })
    const drag = new Gtk.GestureDrag()
    drag.on('drag-update', (across: number, down: number) => {
      if (!this.#pointer) return
      const [, x, y] = drag.getStartPoint()
      this.#pointer = [(x ?? 0) + across, (y ?? 0) + down]
      this.#timer ??= setInterval(
        guarded(() => this.#scrollPastEdge()),
        EDGE_SCROLL_INTERVAL,
      )
      this.#extend()
    })
    drag.on('drag-end', () => {
      clearInterval(this.#timer)
      if (this.#pointer && this.text) this.#offerAsPrimary()
      this.#timer = this.#pointer = undefined
    })
    viewport.addController(click)
    viewport.addController(drag)
  }

  get text(): string {
    const selected = [...this.#passed]
      .sort(([a], [b]) => a - b)
      .flatMap(([key, texts]) =>
        texts.flatMap(({ lead, text }, index) => {
          const span = this.spanIn(key, index, text.length)
          return span ? { lead, text: text.slice(...span) } : []
        }),
      )
    return selected.map(({ lead, text }, index) => (index > 0 ? lead : '') + text).join('')
  }

  /** What is selected of one text. */
  spanIn(key: number, text: number, length: number): [number, number] | undefined {
    if (!this.#range) return undefined
    const [from, to] = this.#range
    if (compare(from, [key, text, length]) >= (length > 0 ? 0 : 1) || compare(to, [key, text, 0]) <= 0) return undefined
    return [compare(from, [key, text, 0]) > 0 ? from[2] : 0, compare(to, [key, text, length]) < 0 ? to[2] : length]
  }

  clear(): void {
    this.#anchor = this.#range = undefined
    this.#passed.clear()
    this.#changed()
  }

  /** Call it when rows have come, so that a Shift+click further on can take them in. */
  remember(): void {
    if (!this.#anchor) return
    for (const { row, texts } of this.#feed.rows.views) {
      this.#passed.set(
        row.key,
        texts.map(({ lead, label }) => ({ lead, text: label.getText() })),
      )
    }
  }

  #offerAsPrimary(): void {
    const bytes = GLib.Bytes.new(Buffer.from(this.text) as unknown as number[])
    this.#feed.viewport
      .getPrimaryClipboard()
      .setContent(Gdk.ContentProvider.newForBytes('text/plain;charset=utf-8', bytes))
  }

  #scrollPastEdge(): void {
    const y = this.#pointer?.[1] ?? 0
    const past = y < 0 ? y : Math.max(0, y - this.#feed.height)
    if (past === 0) return
    this.#feed.scrollBy(2 * past)
    this.#extend()
  }

  #extend(): void {
    const here = this.#pointer && this.#around(...this.#pointer)
    if (!here || !this.#anchor) return
    const [first, , , last] = [...this.#anchor, ...here].sort(compare)
    this.#range = first && last && compare(first, last) < 0 ? [first, last] : undefined
    this.remember()
    this.#changed()
  }

  /** The start and the end of the unit at a point of the screen. */
  #around(x: number, y: number): [Point, Point] | undefined {
    const view = this.#feed.viewAt(y)
    if (!view) return undefined
    const [index, offset] = this.#placeIn(view, x, y)
    const text = view.texts[index]?.label.getText() ?? ''
    const at = (place: number): Point => [view.row.key, index, place]
    if (this.#unit === 'text') return [at(0), at(text.length)]
    const word =
      this.#unit === 'word' && new Intl.Segmenter(undefined, { granularity: 'word' }).segment(text).containing(offset)
    return word ? [at(word.index), at(word.index + word.segment.length)] : [at(offset), at(offset)]
  }

  #placeIn({ texts }: RowView, x: number, y: number): [text: number, offset: number] {
    const local = texts.map(({ label }) => this.#feed.viewport.translateCoordinates(label, x, y))
    const passed = local.findLastIndex(([, left, top]) => top >= 0 && left >= 0)
    const index = Math.max(0, passed < 0 ? local.findLastIndex(([, , top]) => top >= 0) : passed)
    const label = texts[index]?.label
    const [, left = 0, top = -1] = local[index] ?? []
    if (!label || top < 0) return [index, 0]
    const text = label.getText()
    if (top >= label.getHeight()) return [index, text.length]
    const [originX, originY] = label.getLayoutOffsets()
    const [, byte, trailing] = label
      .getLayout()
      .xyToIndex(Math.round((left - originX) * Pango.SCALE), Math.round((top - originY) * Pango.SCALE))
    const offset = Buffer.from(text).toString('utf8', 0, byte).length
    return [index, offset + [...text.slice(offset)].slice(0, this.#unit === 'word' ? 0 : trailing).join('').length]
  }
}
