/** Work that several threads take from at once. Each gets a copy of the items, and all share the position. */
export interface Queue<Item> {
  items: readonly Item[]
  next: Int32Array
}

export function sharedQueue<Item>(items: readonly Item[]): Queue<Item> {
  return { items, next: new Int32Array(new SharedArrayBuffer(Int32Array.BYTES_PER_ELEMENT)) }
}

export function* takeFrom<Item>({ items, next }: Queue<Item>): Generator<Item> {
  for (let item = items[Atomics.add(next, 0, 1)]; item !== undefined; item = items[Atomics.add(next, 0, 1)]) yield item
}

export function takenCount({ items, next }: Queue<unknown>): number {
  return Math.min(Atomics.load(next, 0), items.length)
}
