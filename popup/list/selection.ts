import type { Entry } from './arrange.ts'
import type { Item } from './item.ts'

/** Which entries are selected. Only what is listed can be: an action must never reach a row that is out of view. */
export class Selection {
  #entries: Entry[] = []
  #keys = new Set<string>()
  /** The entry that the arrow keys move from, and where a range starts. */
  #index = 0
  #anchor = 0

  get index(): number {
    return this.#index
  }

  get cursor(): Entry | undefined {
    return this.#entries[this.#index]
  }

  get size(): number {
    return this.#keys.size
  }

  get items(): Item[] {
    const selected = this.#entries.filter((entry) => this.#keys.has(entry.key))
    return [...new Set(selected.map(({ item }) => item))]
  }

  has(entry: Entry): boolean {
    return this.#keys.has(entry.key)
  }

  /** Takes on a new list, in which the selection keeps to its sessions, or else to its position. */
  follow(entries: Entry[]): void {
    const before = this.cursor
    const still = entries.findIndex(({ key, item }) => key === before?.key && item.place === before.item.place)
    const kept = this.#keys.size > 1 ? entries.filter((entry) => this.#keys.has(entry.key)) : []
    this.#entries = entries
    this.only(still < 0 ? this.#index : still)
    if (still >= 0 && kept.length > 0) this.#keys = new Set(kept.map((entry) => entry.key))
  }

  only(index: number): void {
    this.#moveTo(index)
    this.#anchor = this.#index
    this.#keys = new Set(this.cursor ? [this.cursor.key] : [])
  }

  toggle(index: number): void {
    this.#moveTo(index)
    this.#anchor = this.#index
    const key = this.cursor?.key
    if (key === undefined) return
    if (!this.#keys.has(key)) this.#keys.add(key)
    else if (this.#keys.size > 1) {
      this.#keys.delete(key)
      this.#index = this.#anchor = this.#entries.findIndex((entry) => this.#keys.has(entry.key))
    }
  }

  extendTo(index: number): void {
    this.#moveTo(index)
    const range = this.#entries.slice(Math.min(this.#anchor, this.#index), Math.max(this.#anchor, this.#index) + 1)
    this.#keys = new Set(range.map((entry) => entry.key))
  }

  all(): void {
    this.#keys = new Set(this.#entries.map((entry) => entry.key))
  }

  #moveTo(index: number): void {
    this.#index = Math.max(0, Math.min(index, this.#entries.length - 1))
  }
}
