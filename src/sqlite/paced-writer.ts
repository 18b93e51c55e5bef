import { setTimeout as sleep } from 'node:timers/promises'
import type { Database } from './database.ts'

export interface Step {
  /** Roughly how much it writes. */
  bytes: number
  run(): void
}

// OpenCode gives up on the write lock after 5 s; these keep each hold, with its commit, well under 250 ms.
const HOLD_MS = 50
const HOLD_BYTES = 8 * 1024 * 1024
const PAUSE_MS = 20

/** Writes to a store in short transactions, leaving gaps in which the host can take the lock. */
export class PacedWriter {
  readonly #db: Database
  #heldMs = 0

  constructor(db: Database) {
    this.#db = db
  }

  /** Steps that fit in one transaction are atomic. `check` runs first in each, and throws to stop. */
  async run(steps: readonly Step[], check?: (stepsDone: number) => void): Promise<void> {
    for (let next = 0; next < steps.length; ) {
      if (this.#heldMs >= HOLD_MS) {
        await sleep(PAUSE_MS)
        this.#heldMs = 0
      }
      let start = 0
      this.#db.write(() => {
        start = performance.now()
        check?.(next)
        let bytes = 0
        do {
          bytes += steps[next]?.bytes ?? 0
          steps[next++]?.run()
        } while (
          next < steps.length &&
          performance.now() - start < HOLD_MS &&
          bytes + (steps[next]?.bytes ?? 0) <= HOLD_BYTES
        )
      })
      this.#heldMs += performance.now() - start
    }
  }
}
