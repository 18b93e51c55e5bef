// Work on many sessions, shared between this thread and others beside it.

import os from 'node:os'
import { type Store, withStore } from '../store/store.ts'
import type { Task } from '../support/task.ts'

export type Work<Item, Result> = (store: Store, item: Item) => Result

export interface Job<Item, Result> {
  /** The URL of the module that exports `work` under its own name. */
  module: string
  work: Work<Item, Result>
  items: Item[]
  /** How many threads the work is worth. */
  threads: number
}

interface Queue<Item> {
  items: Item[]
  /** The index of the first item that no thread has taken, in memory that they share. */
  next: Int32Array
}

const MOST_THREADS = 4
const BATCH_MS = 40

function* takeBatches<Item, Result>(
  store: Store,
  { items, next }: Queue<Item>,
  work: Work<Item, Result>,
): Generator<Result[]> {
  let batch: Result[] = []
  let due = performance.now() + BATCH_MS
  for (let item = items[Atomics.add(next, 0, 1)]; item; item = items[Atomics.add(next, 0, 1)]) {
    batch.push(work(store, item))
    if (performance.now() < due) continue
    yield batch
    batch = []
    due = performance.now() + BATCH_MS
  }
  yield batch
}

/** What a helping thread runs. */
export async function help(
  job: { store: string; module: string; name: string; queue: Queue<unknown> },
  task: Task,
): Promise<void> {
  const work: Work<unknown, unknown> = (await import(job.module))[job.name]
  await withStore(job.store, (store) => {
    for (const batch of takeBatches(store, job.queue, work)) task.emit(batch)
  })
}

/** The results come in batches, in no order. */
export async function* onAllCores<Item, Result>(store: Store, job: Job<Item, Result>): AsyncGenerator<Result[]> {
  const { module, work, items } = job
  const queue = { items, next: new Int32Array(new SharedArrayBuffer(4)) }
  const threads = Math.floor(Math.min(job.threads, items.length, MOST_THREADS, os.availableParallelism()))
  if (threads < 2) return yield* takeBatches(store, queue, work)

  const { Background } = await import('../support/background.ts')
  const helpers = Array.from(
    { length: threads - 1 },
    () => new Background<{ help: typeof help }>(new URL(import.meta.url)),
  )
  const arrived: Result[][] = []
  const onEmit = (batch: unknown): number => arrived.push(batch as Result[])
  const request = { store: store.path, module, name: work.name, queue }
  const finished = Promise.allSettled(helpers.map((helper) => helper.run('help', request, { onEmit })))
  try {
    for (const batch of takeBatches(store, queue, work)) {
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
