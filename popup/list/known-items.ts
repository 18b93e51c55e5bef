import type { Update } from '../jobs/listing.ts'
import type { Item } from './item.ts'

/** The window's copy of the items that the reader thread has sent. */
export class KnownItems {
  readonly #bySlot: (Item | undefined)[] = []
  readonly #byId = new Map<string, Item>()
  readonly #texts = new Map<string, string>()

  find(id: string): Item | undefined {
    return this.#byId.get(id)
  }

  inOrder(slots: Uint32Array): Item[] {
    return Array.from(slots, (slot) => this.#bySlot[slot]).filter((item) => item !== undefined)
  }

  take(updates: Update[]): void {
    for (const [slot, item] of updates) {
      item.place = this.#shared(item.place)
      item.directory = this.#shared(item.directory)
      item.project = this.#shared(item.project)
      item.folderText = this.#shared(item.folderText)
      // A reader thread that had to be started again gives the slots out anew.
      this.#release(slot)
      this.#bySlot[slot] = item
      this.#byId.set(item.id, item)
    }
  }

  keepOnly(slots: Iterable<number>): void {
    const kept = new Uint8Array(this.#bySlot.length)
    for (const slot of slots) kept[slot] = 1
    for (const slot of kept.keys()) if (!kept[slot]) this.#release(slot)
  }

  #release(slot: number): void {
    const item = this.#bySlot[slot]
    if (item && this.#byId.get(item.id) === item) this.#byId.delete(item.id)
    this.#bySlot[slot] = undefined
  }

  /** Each item arrives with its own copy of texts that thousands have in common, which is half of its size. */
  #shared<Text extends string>(text: Text): Text {
    if (!this.#texts.has(text)) this.#texts.set(text, text)
    return this.#texts.get(text) as Text
  }
}
