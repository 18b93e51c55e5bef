type Count = (ids: string[]) => Promise<Map<string, number>>

/** Messages are counted only for the rows in sight, all those of one frame together. */
export class MessageCounts {
  onChange: () => void = () => {}
  readonly #count: Count
  readonly #known: Map<string, number>
  /** The sessions whose count is up to date, or on its way. */
  readonly #asked = new Set<string>()
  readonly #waiting: string[] = []

  constructor(known: Map<string, number>, count: Count) {
    this.#known = known
    this.#count = count
  }

  /** What is known now; `onChange` says when there is news. */
  of(id: string): number | undefined {
    if (!this.#asked.has(id)) {
      this.#asked.add(id)
      if (this.#waiting.push(id) === 1) queueMicrotask(() => void this.#countWaiting())
    }
    return this.#known.get(id)
  }

  /** Has each session counted again when it is next shown. */
  expire(): void {
    this.#asked.clear()
  }

  async #countWaiting(): Promise<void> {
    const counts = await this.#count(this.#waiting.splice(0))
    for (const [id, count] of counts) this.#known.set(id, count)
    if (counts.size > 0) this.onChange()
  }
}
