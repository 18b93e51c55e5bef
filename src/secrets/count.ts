// How many secrets a save holds. Looking for them takes longer than saving does, so it is done on another thread.

import { isOnDisk, type Store, withStore } from '../opencode/store.ts'
import { isDamage, unlessDamaged } from '../sqlite/soundness.ts'
import { plural } from '../support/format.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { scanSecrets } from './list.ts'
import { DAMAGE_NOTE } from './sightings.ts'

/** Less is scanned in the time that a thread takes to start. */
const THREAD_BYTES = 8 * 1024 * 1024
/** A save never holds a large row whole, and neither must the count. */
const ROW_LIMIT = 8 * 1024 * 1024

/** Far more than such a row needs. With a limit, V8 collects garbage sooner, which saves a fifth of a save's memory. */
const HEAP_LIMITS = { maxYoungGenerationSizeMb: 4, maxOldGenerationSizeMb: 250 }

export interface SecretCount {
  secrets: number
  notes: string[]
}

export const NO_SECRETS: SecretCount = { secrets: 0, notes: [] }

export async function countSecrets(
  store: Store,
  sessions: string[],
  task: Task,
  threads?: number,
): Promise<SecretCount> {
  const scan = { sessions, savedOnly: true, threads, rowLimit: ROW_LIMIT }
  const scanned = await scanSecrets(store, scan, task).catch((error) => {
    if (!isDamage(error)) throw error
  })
  // Saving what can be read of a damaged store matters more than the count.
  if (!scanned) return { secrets: 0, notes: ['Secrets were not counted, as the store is damaged.'] }
  const { known, notes: skipped } = scanned
  const secrets = known.filter(({ listed }) => listed.confidence !== 'unlikely').length
  const held = `What was saved is not masked, and its sessions hold ${plural(secrets, 'secret')}; --mask leaves secrets out.`
  // The save names damaged rows itself.
  const isPartial = skipped.some((note) => note !== DAMAGE_NOTE)
  return {
    secrets,
    notes: [...(secrets > 0 ? [held] : []), ...(isPartial ? ['Secrets in rows over 8 MB were not counted.'] : [])],
  }
}

/** What the other thread runs. */
export const countAt = ({ path, sessions }: { path: string; sessions: string[] }, task: Task): Promise<SecretCount> =>
  withStore(path, (store) => countSecrets(store, sessions, task, 1))

/** Counts while `save` runs. */
export async function whileCounting(store: Store, sessions: string[], save: () => unknown): Promise<SecretCount> {
  const bytes = unlessDamaged(
    () => sessions.reduce((sum, id) => sum + store.reader.conversationBytes(id), 0),
    () => 0,
  )
  if (bytes < THREAD_BYTES || !isOnDisk(store)) {
    await save()
    return countSecrets(store, sessions, UNWATCHED, 1)
  }

  const { Background } = await import('../support/background.ts')
  const thread = new Background<{ countAt: typeof countAt }>(new URL(import.meta.url), HEAP_LIMITS)
  try {
    const count = thread.run('countAt', { path: store.path, sessions })
    // If the save fails, stopping the thread fails the count, for which no one is waiting by then.
    count.catch(() => {})
    await save()
    return await count
  } finally {
    thread.stop()
  }
}
