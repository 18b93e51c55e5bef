import { Background } from '../../src/support/background.ts'
import { describeError } from '../../src/support/errors.ts'
import type { Progress } from '../../src/support/task.ts'
import type * as SearchingJobs from '../jobs/searching.ts'
import type { Work } from '../work.ts'
import type { Item } from './item.ts'
import type { SessionList } from './session-list.ts'

/** While the index is being built, the search is run again this often. */
const REFILL_INTERVAL = 700
/** One or two Latin letters are in every conversation. */
const TOO_SHORT = /^[\0-\x7f]{0,2}$/

/** Looks for the search text in conversations and among sub-agents, and keeps the list's hits up to date. */
export class ContentSearch {
  readonly #list: SessionList
  readonly #work: Work
  /** What the hits are, or will be, the answer to. The sessions are a new array whenever the store was read again. */
  #asked: { key: string; sessions: Item[] } | undefined
  #cancel = new AbortController()
  #indexing: { done: number; shownAt: number } | undefined
  /** By store, why its index could not be built. */
  readonly #indexFailures = new Map<string, string>()

  constructor(list: SessionList, work: Work) {
    this.#list = list
    this.#work = work
  }

  update(): void {
    const { filter, view, catalog } = this.#list
    const asked = { key: JSON.stringify([filter, view, catalog.db]), sessions: catalog.sessions }
    if (!catalog.complete || (asked.key === this.#asked?.key && asked.sessions === this.#asked.sessions)) return
    if (asked.key !== this.#asked?.key) this.#list.searchStatus = undefined
    this.#asked = asked
    void this.#search()
  }

  get #indexFailure(): string | undefined {
    return this.#indexFailures.get(this.#list.catalog.db)
  }

  async #search(): Promise<void> {
    const list = this.#list
    const { query, project } = list.filter
    this.#cancel.abort()
    this.#cancel = new AbortController()
    const { signal } = this.#cancel
    list.searching = list.view === 'sessions' && !TOO_SHORT.test(query.trim())
    if (!list.searching) return

    try {
      const thread = this.#work.thread<typeof SearchingJobs>('searching')
      const found = await this.#work.quietly(this.#cancel, () =>
        thread.run('find', { store: list.catalog.db, query, project }, { signal }),
      )
      if (signal.aborted) return
      if (found.unindexed > 0) void this.#buildIndex()
      list.hits = found.hits
      list.searchStatus = this.#describe(found)
      list.update()

      const request = { store: list.catalog.db, query }
      const subagents = await this.#work.quietly(this.#cancel, () => thread.run('findSubagents', request, { signal }))
      if (signal.aborted) return
      list.matchingSubagents = subagents
      list.searching = found.unindexed > 0 && !this.#indexFailure
    } catch (error) {
      if (signal.aborted) return
      list.searching = false
      list.searchStatus = describeError(error)
    }
    list.update()
  }

  #describe({ unindexed, more, hits, skipped }: SearchingJobs.Found): string {
    if (unindexed > 0) {
      return this.#indexFailure ?? `Indexing conversations, newest first: ${Math.floor(this.#indexing?.done ?? 0)}%`
    }
    const notes = [
      more && `Only the best ${hits.length} conversations are shown.`,
      'Tool output is not searched.',
      skipped,
    ]
    return notes.filter(Boolean).join(' ')
  }

  async #buildIndex(): Promise<void> {
    if (this.#indexing || this.#indexFailure) return
    const indexing = { done: 0, shownAt: Date.now() }
    this.#indexing = indexing
    const onProgress = ({ done, total }: Progress): void => {
      indexing.done = (100 * done) / total
      if (Date.now() - indexing.shownAt < REFILL_INTERVAL) return
      indexing.shownAt = Date.now()
      if (this.#work.thread('searching').idle) void this.#search()
    }

    const store = this.#list.catalog.db
    const cancel = new AbortController()
    // A thread of its own, so that searches go on meanwhile. A build that is cut short resumes where it was.
    const thread = new Background<typeof SearchingJobs>(new URL('../jobs/searching.ts', import.meta.url))
    try {
      await this.#work.quietly(cancel, (signal) => thread.run('buildIndex', { store }, { onProgress, signal }))
    } catch (error) {
      const failure = `Not all conversations were searched. ${describeError(error)}`
      if (!cancel.signal.aborted) this.#indexFailures.set(store, failure)
    }
    thread.stop()
    this.#indexing = undefined
    if (!cancel.signal.aborted) await this.#search()
  }
}
