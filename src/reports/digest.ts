import { checkoutRoot, type SessionVersion } from '../store/activity.ts'
import { skimMessages } from '../store/skim.ts'
import type { Store } from '../store/store.ts'
import { type Counts, countKinds, countWork, noCounts, problemsOf } from './counts.ts'
import { addSpend, isCopy, type SpendEntry, spendOf } from './spend.ts'
import { onAllCores } from './threads.ts'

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

/** Exported because the other threads find it by its name. */
export function digestSession(store: Store, session: SessionVersion): Digest {
  const summary: Summary = { bytes: 0, messages: 0, last: session.created, spend: [], problems: [] }
  const counts = noCounts()
  const spend = new Map<string, SpendEntry>()

  store.db.transaction(() => {
    const place = { directory: session.directory, root: checkoutRoot(store, session) }
    for (const message of skimMessages(store, session.id)) {
      summary.bytes += message.bytes
      if (message.role === 'idle') continue
      summary.messages++
      summary.last = Math.max(summary.last, message.created)
      summary.problems.push(...problemsOf(message))
      countKinds(counts, message)
      if (isCopy(message, session)) continue
      countWork(counts, message, place)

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

/** Fewer messages are read in less time than a thread takes to start. */
const MESSAGES_PER_THREAD = 4000

export function digestAll(store: Store, sessions: SessionVersion[]): AsyncGenerator<Digest[]> {
  const threads = sessions.reduce((sum, { rows }) => sum + rows, 0) / MESSAGES_PER_THREAD
  // The longest first, so that no thread is left with one at the end.
  const items = sessions.toSorted((a, b) => b.rows - a.rows)
  return onAllCores(store, { module: import.meta.url, work: digestSession, items, threads })
}
