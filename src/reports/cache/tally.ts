// Spend added up in each of the ways that reports show it, for each place that holds sessions.

import { addSpend, dayFinder, noSpend, type SpendRow } from '../../model/spend.ts'
import type { Placed } from '../../opencode/projects/projects.ts'
import type { PlacedSpend } from './share.ts'

/** Compaction is in none of the others, and has one key. */
export const AXES = ['day', 'model', 'agent', 'compaction'] as const
export type Axis = (typeof AXES)[number]

/** Its cost is in whole units. */
export type Cell = SpendRow & Placed & { axis: Axis }

export class Tally {
  readonly #places = new Map<string, Map<string, Cell>>()
  readonly #dayOf = dayFinder()

  add(entry: PlacedSpend, sign = 1): void {
    const cells = this.#cellsOf(entry)
    const addTo = (axis: Axis, key: string): void => {
      let cell = cells.get(axis + key)
      if (!cell) {
        cell = { projectId: entry.projectId, directory: entry.directory, axis, key, ...noSpend() }
        cells.set(axis + key, cell)
      }
      addSpend(cell, entry, sign)
    }
    if (entry.compaction) {
      addTo('compaction', '')
    } else {
      addTo('day', this.#dayOf(entry.time))
      addTo('model', entry.model)
      addTo('agent', entry.agent)
    }
  }

  cells(): Cell[] {
    return [...this.#places.values()].flatMap((cells) => [...cells.values()])
  }

  #cellsOf({ projectId, directory }: Placed): Map<string, Cell> {
    const place = `${projectId}\n${directory}`
    const cells = this.#places.get(place) ?? new Map<string, Cell>()
    this.#places.set(place, cells)
    return cells
  }
}
