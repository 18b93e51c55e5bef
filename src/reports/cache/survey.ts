// Brings the cache up to date with the store, so that a report can be read from it.
import { Database } from '../../store/driver.ts'
import { missingIds } from '../../store/sessions.ts'
import type { Store } from '../../store/store.ts'
import { Cancelled, isSqliteFault } from '../../support/errors.ts'
import { removeDatabase } from '../../support/private-files.ts'
import type { Task } from '../../support/task.ts'
import { Threads } from '../threads.ts'
import type { Digest } from './digest.ts'
import { prepareCache, reportCachePath } from './file.ts'
import { type Plan, planUpdate } from './plan.ts'
import { replaceBundles } from './writer.ts'

/** Fewer messages are read in less time than a thread takes to start. */
const MESSAGES_PER_THREAD = 4000
/** How much work a report that is stopped can lose. */
const SAVE_INTERVAL_MS = 3000

const threads = new Threads<typeof import('./digest.ts')>(new URL('./digest.ts', import.meta.url))

type Read<Figures> = (cache: Database) => Figures

/** A cache that is damaged is built again, and one that cannot be written, as on a full disk, is done without. */
export async function surveyStore<Figures>(store: Store, task: Task, read: Read<Figures>): Promise<Figures> {
  const isFinal = (error: unknown): boolean =>
    error instanceof Cancelled || (error instanceof Error && 'path' in error && error.path === store.path)

  const path = reportCachePath(store.path)
  for (const afresh of [false, true]) {
    try {
      if (afresh) removeDatabase(path)
      return await surveyWith(Database.own(path), store, task, read)
    } catch (error) {
      if (isFinal(error)) throw error
      if (isSqliteFault(error, 'busy', 'locked', 'full')) break
    }
  }
  return surveyWith(new Database(':memory:', 'write'), store, task, read)
}

async function surveyWith<Figures>(cache: Database, store: Store, task: Task, read: Read<Figures>): Promise<Figures> {
  try {
    prepareCache(cache)
    // It goes round again where another process wrote to the cache meanwhile, or a session was deleted.
    for (;;) {
      const writesByOthers = cache.dataVersion()
      const plan = cache.transaction(() => store.db.transaction(() => planUpdate(store, cache)))
      const updater = new Updater(store, cache, plan)
      await updater.readBundles(task)
      const finish = (): [Figures] | [] =>
        updater.finish(() => cache.dataVersion() === writesByOthers) ? [read(cache)] : []
      const finished = updater.isIdle ? cache.transaction(finish) : cache.write(finish)
      if (finished.length === 1) return finished[0]
    }
  } finally {
    cache.close()
  }
}

class Updater {
  readonly #store: Store
  readonly #cache: Database
  readonly #plan: Plan
  readonly #unsaved: Digest[] = []
  #isWhole = true

  constructor(store: Store, cache: Database, plan: Plan) {
    this.#store = store
    this.#cache = cache
    this.#plan = plan
  }

  get isIdle(): boolean {
    return this.#plan.state === undefined
  }

  async readBundles(task: Task): Promise<void> {
    const { bundles } = this.#plan
    if (bundles.length === 0) return
    const sessions = bundles.flat()
    const worthwhile = sessions.reduce((sum, { rows }) => sum + rows, 0) / MESSAGES_PER_THREAD
    let done = 0
    let due = Date.now() + SAVE_INTERVAL_MS
    for await (const batch of threads.run('digestBundle', this.#store, bundles, worthwhile)) {
      for (const digest of batch) {
        this.#unsaved.push(digest)
        done += digest.sessions.length
      }
      if (Date.now() > due) {
        this.#cache.write(() => this.#save())
        due = Date.now() + SAVE_INTERVAL_MS
      }
      task.progress('Reading sessions', done, sessions.length)
    }
  }

  /** Says whether the cache now matches the store as the plan found it. */
  finish(isUndisturbed: () => boolean): boolean {
    const { state } = this.#plan
    if (state) this.#save()
    if (!this.#isWhole || !isUndisturbed()) return false
    if (state) this.#cache.run('UPDATE state SET mark = ?, ownerless_messages = ?', state.mark, state.ownerlessMessages)
    return true
  }

  #save(): void {
    // A session that was erased while it was being read must not come back into the cache.
    const digests = this.#unsaved.splice(0)
    const idsIn = ({ sessions }: Digest): string[] => sessions.map(({ id }) => id)
    const missing = new Set(missingIds(this.#store, digests.flatMap(idsIn)))
    const current = digests.filter((digest) => !idsIn(digest).some((id) => missing.has(id)))
    if (current.length < digests.length) this.#isWhole = false
    replaceBundles(this.#cache, this.#plan.dropped.splice(0), current)
  }
}
