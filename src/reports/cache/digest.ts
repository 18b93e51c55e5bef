// What reports on the whole store need of a bundle of sessions, in numbers that add up.

import { addSpend, isCopy, spendOf } from '../../model/spend.ts'
import type { SessionVersion } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import { add, type Counts, countKinds, countWork, noCounts, problemsOf } from '../counts.ts'
import { encodeShare, type PlacedProblem, type PlacedSpend, placedSpend, type StoredShare } from './share.ts'

export interface Member extends SessionVersion {
  /** The top-level session that it belongs to. */
  head: string
}

export interface Digest extends StoredShare {
  sessions: Pick<Member, 'id' | 'stamp' | 'rows'>[]
}

class Digester {
  readonly counts: Counts = noCounts()
  readonly spend = new Map<string, PlacedSpend>()
  readonly problems: PlacedProblem[] = []
  first = Infinity
  last = -Infinity

  add(store: Store, session: Member): void {
    const { counts } = this
    const { id, head, projectId, directory, created } = session
    add(counts.session, id !== head ? 'subagent' : session.archived ? 'archived' : 'working')
    this.first = Math.min(this.first, created)
    this.last = Math.max(this.last, created)

    const own = { bytes: 0, messages: 0, cost: 0 }
    for (const message of store.reader.messagesForCounting(id)) {
      own.bytes += message.bytes
      if (message.role === 'idle') continue
      own.messages++
      this.last = Math.max(this.last, message.created)
      for (const problem of problemsOf(message)) this.problems.push({ projectId, directory, problem })
      countKinds(counts, message)
      if (isCopy(message, session)) continue
      countWork(counts, message, session)
      const entry = spendOf(message)
      if (entry) own.cost += this.#addSpend(placedSpend(entry, session))
    }
    add(counts.familyBytes, head, own.bytes)
    add(counts.familyMessages, head, own.messages)
    add(counts.familyCost, head, own.cost)
  }

  /** Gives its cost. */
  #addSpend(entry: PlacedSpend): number {
    const key = `${entry.time}\n${entry.compaction}\n${entry.model}\n${entry.agent}\n${entry.projectId}\n${entry.directory}`
    const earlier = this.spend.get(key)
    if (earlier) addSpend(earlier, entry)
    else this.spend.set(key, entry)
    return entry.cost
  }
}

export function digestBundle(store: Store, bundle: Member[]): Digest {
  const digester = new Digester()
  store.transaction(() => {
    for (const session of bundle) digester.add(store, session)
  })
  return {
    sessions: bundle.map(({ id, stamp, rows }) => ({ id, stamp, rows })),
    ...encodeShare({ ...digester, spend: [...digester.spend.values()] }),
  }
}
