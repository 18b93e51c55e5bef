import { BLOCK_COST } from '../../jobs/reader/bounded.ts'
import { type Box, laidOut, type Widget } from '../toolkit/gtk.ts'

/** Adds widgets over as many frames as it takes for none of them to stall. */
export class Pacer {
  #spent = 0

  /** False once the box has been discarded, when there is no use in going on. */
  async append(box: Box, widget: Widget, cost: number): Promise<boolean> {
    box.append(widget)
    this.#spent += cost
    if (this.#spent < BLOCK_COST) return true
    this.#spent = 0
    await laidOut(box)
    return box.getRoot() !== null
  }
}
