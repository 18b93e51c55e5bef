// The b-trees in a file's pages, read as far as they are sound.

import type { PageFile } from './pages.ts'

/** Text stays bytes, since it need not be valid. */
export type StoredValue = null | bigint | number | Buffer | { text: Buffer }

export interface StoredRecord {
  /** Zero in an index. */
  rowid: number
  values: StoredValue[]
  /** Set where its overflow pages break off: the last value is then only a start, and those after it are missing. */
  cut: boolean
}

/** The rowids above `after`, up to and with `last`, were on pages that cannot be read. */
export interface Hole {
  after: number
  last: number
}

export const EVERY_ROW: Hole = { after: -Infinity, last: Infinity }

const KINDS = { table: { interior: 5, leaf: 13 }, index: { interior: 2, leaf: 10 } }
export type TreeKind = keyof typeof KINDS

const INTEGER_BYTES = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0]
/** No tree of any real size is as deep. */
const DEEPEST = 30
/** SQLite's own limit on a row. */
const LARGEST_RECORD = 1_000_000_000

class Unsound extends Error {}

/** Reading past the end of a page throws a RangeError. */
function ifSound<Result>(read: () => Result): Result | undefined {
  try {
    return read()
  } catch (error) {
    if (error instanceof Unsound || error instanceof RangeError) return undefined
    throw error
  }
}

class Cursor {
  readonly bytes: Buffer
  at: number

  constructor(bytes: Buffer, at: number) {
    this.bytes = bytes
    this.at = at
  }

  varint(): number {
    let value = 0
    for (let length = 1; length < 9; length++) {
      const byte = this.bytes.readUInt8(this.at++)
      value = value * 128 + (byte & 127)
      if (byte < 128) return value
    }
    // Only a negative number takes all nine bytes.
    return (value - 2 ** 56) * 256 + this.bytes.readUInt8(this.at++)
  }
}

function decode(payload: Buffer, length: number): StoredValue[] {
  const header = new Cursor(payload, 0)
  const headerEnd = header.varint()
  const values: StoredValue[] = []
  let at = headerEnd
  while (header.at < headerEnd) {
    const type = header.varint()
    const size = type >= 12 ? Math.floor((type - 12) / 2) : INTEGER_BYTES[type]
    if (size === undefined) throw new Unsound()
    const bytes = payload.subarray(at, at + size)
    if (at + size <= payload.length || (type >= 12 && at <= payload.length)) values.push(storedValue(type, bytes))
    at += size
  }
  if (at !== length || values.length === 0) throw new Unsound()
  return values
}

function storedValue(type: number, bytes: Buffer): StoredValue {
  if (type >= 12) return type % 2 === 1 ? { text: bytes } : bytes
  if (type === 0) return null
  if (type === 7) return bytes.readDoubleBE()
  if (type >= 8) return BigInt(type - 8)
  return type === 6 ? bytes.readBigInt64BE() : BigInt(bytes.readIntBE(0, bytes.length))
}

export const textOf = (value: StoredValue | undefined): string | undefined =>
  typeof value === 'object' && value !== null && 'text' in value ? value.text.toString() : undefined

/** Remembers which pages it has met, so that it can tell those which no tree leads to any more. */
export class Trees {
  readonly pageCount: number
  /** For showing progress. */
  pagesMet = 0
  readonly #file: PageFile
  readonly #met: Uint8Array

  constructor(file: PageFile) {
    this.#file = file
    this.#met = new Uint8Array(file.count + 1)
    this.pageCount = file.count
  }

  /** Every record under `root`. What cannot be read is added to `holes`. */
  *records(kind: TreeKind, root: number, holes: Hole[], range = EVERY_ROW, depth = 0): Generator<StoredRecord> {
    const node = depth < DEEPEST ? this.#node(kind, root) : undefined
    if (!node) return void holes.push(range)
    this.#met[root] = 1
    this.pagesMet++
    let { after } = range
    let isWhole = true
    for (const at of node.cells) {
      const child = node.isLeaf ? undefined : ifSound(() => node.page.readUInt32BE(at))
      if (kind === 'table' && !node.isLeaf) {
        const last = ifSound(() => new Cursor(node.page, at + 4).varint()) ?? Number.NaN
        const isInOrder = last >= after && last <= range.last
        if (isInOrder) yield* this.records(kind, child ?? 0, holes, { after, last }, depth + 1)
        if (isInOrder) after = last
        else isWhole = false
        continue
      }
      if (child !== undefined) yield* this.records(kind, child, holes, range, depth + 1)
      const record = ifSound(() => this.#record(kind, node.page, node.isLeaf ? at : at + 4))
      if (record && (kind === 'index' || (record.rowid > range.after && record.rowid <= range.last))) yield record
      else isWhole = false
    }
    if (!node.isLeaf) yield* this.records(kind, node.rightmost, holes, { after, last: range.last }, depth + 1)
    if (!isWhole) holes.push(range)
  }

  /** The leaves of tables that are neither in a tree that was read, nor free. */
  strayLeaves(): number[] {
    const free = this.#freePages()
    const leaves: number[] = []
    for (let number = 2; number <= this.#file.count; number++) {
      if (!this.#met[number] && !free.has(number) && this.#node('table', number)?.isLeaf) leaves.push(number)
    }
    return leaves
  }

  /** Reads a stray leaf, and leaves it stray. */
  peek(leaf: number): StoredRecord[] {
    const records = [...this.records('table', leaf, [])]
    this.#met[leaf] = 0
    return records
  }

  /** They hold what was deleted, which must not come back. */
  #freePages(): Set<number> {
    const free = new Set<number>()
    let trunk = this.#file.header?.readUInt32BE(32) ?? 0
    while (trunk > 1 && trunk <= this.#file.count && !free.has(trunk) && !this.#met[trunk]) {
      const page = this.#file.page(trunk)
      const count = page.readUInt32BE(4)
      if (8 + 4 * count > page.length) break
      free.add(trunk)
      for (let index = 0; index < count; index++) free.add(page.readUInt32BE(8 + 4 * index))
      trunk = page.readUInt32BE(0)
    }
    return free
  }

  #node(kind: TreeKind, number: number) {
    if (number < 1 || number > this.#file.count || this.#met[number]) return undefined
    const page = this.#file.page(number)
    const start = number === 1 ? 100 : 0
    const isLeaf = page[start] === KINDS[kind].leaf
    if (!isLeaf && page[start] !== KINDS[kind].interior) return undefined
    const pointers = start + (isLeaf ? 8 : 12)
    const length = page.readUInt16BE(start + 3)
    if (pointers + 2 * length > page.length) return undefined
    const cells = Array.from({ length }, (_, index) => page.readUInt16BE(pointers + 2 * index))
    return { page, isLeaf, cells, rightmost: page.readUInt32BE(start + 8) }
  }

  #record(kind: TreeKind, page: Buffer, at: number): StoredRecord {
    const { usable, count } = this.#file
    const cursor = new Cursor(page, at)
    const length = cursor.varint()
    const rowid = kind === 'table' ? cursor.varint() : 0
    if (length < 1 || length > LARGEST_RECORD) throw new Unsound()

    const most = kind === 'table' ? usable - 35 : Math.floor(((usable - 12) * 64) / 255) - 23
    const least = Math.floor(((usable - 12) * 32) / 255) - 23
    const fitted = least + ((length - least) % (usable - 4))
    const local = length <= most ? length : fitted <= most ? fitted : least
    if (cursor.at + local > usable) throw new Unsound()

    const pieces = [page.subarray(cursor.at, cursor.at + local)]
    let missing = length - local
    let next = missing > 0 ? page.readUInt32BE(cursor.at + local) : 0
    for (let steps = 0; missing > 0 && next > 1 && next <= count && steps < count; steps++) {
      const overflow = this.#file.page(next)
      const piece = overflow.subarray(4, 4 + Math.min(missing, usable - 4))
      const following = overflow.readUInt32BE(0)
      // Only the last page of a chain leads nowhere.
      const isLast = piece.length === missing
      if (isLast ? following !== 0 || isBlank(overflow, piece) : following === 0) break
      pieces.push(piece)
      this.pagesMet++
      missing -= piece.length
      next = following
    }
    return { rowid, values: decode(Buffer.concat(pieces), length), cut: missing > 0 }
  }
}

/** A few bytes at the end of a record may really be zeros. */
const isBlank = (page: Buffer, piece: Buffer): boolean => piece.length > 8 && page.every((byte) => byte === 0)
