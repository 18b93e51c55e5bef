import { Background } from '../../src/support/background.ts'

/** Threads are let go after this long without work, since each holds a tenth of the window's memory. */
const THREAD_IDLE_TIME = 15_000
/** Left alone, a busy thread takes 48 MB and more for its short-lived objects, and keeps it. */
const LIMITS = { maxYoungGenerationSizeMb: 4 }

/** A thread for one module of jobs/. */
export function startThread<Jobs>(name: string): Background<Jobs> {
  return new Background(new URL(`../jobs/${name}.ts`, import.meta.url), LIMITS)
}

/** The window's worker threads, and the jobs that are under way on them. */
export class Threads {
  readonly #running = new Map<Promise<unknown>, AbortController>()
  readonly #threads = new Map<string, Background<unknown>>()
  readonly #rest = setTimeout(() => this.endIdle(), THREAD_IDLE_TIME).unref()

  /** Frees the memory of the threads that have no work. Their next job starts them again. */
  async endIdle(): Promise<void> {
    const idle = this.#threads.values().filter((thread) => thread.idle)
    await Promise.all(idle.map((thread) => thread.stop()))
  }

  /** The thread for one module of jobs/, so that one kind of work never waits behind another. */
  get<Jobs>(name: string): Background<Jobs> {
    const thread = this.#threads.get(name) ?? startThread(name)
    this.#threads.set(name, thread)
    this.#rest.refresh()
    return thread as Background<Jobs>
  }

  /** Runs a job that `cancelAll` can end. */
  async track<Result>(cancel: AbortController, job: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const result = job(cancel.signal)
    this.#running.set(result, cancel)
    return result.finally(() => {
      this.#running.delete(result)
      this.#rest.refresh()
    })
  }

  /** Settles once every job has tidied up. */
  async cancelAll(): Promise<void> {
    for (const cancel of this.#running.values()) cancel.abort()
    await Promise.allSettled(this.#running.keys())
  }
}
