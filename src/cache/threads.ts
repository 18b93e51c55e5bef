// The one way to spread work on a store over threads.
import { availableParallelism } from 'node:os'
import { setImmediate, setTimeout as sleep } from 'node:timers/promises'
import { type Store, withStore } from '../opencode/store.ts'
import type { Background } from '../support/background.ts'
import type { Task } from '../support/task.ts'

/** Throws once the work should stop, so call it for each message. With `true`, the watchdog times what follows, up to the next tick. */
export type Tick = (isWatched?: boolean) => void
export type Work<Item, Result> = (store: Store, item: Item, tick: Tick) => Result | Promise<Result>

export interface Job<Item, Result> {
  /** The URL of a module that exports `work` under its own name, which is how another thread finds it. */
  module: string
  work: Work<Item, Result>
  /** Each thread takes tens of megabytes. */
  mostThreads?: number
  /** Fails work of which one watched step takes so long. Only a whole thread can be stopped, so none of it runs on this one. */
  watchdog?: { limitMs: number; error: () => Error }
}

/** An item should be about this much work. */
const MESSAGES_PER_BATCH = 1000
/** Fewer are done in less time than a thread takes to start. */
const ITEMS_PER_THREAD = 3
const POLL_MS = 5

/** Cuts a list of sessions into items for `spread`, in order. */
export function inBatches<Item>(sessions: readonly Item[], messagesIn: (session: Item) => number): Item[][] {
  const batches: Item[][] = []
  let room = 0
  for (const session of sessions) {
    if (room <= 0) {
      batches.push([])
      room = MESSAGES_PER_BATCH
    }
    batches.at(-1)?.push(session)
    room -= messagesIn(session) + 1
  }
  return batches
}

/** What a helping thread runs. */
export async function help(
  input: Record<'path' | 'module' | 'name', string> & { item: unknown; watchedSince: Float64Array },
  task: Task,
) {
  const work: Work<unknown, unknown> = (await import(input.module))[input.name]
  const tick: Tick = (isWatched) => {
    task.progress('', 0, 0)
    input.watchedSince[0] = isWatched ? Date.now() : 0
  }
  return withStore(input.path, (store) => work(store, input.item, tick))
}

type Helper = Background<{ help: typeof help }>

async function makeHelpers(count: number): Promise<Helper[]> {
  if (count < 1) return []
  const { Background } = await import('../support/background.ts')
  return Array.from({ length: count }, () => new Background(new URL(import.meta.url), { maxYoungGenerationSizeMb: 6 }))
}

/** Gives each item's result, in order. To cancel, throw from `tick`, which is called often, or leave the loop. */
export async function* spread<Item, Result>(
  store: Store,
  { module, work, mostThreads = 4, watchdog }: Job<Item, Result>,
  items: readonly Item[],
  tick: () => void,
): AsyncGenerator<Result> {
  const threads = Math.min(Math.ceil(items.length / ITEMS_PER_THREAD), mostThreads, availableParallelism())
  const helpers = await makeHelpers(watchdog ? threads : threads - 1)
  const waiting = [...items.entries()].reverse()
  const results = new Map<number, Result>()
  // Shared memory, since a thread that is stuck sends no message.
  const watches: Float64Array[] = []
  let failure: unknown

  async function feed(helper: Helper): Promise<void> {
    const watchedSince = new Float64Array(new SharedArrayBuffer(8))
    watches.push(watchedSince)
    for (let next = waiting.pop(); next; next = waiting.pop()) {
      const input = { path: store.path, module, name: work.name, item: next[1], watchedSince }
      results.set(next[0], (await helper.run('help', input)) as Result)
    }
  }

  // Each helper holds a second item, so that it has work while this thread is busy.
  for (const helper of [...helpers, ...helpers]) feed(helper).catch((error) => (failure ??= error))
  try {
    for (const position of items.keys()) {
      while (!results.has(position)) {
        tick()
        const next = watchdog ? undefined : waiting.pop()
        if (next) results.set(next[0], await work(store, next[1], tick))
        await (next ? setImmediate() : sleep(POLL_MS))
        if (failure) throw failure
        for (const [since] of watches)
          if (watchdog && since && Date.now() - since > watchdog.limitMs) throw watchdog.error()
      }
      yield results.get(position) as Result
      results.delete(position)
    }
  } finally {
    waiting.length = 0
    for (const helper of helpers) helper.stop()
  }
}
