import { Background, type JobOptions } from '../src/support/background.ts'
import type { Progress } from '../src/support/task.ts'
import { favourLongWork } from './memory.ts'
import { after, guarded } from './toolkit/gtk.ts'
import type { Shell } from './toolkit/shell.ts'
import { progressToast } from './toolkit/toast.ts'

const REDRAW_INTERVAL = 100
/** Work that ends sooner shows no progress. */
const QUIET_REDRAWS = 3
/** Threads are let go after this long without work, since each holds a tenth of the window's memory. */
export const THREAD_IDLE_TIME = 15_000

/** The jobs under way. Each shows its progress in a toast, from which it can be cancelled. */
export class Work {
  readonly #running = new Map<Promise<unknown>, AbortController>()
  readonly #toFinish = new Set<Promise<unknown>>()
  readonly #threads = new Map<string, Background<unknown>>()
  readonly #rest = after(THREAD_IDLE_TIME, () => {
    for (const thread of this.#threads.values()) if (thread.idle) thread.stop()
  })

  /** `closed` ends a job that only fills a window of its own. */
  async watch<Result>(
    shell: Shell,
    title: string,
    job: (options: JobOptions) => Promise<Result>,
    closed?: AbortSignal,
  ): Promise<Result> {
    const cancel = new AbortController()
    closed?.addEventListener('abort', () => cancel.abort())
    const toast = progressToast(() => cancel.abort())
    let progress: Progress | undefined
    let dismiss: (() => void) | undefined
    let redraws = 0
    const redraw = (): void => {
      if (++redraws === QUIET_REDRAWS) dismiss = shell.float(toast.widget)
      const text = cancel.signal.aborted ? 'Stopping' : (progress?.label ?? title)
      toast.update(text, progress?.total ? progress.done / progress.total : undefined)
    }
    const timer = setInterval(guarded(redraw), REDRAW_INTERVAL)
    const onProgress = (latest: Progress): void => {
      progress = latest
    }

    const result = this.quietly(cancel, (signal) => job({ signal, onProgress }))
    if (!closed) this.#toFinish.add(result)
    try {
      return await result
    } finally {
      this.#toFinish.delete(result)
      clearInterval(timer)
      dismiss?.()
      this.#rest.refresh()
    }
  }

  /** Runs a job that shows no toast, and that the window need not wait for when it closes. */
  async quietly<Result>(cancel: AbortController, job: (signal: AbortSignal) => Promise<Result>): Promise<Result> {
    const result = job(cancel.signal)
    this.#running.set(result, cancel)
    return result.finally(() => this.#running.delete(result))
  }

  /** The thread for one module of jobs/, so that one kind of work never waits behind another. */
  thread<Jobs>(name: string): Background<Jobs> {
    if (this.#threads.size === 0) favourLongWork()
    const thread = this.#threads.get(name) ?? new Background(new URL(`./jobs/${name}.ts`, import.meta.url))
    this.#threads.set(name, thread)
    this.#rest.refresh()
    return thread as Background<Jobs>
  }

  /** Settles once the changes and saves that the user asked for are done. */
  async finish(): Promise<void> {
    await Promise.allSettled(this.#toFinish)
  }

  /** Cancels everything, and settles once all of it has tidied up. */
  async stop(): Promise<void> {
    for (const cancel of this.#running.values()) cancel.abort()
    await Promise.allSettled(this.#running.keys())
  }
}
