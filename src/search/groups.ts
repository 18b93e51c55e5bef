import { readOutline, revertedMessageId } from '../opencode/messages/conversation.ts'
import { withCost } from '../opencode/sessions/cost.ts'
import { findSession } from '../opencode/sessions/lookup.ts'
import type { Store } from '../opencode/store.ts'
import type { Finished } from './finder.ts'
import type { Ranking } from './ranking.ts'
import type { Group } from './request.ts'

/** A ranking's groups, from the one at `from` on, with what doors show of their sessions. */
export function groupsOf(store: Store, ranking: Ranking<Finished>, from = 0): Group[] {
  return [...ranking.groups].slice(from).flatMap(([rootId, hits]) => {
    const session = findSession(store, rootId)
    if (!session) return []
    const holders = [...new Set(hits.map(({ sessionId }) => sessionId))]
    const reverted = new Set(holders.flatMap((id) => revertedIds(store, id)))
    const queued = new Set(holders.flatMap((id) => store.reader.queuedIds(id)))
    return {
      session: withCost(store, session),
      hits: hits.map(({ position: _, ...hit }) => ({
        ...hit,
        reverted: reverted.has(hit.messageId ?? '') && !queued.has(hit.messageId ?? ''),
        queued: queued.has(hit.messageId ?? ''),
      })),
      subagents: holders
        .flatMap((id) => (id === rootId ? [] : (findSession(store, id) ?? [])))
        .map((subagent) => withCost(store, subagent)),
    }
  })
}

function revertedIds(store: Store, sessionId: string): string[] {
  if (revertedMessageId(store, sessionId) === null) return []
  const { ids, revertedFrom } = readOutline(store, sessionId)
  return ids.slice(revertedFrom)
}
