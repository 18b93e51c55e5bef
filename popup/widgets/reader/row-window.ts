import { isDeepStrictEqual } from 'node:util'
import type { Entry, Row } from '../../jobs/reader/rows.ts'
import { discard } from '../toolkit/discard.ts'
import { type Box, Gtk } from '../toolkit/gtk.ts'
import { column } from '../toolkit/widgets.ts'
import type { RowView } from './row-view.ts'

export interface Line {
  row: Row
  entry: Entry
}

export interface Filled {
  /** Time ran out, so another frame is needed. */
  unfinished: boolean
  /** The lines ran out above, or below. */
  wantsEarlier: boolean
  wantsLater: boolean
}

/** In screens, on each side. Rows are freed only twice as far away. */
const MARGIN = 1
/** Milliseconds of one frame for rows that are in sight, and for those that are not. */
const [URGENT, SPARE] = [30, 6]
/** Built in a frame however busy the machine is. */
const LEAST_ROWS = 3

/** The widgets of those rows that are near the screen. */
export class RowWindow {
  readonly widget: Box = column('conversation')
  /** From the top. */
  views: RowView[] = []
  readonly #make: (line: Line) => RowView

  constructor(make: (line: Line) => RowView) {
    this.#make = make
  }

  heightOf({ widget }: RowView): number {
    const least = widget.measure(Gtk.Orientation.HORIZONTAL, -1)[0]
    return widget.measure(Gtk.Orientation.VERTICAL, Math.max(least, this.widget.getWidth()))[0]
  }

  /** Builds outwards from line `start`, whose top is `offset` down a screen of that `height`, and frees the rest. */
  fill(lines: Line[], start: number, offset: number, height: number): Filled {
    const began = performance.now()
    const kept = new Set<RowView>()
    let unfinished = false
    let built = 0
    /** Gives the room that was left if the lines ran out. */
    const walk = (from: number, step: number, wanted: number): number | undefined => {
      let room = wanted
      for (let index = from, line = lines[index]; line; index += step, line = lines[index]) {
        const had = this.#reuse(line)
        if (room < -(had ? 2 : 1) * MARGIN * height) return undefined
        if (!had && built++ >= LEAST_ROWS && performance.now() - began > (room > 0 ? URGENT : SPARE)) {
          unfinished = true
          return undefined
        }
        const view = had ?? this.#insert(line)
        kept.add(view)
        room -= this.heightOf(view)
      }
      return room
    }
    const below = walk(start, 1, height - offset)
    const above = walk(start - 1, -1, offset + Math.max(0, below ?? 0))
    this.#keepOnly(kept)
    return { unfinished, wantsEarlier: above !== undefined, wantsLater: below !== undefined }
  }

  clear(): void {
    this.#keepOnly(new Set())
  }

  /** A row that was read again keeps its widget, unless it looks different now. */
  #reuse({ row, entry }: Line): RowView | undefined {
    const view = this.views.find((other) => other.row.key === row.key)
    if (!view || view.row === row) return view
    const same = isDeepStrictEqual([view.row.piece, view.entry.message], [row.piece, entry.message])
    return same ? Object.assign(view, { row, entry }) : undefined
  }

  #insert(line: Line): RowView {
    const view = this.#make(line)
    const before = this.views.findLastIndex(({ row }) => row.key < line.row.key)
    this.widget.insertChildAfter(view.widget, this.views[before]?.widget ?? null)
    this.views.splice(before + 1, 0, view)
    return view
  }

  #keepOnly(kept: Set<RowView>): void {
    for (const view of this.views) {
      if (kept.has(view)) continue
      if (view.widget === this.widget.getFocusChild()) this.widget.getParent()?.grabFocus()
      discard(view.widget)
    }
    this.views = this.views.filter((view) => kept.has(view))
  }
}
