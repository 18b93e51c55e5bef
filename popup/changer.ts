import type { ChangeResult } from '../src/changes/workspace/workspace.ts'
import type { Background, JobOptions } from '../src/support/background.ts'
import { Cancelled, describeError } from '../src/support/errors.ts'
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

  /** Makes a change, and says what it did in a toast that can undo it, even where it was cancelled part of the way. */
  async change(title: string, job: Job<ChangeResult>, undoLabel = 'Undo'): Promise<ChangeResult> {
    this.#app.header.typedLast = false
    const result = this.run(title, async (thread, request, options) => {
      const outcome = await job(thread, request, options).catch((error) => {
        // Unsaid, it would leave the user to press Ctrl+Z, and so to undo the change before this one.
        if (error instanceof Cancelled) void this.#app.shell.notify({ text: 'Cancelled; nothing was changed.' })
        throw error
      })
      const made = outcome.changeId === null ? undefined : { store: request.store, changeId: outcome.changeId }
      if (made) this.#made.push(made)
      const action = made && { label: undoLabel, run: () => this.undo(made) }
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
    const job: Job<ChangeResult> = async (thread, { current }, options) => {
      const made = chosen ?? this.#made.at(-1)
      if (!made) return { changeId: null, summary: 'This window has no change to undo.', ids: [], notes: [] }
      attempted = made
      // One that is refused leaves the stack too, so that it does not block those before it.
      const stack = this.#made
      this.#made = stack.filter((other) => other !== made)
      const outcome = await thread.run('undo', { ...made, current }, options).catch((error) => {
        if (error instanceof Cancelled) this.#made = stack
        throw error
      })
      // One that was undone in part is next again.
      return outcome.incomplete ? { ...outcome, changeId: made.changeId } : outcome
    }
    await this.change('Undoing', job, 'Undo the rest').catch((error) => {
      if (error instanceof Cancelled) return
      const action = { label: 'Try again', run: () => this.undo(attempted) }
      return this.#app.shell.notify({ text: describeError(error), failed: true, action })
    })
  }
}
