import type { ChangeResult } from '../src/changes/result.ts'
import type { Background, JobOptions } from '../src/support/background.ts'
import { describeError } from '../src/support/errors.ts'
import type { App } from './app.ts'
import type * as ChangingJobs from './jobs/changing.ts'
import type { Work } from './work.ts'

type Thread = Background<typeof ChangingJobs>
type Request = { store: string; current: string | undefined }
type Job<Result> = (thread: Thread, request: Request, options: JobOptions) => Promise<Result>

interface Made {
  store: string
  changeId: number
}

/** Makes this window's changes, one after another, and remembers them for Undo. */
export class Changer {
  readonly #app: App
  readonly #work: Work
  #made: Made[] = []
  #queue: Promise<unknown> = Promise.resolve()

  constructor(app: App, work: Work) {
    this.#app = app
    this.#work = work
  }

  get thread(): Thread {
    return this.#work.thread('changing')
  }

  /** What every request starts from. */
  get request(): Request {
    return { store: this.#app.catalog.db, current: this.#app.catalog.current }
  }

  /** Runs a job, such as the preview of a change, once those before it are done. */
  run<Result>(title: string, job: Job<Result>): Promise<Result> {
    const { request } = this
    const before = this.#queue
    const result = this.#work.watch(this.#app.shell, title, async (options) => {
      await before
      return job(this.thread, request, options)
    })
    this.#queue = result.catch(() => {})
    return result
  }

  /** Makes a change, and says what it did in a toast that can undo it. */
  async change(title: string, job: Job<ChangeResult>): Promise<ChangeResult> {
    this.#app.header.typedLast = false
    const result = this.run(title, async (thread, request, options) => {
      const outcome = await job(thread, request, options)
      const made = outcome.changeId === null ? undefined : { store: request.store, changeId: outcome.changeId }
      if (made) this.#made.push(made)
      const action = made && { label: 'Undo', run: () => this.undo(made) }
      void this.#app.shell.notify({ text: outcome.summary, notes: outcome.notes, failed: outcome.incomplete, action })
      return outcome
    })
    return result.finally(() => {
      void this.#app.catalog.reload()
      if (this.#app.list.view === 'stranded') void this.#app.run('showStranded')
    })
  }

  /** Undoes the given change, or else this window's latest. Changes made elsewhere are never undone from here. */
  async undo(chosen?: Made): Promise<void> {
    let attempted = chosen
    await this.change('Undoing', async (thread, { current }, options) => {
      const made = chosen ?? this.#made.at(-1)
      if (!made) return { changeId: null, summary: 'This window has no change to undo.', ids: [], notes: [] }
      attempted = made
      // One that is refused leaves the stack too, so that it does not block those before it.
      this.#made = this.#made.filter((other) => other !== made)
      return thread.run('undo', { ...made, current }, options)
    }).catch((error) => {
      const action = { label: 'Try again', run: () => this.undo(attempted) }
      return this.#app.shell.notify({ text: describeError(error), failed: true, action })
    })
  }
}
