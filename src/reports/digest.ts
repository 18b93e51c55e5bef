import type { SessionVersion } from '../store/activity.ts'
import { skimMessages } from '../store/skim.ts'
import { type Store, withStore } from '../store/store.ts'
import type { Task } from '../support/task.ts'
import { type Counts, countKinds, countWork, noCounts, problemsOf } from './counts.ts'
import { addSpend, isCopy, type SpendEntry, spendOf } from './spend.ts'

/** What reports on the whole store need of each session. */
export interface Summary {
  bytes: number
  messages: number
  /** When its newest message was written. */
  last: number
  spend: SpendEntry[]
  problems: string[]
}

export interface Digest {
  id: string
  stamp: string
  summary: Summary
  counts: Counts
}

export function digestSession(store: Store, session: SessionVersion): Digest {
  const summary: Summary = { bytes: 0, messages: 0, last: session.created, spend: [], problems: [] }
  const counts = noCounts()
  const spend = new Map<string, SpendEntry>()

  store.db.transaction(() => {
    for (const message of skimMessages(store, session.id)) {
      summary.bytes += message.bytes
      if (message.role === 'idle') continue
      summary.messages++
      summary.last = Math.max(summary.last, message.created)
      summary.problems.push(...problemsOf(message))
      countKinds(counts, message)
      if (isCopy(message, session)) continue
      countWork(counts, message, session.directory)

      const entry = spendOf(message)
      if (!entry) continue
      const key = `${entry.time}\n${entry.model}\n${entry.agent}\n${entry.compaction}`
      const earlier = spend.get(key)
      if (earlier) addSpend(earlier, entry)
      else spend.set(key, entry)
    }
  })
  return { id: session.id, stamp: session.stamp, summary: { ...summary, spend: [...spend.values()] }, counts }
}

export interface DigestQueue {
  store: string
  sessions: SessionVersion[]
  /** The index of the first session that no thread has taken, in memory that they share. */
  next: Int32Array
}

const BATCH_BYTES = 20_000_000

/** Takes sessions off the queue until it is empty. */
export function* digestBatches(store: Store, { sessions, next }: DigestQueue): Generator<Digest[]> {
  let batch: Digest[] = []
  let bytes = 0
  for (;;) {
    const session = sessions[Atomics.add(next, 0, 1)]
    if (!session) break
    const digest = digestSession(store, session)
    batch.push(digest)
    bytes += digest.summary.bytes
    if (bytes < BATCH_BYTES) continue
    yield batch
    batch = []
    bytes = 0
  }
  yield batch
}

/** The job of a helping thread. */
export function emitDigests(queue: DigestQueue, task: Task): Promise<void> {
  return withStore(queue.store, (store) => {
    for (const batch of digestBatches(store, queue)) task.emit(batch)
  })
}
