// How many secrets a save holds. It is worked out beside the save, which would otherwise take twice as long.

import { isOnDisk, type Store, withStore } from '../opencode/store.ts'
import { plural } from '../support/format.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { scanSecrets } from './list.ts'

/** Less is scanned in the time that a thread takes to start. */
const THREAD_BYTES = 8 * 1024 * 1024

async function countIn(store: Store, sessions: string[], threads?: number, task = UNWATCHED): Promise<number> {
  const { known } = await scanSecrets(store, { sessions, savedOnly: true, threads }, task)
  return known.filter(({ listed }) => listed.confidence !== 'unlikely').length
}

/** What the other thread runs. */
export const countAt = ({ path, sessions }: { path: string; sessions: string[] }, task: Task): Promise<number> =>
  withStore(path, (store) => countIn(store, sessions, 1, task))

export const countSecrets = (store: Store, sessions: string[], task: Task): Promise<number> =>
  countIn(store, sessions, undefined, task)

/** Runs `save`, and gives the number of secrets in the sessions as well. */
export async function whileCounting<Result>(
  store: Store,
  sessions: string[],
  save: () => Promise<Result>,
): Promise<[Result, number]> {
  const bytes = sessions.reduce((sum, id) => sum + store.reader.conversationBytes(id), 0)
  if (bytes < THREAD_BYTES || !isOnDisk(store)) return [await save(), await countIn(store, sessions, 1)]

  const { Background } = await import('../support/background.ts')
  const thread = new Background<{ countAt: typeof countAt }>(new URL(import.meta.url), { maxYoungGenerationSizeMb: 4 })
  try {
    const count = thread.run('countAt', { path: store.path, sessions })
    count.catch(() => {})
    return [await save(), await count]
  } finally {
    thread.stop()
  }
}

export const secretsNote = (count: number): string[] =>
  count > 0
    ? [`What was saved is not masked, and its sessions hold ${plural(count, 'secret')}; --mask leaves secrets out.`]
    : []
