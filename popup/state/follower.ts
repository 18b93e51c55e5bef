import { setTimeout as sleep } from 'node:timers/promises'
import type { Statuses } from '../../src/model/status.ts'
import { sortSessions } from '../../src/opencode/sessions/listing.ts'
import { fileVersion, resolveStore } from '../../src/opencode/store.ts'
import type { Background } from '../../src/support/background.ts'
import { describeError } from '../../src/support/errors.ts'
import { undoPath } from '../../src/support/paths.ts'
import type { Progress } from '../../src/support/task.ts'
import type { Item } from '../jobs/item.ts'
import type * as ReadingJobs from '../jobs/reading.ts'
import type { WindowState } from './state.ts'
import { startThread } from './threads.ts'

export type ReadingThread = Background<typeof ReadingJobs>

const CHECK_INTERVAL = 400
/** A turn can start or end, and relative times grow old, with no write to the store. */
const QUIET_INTERVAL = 15_000
/** While OpenCode writes all the time, reading again takes at most this share of a core. */
const READING_SHARE = 0.1

function stampOf(db: string): string {
  try {
    const path = resolveStore(db)
    return `${fileVersion(path)} ${fileVersion(undoPath(path))}`
  } catch {
    // Reading the store will say what is wrong with it.
    return ''
  }
}

/** Keeps the state up to date with its store, whoever changes that. */
export class Follower {
  readonly #state: WindowState
  readonly #thread: ReadingThread = startThread('reading')
  #available = Promise.withResolvers<ReadingThread>()
  #reading: Promise<void> = Promise.resolve()
  #queued = false
  #stopped = false
  #readAt = 0
  /** How often rows were put in ahead of a read. */
  #patches = 0
  /** The store whose statuses the thread is following. */
  #followed: string | undefined
  #timer: NodeJS.Timeout | undefined
  /** The sessions whose count of messages is up to date, or on its way. */
  readonly #counted = new Set<string>()
  readonly #toCount: string[] = []

  constructor(state: WindowState) {
    this.#state = state
    state.watch(['db', 'sort', 'expanded', 'current'], () => this.reload())
  }

  /** The thread for quick reads, once `start` was called and unless it is paused. */
  get thread(): Promise<ReadingThread> {
    return this.#available.promise
  }

  /** Settles once the whole list is read. */
  async start(): Promise<void> {
    this.#available.resolve(this.#thread)
    await this.#reading
    this.#checkIn(CHECK_INTERVAL)
  }

  stop(): void {
    this.#stopped = true
    clearTimeout(this.#timer)
    this.#available = Promise.withResolvers()
    this.#thread.stop()
  }

  /** Settles once the state has the store as it is now. */
  reload(): Promise<void> {
    if (!this.#queued) this.#reading = this.#reading.then(() => this.#read())
    this.#queued = true
    return this.#reading
  }

  /** Shows what a change did to listed rows at once, since reading 50,000 sessions again takes a second. */
  patch(db: string, changed: ReadonlyMap<string, Item | null>): void {
    const { listing } = this.#state.now
    if (!listing.sort) return
    this.#patches++
    const kept = listing.items.filter(({ id }) => changed.get(id) !== null).map((item) => changed.get(item.id) ?? item)
    const items = sortSessions(kept, listing.sort, ({ id }) => listing.weights?.get(id) ?? 0)
    this.#state.learn(db, { listing: { ...listing, items } })
  }

  /** Settles once no read is under way. None starts until the function that this gives is called. */
  async pause(): Promise<() => void> {
    await this.thread
    let awaited: Promise<void> | undefined
    while (awaited !== this.#reading) {
      awaited = this.#reading
      await awaited
    }
    this.#available = Promise.withResolvers()
    this.#followed = undefined
    await this.#thread.run('followStatuses', {})
    while (!this.#thread.idle) await sleep(CHECK_INTERVAL / 10)
    return () => {
      this.#available.resolve(this.#thread)
      void this.reload()
    }
  }

  /** Messages are counted only for the sessions that have a row, all those of one frame together. */
  countMessages(id: string): void {
    if (this.#counted.has(id) || !this.#state.now.complete) return
    this.#counted.add(id)
    if (this.#toCount.push(id) === 1) setImmediate(() => void this.#count())
  }

  async #count(): Promise<void> {
    const thread = await this.thread
    const { db } = this.#state.now
    // A store that cannot be read is reported by the next reload.
    const counts = await thread.run('countMessages', { db, ids: this.#toCount.splice(0) }).catch(() => [])
    this.#state.learn(db, { messageCounts: new Map([...this.#state.now.messageCounts, ...counts]) })
  }

  #checkIn(milliseconds: number): void {
    if (this.#stopped) return
    this.#timer = setTimeout(async () => {
      const { db, stamp } = this.#state.now
      const start = Date.now()
      if (stamp !== stampOf(db) || start - this.#readAt > QUIET_INTERVAL) await this.reload()
      this.#checkIn(Math.max(CHECK_INTERVAL, (Date.now() - start) / READING_SHARE))
    }, milliseconds)
  }

  #followStatuses(thread: ReadingThread, db: string): void {
    this.#followed = db
    const onEmit = (statuses: unknown): void => this.#state.learn(db, { statuses: statuses as Statuses })
    thread.run('followStatuses', { db }, { onEmit }).catch(() => {
      // The next read tries again.
      this.#followed = undefined
    })
  }

  async #read(): Promise<void> {
    const thread = await this.thread
    this.#queued = false
    const state = this.#state
    const { db, sort, current, expanded } = state.now
    const [stamp, patches] = [stampOf(db), this.#patches]
    const onProgress = (progress: Progress): void => {
      if (!state.now.complete) state.learn(db, { progress })
    }
    try {
      const listing = await thread.run('list', { db, sort, expanded: [...expanded] }, { onProgress })
      // The first come with the list, so that its top row does not change under the user's hand a moment later.
      const first = this.#followed !== db && { statuses: await thread.run('statuses', { db }) }
      // It may be older than the rows on the screen, and the change has asked for another read.
      if (patches !== this.#patches) return
      this.#counted.clear()
      state.learn(db, { ...first, listing, stamp, error: undefined, progress: undefined })
      if (first) this.#followStatuses(thread, db)
      state.learn(db, { storeInfo: await thread.run('storeInfo', { db, current }) })
    } catch (error) {
      state.learn(db, { stamp, error: describeError(error, db) })
    }
    if (this.#stopped) return
    const damaged = await thread.run('metDamage', { db }).catch(() => false)
    if (damaged !== state.now.damaged) state.learn(db, { damaged })
    this.#readAt = Date.now()
  }
}
