import type { ChangeResult } from '../../src/changes/workspace/workspace.ts'
import type { Background, JobOptions } from '../../src/support/background.ts'
import { Cancelled, describeError } from '../../src/support/errors.ts'
import type * as ChangingJobs from '../jobs/changing.ts'
import type { Follower } from '../state/follower.ts'
import type { WindowState } from '../state/state.ts'
import type { Threads } from '../state/threads.ts'
import type { Shell } from '../widgets/toolkit/shell.ts'
import type { Notice } from '../widgets/toolkit/toast.ts'
import type { Work } from './work.ts'

type Thread = Background<typeof ChangingJobs>
type Request = { store: string; current: string | undefined }
type Job<Result> = (thread: Thread, request: Request, options: JobOptions) => Promise<Result>

/** More are no quicker to read than the whole list. */
const MOST_ROWS_AT_ONCE = 500

interface Parts {
  state: WindowState
  shell: Shell
  work: Work
  threads: Threads
  follower: Pick<Follower, 'patch'>
}

interface Made {
  store: string
  changeId: number
}

/** The core puts what it has to add in lines before the last, such as that a redaction was begun and will be finished. */
function cancelNotice({ message }: Cancelled): Notice {
  const notes = message.split('\n').slice(0, -1)
  return { text: notes.length > 0 ? 'Cancelled.' : 'Cancelled; nothing was changed.', notes }
}

/** Makes this window's changes, one after another, and remembers them for Undo. */
export class Changer {
  readonly #parts: Parts
  readonly #afterChange: () => unknown
  #made: Made[] = []
  #queue: Promise<unknown> = Promise.resolve()

  constructor(parts: Parts, afterChange: () => unknown) {
    this.#parts = parts
    this.#afterChange = afterChange
  }

  get thread(): Thread {
    return this.#parts.threads.get('changing')
  }

  /** What every request starts from. */
  get request(): Request {
    const { db, current } = this.#parts.state.now
    return { store: db, current }
  }

  /** Runs a job, such as the preview of a change, once those before it are done. */
  run<Result>(title: string, job: Job<Result>): Promise<Result> {
    const { request } = this
    const before = this.#queue
    const result = this.#parts.work.watch(title, async (options) => {
      await before
      return job(this.thread, request, options)
    })
    this.#queue = result.catch(() => {})
    return result
  }

  /** Makes a change, and says what it did in a toast that can undo it, even where it was cancelled part of the way. */
  async change(title: string, job: Job<ChangeResult>, undoLabel = 'Undo'): Promise<ChangeResult> {
    this.#parts.state.beginChange()
    const result = this.run(title, async (thread, request, options) => {
      const outcome = await job(thread, request, options).catch((error) => {
        // Unsaid, it would leave the user to press Ctrl+Z, and so to undo the change before this one.
        if (error instanceof Cancelled) this.#parts.shell.notify(cancelNotice(error))
        throw error
      })
      const made = outcome.changeId === null ? undefined : { store: request.store, changeId: outcome.changeId }
      if (made) this.#made.push(made)
      await this.#showRows(request.store, outcome.ids)
      const action = made && { label: undoLabel, run: () => this.undo(made) }
      this.#parts.shell.notify({ text: outcome.summary, notes: outcome.notes, failed: outcome.incomplete, action })
      return outcome
    })
    return result.finally(() => void this.#afterChange())
  }

  async #showRows(db: string, ids: string[]): Promise<void> {
    if (ids.length === 0 || ids.length > MOST_ROWS_AT_ONCE) return
    // The change is made, and the next read of the list says what is wrong.
    const items = await this.thread.run('readItems', { db, ids }).catch(() => undefined)
    if (items) this.#parts.follower.patch(db, items)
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
      this.#parts.shell.notify({ text: describeError(error), failed: true, action })
    })
  }
}
