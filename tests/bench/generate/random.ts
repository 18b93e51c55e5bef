const HEX = '0123456789abcdef'
const BASE62 = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz'

/** Seeded random choices: the same seed gives the same store. */
export class Random {
  #state: number

  constructor(seed: number) {
    this.#state = Math.imul(seed + 1, 0x2545f491)
  }

  /** In [0, 1). */
  next(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b)
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35)
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32
  }

  /** From `low` to `high`, both included. */
  between(low: number, high: number): number {
    return low + Math.floor(this.next() * (high - low + 1))
  }

  chance(probability: number): boolean {
    return this.next() < probability
  }

  pick<T>(items: readonly T[]): T {
    return items[Math.floor(this.next() * items.length)]!
  }

  /** Picks the item of rank r about 1/r times as often as the first, as words occur in text. */
  zipf<T>(items: readonly T[]): T {
    return items[Math.floor((items.length + 1) ** this.next()) - 1]!
  }

  /** A positive whole number with the given mean: mostly small, now and then several times larger. */
  around(mean: number): number {
    return 1 + Math.round(-Math.log(1 - this.next()) * Math.max(0, mean - 1))
  }

  hex(length: number): string {
    return this.#letters(HEX, length)
  }

  /** An id as OpenCode makes them: the time, reversed for sessions so that the newest sorts first, then noise. */
  id(prefix: 'ses' | 'msg' | 'prt' | 'evt', time: number, counter = 1): string {
    const stamp = (time % 2 ** 36) * 4096 + counter
    const ordered = prefix === 'ses' ? 2 ** 48 - 1 - stamp : stamp
    return `${prefix}_${ordered.toString(16).padStart(12, '0')}${this.#letters(BASE62, 14)}`
  }

  #letters(alphabet: string, length: number): string {
    let text = ''
    for (let index = 0; index < length; index++) text += alphabet[Math.floor(this.next() * alphabet.length)]
    return text
  }
}
