import type { Progress } from '../../src/support/task.ts'
import type * as SearchingJobs from '../jobs/searching.ts'
import type { Found } from './facts.ts'
import type { WindowState } from './state.ts'
import { startThread, type Threads } from './threads.ts'
import { failureText } from './window-words.ts'

/** While the index is being built, the search is run again this often. */
const REFILL_INTERVAL = 700
/** One or two Latin letters are in every conversation. */
const TOO_SHORT = /^[\0-\x7f]{0,2}$/

/** Looks for the search text in conversations and among sub-agents, and keeps the state's hits up to date. */
export class ContentSearch {
  readonly #state: WindowState
  readonly #threads: Threads
  #cancel = new AbortController()
  #indexing: { done: number; shownAt: number } | undefined
  /** By store, why its index could not be built. */
  readonly #indexFailures = new Map<string, string>()

  constructor(state: WindowState, threads: Threads) {
    this.#state = state
    this.#threads = threads
    state.watch(['filter', 'page', 'listing'], () => this.#search())
  }

  get #indexFailure(): string | undefined {
    return this.#indexFailures.get(this.#state.now.db)
  }

  async #search(): Promise<void> {
    const state = this.#state
    const { db: store, page, complete, filter } = state.now
    const { query, project } = filter
    this.#cancel.abort()
    if (!complete || page !== 'sessions' || TOO_SHORT.test(query.trim())) return
    const cancel = new AbortController()
    this.#cancel = cancel
    const report = (news: Partial<Found>): void => {
      if (!cancel.signal.aborted) state.learn(store, { found: { ...state.now.found, ...news } })
    }

    const thread = this.#threads.get<typeof SearchingJobs>('searching')
    const search = async (signal: AbortSignal): Promise<void> => {
      const finding = thread.run('find', { store, query, project }, { signal })
      report({ searching: true })
      const found = await finding
      if (found.unindexed > 0 && !signal.aborted) void this.#buildIndex()
      report({ hits: found.hits, status: this.#describe(found) })
      const subagents = await thread.run('findSubagents', { store, query }, { signal })
      report({ subagents, searching: found.unindexed > 0 && !this.#indexFailure })
    }
    await this.#threads.track(cancel, search).catch((error) => report({ searching: false, status: failureText(error) }))
  }

  #describe({ unindexed, more, hits, notes }: SearchingJobs.Found): string {
    if (unindexed > 0) {
      return this.#indexFailure ?? `Indexing conversations, newest first: ${Math.floor(this.#indexing?.done ?? 0)}%`
    }
    const cut = more && `Only the best ${hits.length} conversations are shown.`
    return [cut, 'Files that were read are not searched.', ...notes].filter(Boolean).join(' ')
  }

  async #buildIndex(): Promise<void> {
    if (this.#indexing || this.#indexFailure) return
    const indexing = { done: 0, shownAt: Date.now() }
    this.#indexing = indexing
    const onProgress = ({ done, total }: Progress): void => {
      indexing.done = (100 * done) / total
      if (Date.now() - indexing.shownAt < REFILL_INTERVAL) return
      indexing.shownAt = Date.now()
      if (this.#threads.get('searching').idle) void this.#search()
    }

    const store = this.#state.now.db
    const cancel = new AbortController()
    // A thread of its own, so that searches go on meanwhile. A build that is cut short resumes where it was.
    const thread = startThread<typeof SearchingJobs>('searching')
    try {
      await this.#threads.track(cancel, (signal) => thread.run('buildIndex', { store }, { onProgress, signal }))
    } catch (error) {
      const failure = `Not all conversations were searched. ${failureText(error)}`
      if (!cancel.signal.aborted) this.#indexFailures.set(store, failure)
    }
    thread.stop()
    this.#indexing = undefined
    if (!cancel.signal.aborted) await this.#search()
  }
}
