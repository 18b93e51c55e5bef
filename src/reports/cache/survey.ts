// Brings the cache up to date with the store, so that a report can be read from it.

import { missingIds } from '../../opencode/sessions/lookup.ts'
import { messagesIn } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import { Database } from '../../sqlite/database.ts'
import { Cancelled, isBlamedOn, isSqliteFault } from '../../support/errors.ts'
import type { Task } from '../../support/task.ts'
import { Threads } from '../threads.ts'
import { type Digest, digestBundle } from './digest.ts'
import { prepareCache, removeCache, reportCachePath } from './file.ts'
import { type Plan, planUpdate, recordState } from './plan.ts'
import { replaceBundles } from './writer.ts'

/** Fewer messages are read in less time than a thread takes to start. */
const MESSAGES_PER_THREAD = 4000
/** How much work a report that is stopped can lose. */
const SAVE_INTERVAL_MS = 3000

const threads = new Threads<typeof import('./digest.ts')>(new URL('./digest.ts', import.meta.url))

type Read<Figures> = (cache: Database) => Figures

/** A cache that is damaged is built again, and one that cannot be written, as on a full disk, is done without. */
export async function surveyStore<Figures>(store: Store, task: Task, read: Read<Figures>): Promise<Figures> {
  const isFinal = (error: unknown): boolean => error instanceof Cancelled || isBlamedOn(error, store.path)

  const path = reportCachePath(store.path)
  for (const afresh of [false, true]) {
    try {
      if (afresh) removeCache(path)
      return await surveyWith(Database.own(path), store, task, read)
    } catch (error) {
      if (isFinal(error)) throw error
      if (isSqliteFault(error, 'busy', 'locked', 'full')) break
    }
  }
  return surveyWith(new Database(':memory:', 'write'), store, task, read)
}

async function surveyWith<Figures>(cache: Database, store: Store, task: Task, read: Read<Figures>): Promise<Figures> {
  const inOneView = <Result>(work: () => Result): Result => cache.transaction(() => store.transaction(work))
  try {
    prepareCache(cache)
    const writesByOthers = cache.dataVersion()
    const first = inOneView(() => {
      const plan = planUpdate(store, cache)
      return plan ? { plan } : { figures: read(cache) }
    })
    if (!first.plan) return first.figures

    const updater = new Updater(store, cache, first.plan)
    await updater.readBundles(task)
    return cache.write(() => {
      updater.save()
      if (updater.isWhole && cache.dataVersion() === writesByOthers) recordState(cache, first.plan)
      else store.transaction(() => catchUpAlone(store, cache))
      return read(cache)
    })
  } finally {
    cache.close()
  }
}

/** For the little that is left after a session was deleted meanwhile, or another process wrote to the cache. */
function catchUpAlone(store: Store, cache: Database): void {
  const plan = planUpdate(store, cache)
  if (!plan) return
  const digests = plan.bundles.map((bundle) => digestBundle(store, bundle))
  replaceBundles(cache, plan.dropped, digests)
  recordState(cache, plan)
}

/** Reads a plan's bundles without holding the cache's lock, and saves them now and then. */
class Updater {
  /** Whether every bundle could be saved. */
  isWhole = true
  readonly #store: Store
  readonly #cache: Database
  readonly #plan: Plan
  readonly #unsaved: Digest[] = []

  constructor(store: Store, cache: Database, plan: Plan) {
    this.#store = store
    this.#cache = cache
    this.#plan = plan
  }

  async readBundles(task: Task): Promise<void> {
    const { bundles } = this.#plan
    const sessions = bundles.flat()
    const worthwhile = messagesIn(sessions) / MESSAGES_PER_THREAD
    let done = 0
    let due = Date.now() + SAVE_INTERVAL_MS
    for await (const batch of threads.run('digestBundle', this.#store, bundles, worthwhile)) {
      for (const digest of batch) {
        this.#unsaved.push(digest)
        done += digest.sessions.length
      }
      if (Date.now() > due) {
        this.#cache.write(() => this.save())
        due = Date.now() + SAVE_INTERVAL_MS
      }
      task.progress('Reading sessions', done, sessions.length)
    }
  }

  save(): void {
    // A session that was erased while it was being read must not come back into the cache.
    const digests = this.#unsaved.splice(0)
    const idsIn = ({ sessions }: Digest): string[] => sessions.map(({ id }) => id)
    const missing = new Set(missingIds(this.#store, digests.flatMap(idsIn)))
    const current = digests.filter((digest) => !idsIn(digest).some((id) => missing.has(id)))
    if (current.length < digests.length) this.isWhole = false
    replaceBundles(this.#cache, this.#plan.dropped.splice(0), current)
  }
}
