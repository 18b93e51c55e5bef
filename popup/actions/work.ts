import type { JobOptions } from '../../src/support/background.ts'
import type { Progress } from '../../src/support/task.ts'
import type { Threads } from '../state/threads.ts'
import { guarded } from '../widgets/toolkit/gtk.ts'
import type { Shell } from '../widgets/toolkit/shell.ts'
import { progressToast } from '../widgets/toolkit/toast.ts'

const REDRAW_INTERVAL = 100
/** Work that ends sooner shows no progress. */
const QUIET_REDRAWS = 3

/** The jobs under way. Each shows its progress in a toast, from which it can be cancelled. */
export class Work {
  readonly #shell: Shell
  readonly #threads: Threads
  readonly #toFinish = new Set<Promise<unknown>>()

  constructor(shell: Shell, threads: Threads) {
    this.#shell = shell
    this.#threads = threads
  }

  /** A job that only fills a side window shows its progress there, and ends when that closes. */
  async watch<Result>(
    title: string,
    job: (options: JobOptions) => Promise<Result>,
    side?: { shell: Shell; signal: AbortSignal },
  ): Promise<Result> {
    const { shell = this.#shell, signal: closed } = side ?? {}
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

    const result = this.#threads.track(cancel, (signal) => job({ signal, onProgress }))
    if (!closed) this.#toFinish.add(result)
    try {
      return await result
    } finally {
      this.#toFinish.delete(result)
      clearInterval(timer)
      dismiss?.()
    }
  }

  /** Settles once the changes and saves that the user asked for are done. */
  async finish(): Promise<void> {
    await Promise.allSettled(this.#toFinish)
  }
}
