import type { SortKey } from '../../src/opencode/sessions/listing.ts'
import { fileVersion, resolveStore } from '../../src/opencode/store.ts'
import type { Background } from '../../src/support/background.ts'
import { describeError } from '../../src/support/errors.ts'
import { formatBytes, formatCost } from '../../src/support/format.ts'
import { undoPath } from '../../src/support/paths.ts'
import { type Progress, sleep } from '../../src/support/task.ts'
import type { Listing, Update } from '../jobs/listing.ts'
import type * as ReadingJobs from '../jobs/reading.ts'
import type { Standing } from '../jobs/standing.ts'
import { after } from '../toolkit/gtk.ts'
import { type FirstScreen, readFirstScreen } from './first-screen.ts'
import type { Item } from './item.ts'
import { KnownItems } from './known-items.ts'
import { MessageCounts } from './message-counts.ts'

export type Reader = Background<typeof ReadingJobs>

/** Left alone, V8 gives a busy thread 48 MB for its short-lived objects, and keeps it. */
const READER_LIMITS = { maxYoungGenerationSizeMb: 1 }
const CHECK_INTERVAL = 400
/** A turn can start or end, and relative times grow old, with no write to the store. */
const QUIET_INTERVAL = 15_000
/** While OpenCode writes all the time, reading again takes at most this share of a core. */
const READING_SHARE = 0.1

/** What the window knows of one store. It follows the changes that anyone makes to it. */
export class Catalog {
  readonly db: string
  error: string | undefined
  progress: Progress | undefined
  standing: Standing = { running: new Set(), protections: new Map(), trash: [] }
  children = new Map<string, Item[]>()
  current: string | undefined
  sort: SortKey
  /** Differs after any write to the store. */
  stamp = ''
  readonly messageCounts: MessageCounts
  readonly expanded = new Set<string>()
  onChange: () => void = () => {}

  readonly #items = new KnownItems()
  #available = Promise.withResolvers<Reader>()
  readonly #firstScreen: Item[]
  #listing: Listing | undefined
  #sorted = new Map<SortKey, Item[]>()
  #readAt = 0
  #reading: Promise<void> = Promise.resolve()
  #queued = false
  #closed = false

  constructor(db: string, current: string | undefined, sort: SortKey) {
    this.db = db
    this.current = current
    this.sort = sort
    const { items, messageCounts } = this.#readFirstScreen()
    this.#firstScreen = items
    this.messageCounts = new MessageCounts(messageCounts, (ids) => this.#countMessages(ids))
  }

  /** The thread for quick reads, once `follow` has started it and unless it is paused. */
  get reader(): Promise<Reader> {
    return this.#available.promise
  }

  /** Whether every session is known, in the order asked for. */
  get complete(): boolean {
    return this.#listing?.orders[this.sort] !== undefined
  }

  get sessions(): Item[] {
    const listing = this.#listing
    if (!listing) return this.#firstScreen
    const order = listing.orders[this.sort]
    if (!order) return []
    const sorted = this.#sorted.get(this.sort) ?? this.#items.inOrder(order)
    this.#sorted.set(this.sort, sorted)
    return sorted
  }

  find(id: string): Item | undefined {
    return this.#items.find(id)
  }

  /** A session's size or cost, while the list is sorted by that. */
  amount(id: string): string | undefined {
    const weight = this.#listing?.weights.get(id)
    if (weight === undefined) return undefined
    if (this.sort === 'size') return formatBytes(weight)
    return this.sort === 'cost' ? formatCost(weight) : undefined
  }

  async follow(): Promise<void> {
    const { Background } = await import('../../src/support/background.ts')
    this.#available.resolve(new Background(new URL('../jobs/reading.ts', import.meta.url), READER_LIMITS))
    await this.reload()
    after(CHECK_INTERVAL, () => this.#check())
  }

  /** Settles once the list shows the store as it is now. */
  reload(): Promise<void> {
    if (!this.#queued) this.#reading = this.#reading.then(() => this.#read())
    this.#queued = true
    return this.#reading
  }

  /** Settles once no read is under way. None starts until the function that this gives is called. */
  async pause(): Promise<() => void> {
    const reader = await this.reader
    let awaited: Promise<void> | undefined
    while (awaited !== this.#reading) {
      awaited = this.#reading
      await awaited
    }
    this.#available = Promise.withResolvers()
    while (!reader.idle) await sleep(CHECK_INTERVAL / 10)
    return () => {
      this.#available.resolve(reader)
      void this.reload()
    }
  }

  async close(): Promise<void> {
    this.#closed = true
    this.onChange = this.messageCounts.onChange = () => {}
    ;(await this.reader).stop()
  }

  #readFirstScreen(): FirstScreen {
    try {
      return readFirstScreen(this.db, this.sort)
    } catch (error) {
      this.error = describeError(error, this.db)
      return { items: [], messageCounts: new Map() }
    }
  }

  async #check(): Promise<void> {
    if (this.#closed) return
    const start = Date.now()
    if (this.stamp !== this.#currentStamp() || start - this.#readAt > QUIET_INTERVAL) await this.reload()
    after(Math.max(CHECK_INTERVAL, (Date.now() - start) / READING_SHARE), () => this.#check())
  }

  #currentStamp(): string {
    try {
      const path = resolveStore(this.db)
      return `${fileVersion(path)} ${fileVersion(undoPath(path))}`
    } catch {
      // Reading the store will say what is wrong with it.
      return ''
    }
  }

  async #read(): Promise<void> {
    const reader = await this.reader
    this.#queued = false
    this.stamp = this.#currentStamp()
    if (this.#closed) return
    const { db, sort, current } = this
    const onEmit = (updates: unknown): void => this.#items.take(updates as Update[])
    const onProgress = (progress: Progress): void => {
      this.progress = progress
      if (!this.complete) this.onChange()
    }
    try {
      const input = { db, sort, expanded: [...this.expanded] }
      this.#take(await reader.run('list', input, { onEmit, onProgress }))
      this.onChange()
      this.standing = await reader.run('standing', { db, current })
    } catch (error) {
      this.error = describeError(error, db)
    }
    this.#readAt = Date.now()
    this.onChange()
  }

  #take(listing: Listing): void {
    this.#items.keepOnly(listing.orders.updated ?? [])
    this.#listing = listing
    this.children = listing.children
    this.error = this.progress = undefined
    this.#sorted.clear()
    this.messageCounts.expire()
  }

  async #countMessages(ids: string[]): Promise<Map<string, number>> {
    // The first screen came with its counts, and the list is the more urgent.
    if (!this.#listing) return new Map()
    const reader = await this.reader
    // A store that cannot be read is reported by the next reload.
    return this.#closed ? new Map() : reader.run('countMessages', { db: this.db, ids }).catch(() => new Map())
  }
}
