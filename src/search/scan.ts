import os from 'node:os'
import type { Session } from '../model/session.ts'
import type { Store } from '../opencode/store.ts'
import { Background } from '../support/background.ts'
import { sharedQueue, takenCount } from '../support/queue.ts'
import type { Task } from '../support/task.ts'
import type { SearchRequest } from './request.ts'
import { PATTERN_LIMIT_MS, type ScanJob, type Scanned, scanSessions, slowPattern } from './scan-sessions.ts'

/** Fewer messages are read in less time than a thread takes to start. */
const MESSAGES_PER_THREAD = 2000
const MOST_THREADS = 16
const WATCH_INTERVAL_MS = 100

type ScanThread = Background<typeof import('./scan-sessions.ts')>

/** Reads sessions from the store itself, on all cores. */
export class Scan {
  readonly #store: Store
  readonly #request: SearchRequest
  readonly #threads: ScanThread[] = []

  constructor(store: Store, request: SearchRequest) {
    this.#store = store
    this.#request = { ...request, store: store.path }
  }

  /** `report` is told how many of the sessions are done, and throws to cancel. */
  async run(sessions: Session[], report: (done: number) => void): Promise<Scanned> {
    const job: ScanJob = { request: this.#request, queue: sharedQueue(sessions) }
    const threads = this.#threadsFor(sessions)
    // A pattern never runs on this thread, because only a whole thread can be stopped.
    if (threads === 1 && !job.request.regex) {
      const task: Task = { emit() {}, progress: (_, done) => report(done) }
      return scanSessions(job, task)
    }

    while (this.#threads.length < threads)
      this.#threads.push(new Background(new URL('./scan-sessions.ts', import.meta.url)))
    const heardAt = new Map(this.#threads.map((thread) => [thread, Date.now()]))
    const watch = setInterval(() => {
      try {
        report(takenCount(job.queue))
        if (job.request.regex && [...heardAt.values()].some((time) => Date.now() - time > PATTERN_LIMIT_MS))
          throw slowPattern()
      } catch (error) {
        this.stop(error instanceof Error ? error : undefined)
      }
    }, WATCH_INTERVAL_MS)

    const runOn = (thread: ScanThread): Promise<Scanned> =>
      thread
        .run('scanSessions', job, { onProgress: () => heardAt.set(thread, Date.now()) })
        .finally(() => heardAt.delete(thread))
    const parts = await Promise.all(this.#threads.map(runOn)).finally(() => clearInterval(watch))
    return { hits: parts.flatMap(({ hits }) => hits), skipped: parts.flatMap(({ skipped }) => skipped) }
  }

  stop(reason?: Error): void {
    for (const thread of this.#threads) thread.stop(reason)
  }

  #threadsFor(sessions: Session[]): number {
    const most = Math.min(os.availableParallelism(), MOST_THREADS, sessions.length)
    let messages = 0
    for (const { id } of sessions) {
      messages += this.#store.reader.messageCount(id)
      if (messages >= most * MESSAGES_PER_THREAD) break
    }
    return Math.max(1, Math.min(most, Math.floor(messages / MESSAGES_PER_THREAD)))
  }
}
