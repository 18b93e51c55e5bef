// Work on many parts of a store, shared between this thread and others beside it.
import { type Store, withStore } from '../opencode/store.ts'
import { type Queue, sharedQueue, takeFrom } from '../support/queue.ts'
import type { Task } from '../support/task.ts'

type Work = (store: Store, item: unknown) => unknown
type Item<Job> = Job extends (store: Store, item: infer Value) => unknown ? Value : never
type Result<Job> = Job extends (store: Store, item: never) => infer Value ? Value : never

interface Share {
  module: string
  name: string
  queue: Queue<unknown>
}

const MOST_THREADS = 4
const BATCH_MS = 40

async function* takeBatches(store: Store, { module, name, queue }: Share): AsyncGenerator<unknown[]> {
  const work: Work = (await import(module))[name]
  let batch: unknown[] = []
  let due = performance.now() + BATCH_MS
  for (const item of takeFrom(queue)) {
    batch.push(work(store, item))
    if (performance.now() < due) continue
    yield batch
    batch = []
    due = performance.now() + BATCH_MS
  }
  yield batch
}

/** What a helping thread runs. */
export function help({ path, ...share }: Share & { path: string }, task: Task): Promise<void> {
  return withStore(path, async (store) => {
    for await (const batch of takeBatches(store, share)) task.emit(batch)
  })
}

async function* shareOut(store: Store, share: Share, worthwhile: number): AsyncGenerator<unknown[]> {
  const wanted = Math.floor(Math.min(worthwhile, share.queue.items.length, MOST_THREADS))
  if (wanted < 2) return yield* takeBatches(store, share)

  const { Background } = await import('../support/background.ts')
  const { availableParallelism } = await import('node:os')
  const helpers = Array.from(
    { length: Math.min(wanted, availableParallelism()) - 1 },
    () => new Background<{ help: typeof help }>(new URL(import.meta.url), { maxYoungGenerationSizeMb: 16 }),
  )
  const arrived: unknown[][] = []
  const onEmit = (batch: unknown): number => arrived.push(batch as unknown[])
  const finished = Promise.allSettled(
    helpers.map((helper) => helper.run('help', { path: store.path, ...share }, { onEmit })),
  )
  try {
    for await (const batch of takeBatches(store, share)) {
      yield batch
      await new Promise(setImmediate)
      yield* arrived.splice(0)
    }
    for (const outcome of await finished) if (outcome.status === 'rejected') throw outcome.reason
    yield* arrived
  } finally {
    for (const helper of helpers) helper.stop()
  }
}

/**
 * Runs a module's exported `(store, item) => result` functions on as many threads as the work is worth.
 * `new Threads<typeof import('./jobs.ts')>(new URL('./jobs.ts', import.meta.url))`
 */
export class Threads<Jobs> {
  readonly #module: URL

  constructor(module: URL) {
    this.#module = module
  }

  /** The results come in batches, in no order. */
  run<Name extends keyof Jobs & string>(
    name: Name,
    store: Store,
    items: readonly Item<Jobs[Name]>[],
    worthwhile: number,
  ): AsyncGenerator<Result<Jobs[Name]>[]> {
    const share = { module: this.#module.href, name, queue: sharedQueue(items) }
    return shareOut(store, share, worthwhile) as AsyncGenerator<Result<Jobs[Name]>[]>
  }
}
