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
      this.#bySlot[slot] = item
      this.#byId.set(item.id, item)
    }
  }

  forget(slots: number[]): void {
    for (const slot of slots) {
      this.#byId.delete(this.#bySlot[slot]?.id ?? '')
      this.#bySlot[slot] = undefined
    }
  }

  /** Each item arrives with its own copy of texts that thousands have in common, which is half of its size. */
  #shared<Text extends string>(text: Text): Text {
    if (!this.#texts.has(text)) this.#texts.set(text, text)
    return this.#texts.get(text) as Text
  }
}
