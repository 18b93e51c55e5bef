import { readOutline, revertedMessageId } from '../opencode/messages/conversation.ts'
import { withCost } from '../opencode/sessions/cost.ts'
import { findSession } from '../opencode/sessions/lookup.ts'
import type { Store } from '../opencode/store.ts'
import type { Finding, Group } from './query/request.ts'

/** Findings with what doors show of their sessions. */
export function groupsOf(store: Store, findings: Finding[]): Group[] {
  return findings.flatMap(({ head, match, changed, missing, hits }) => {
    const session = findSession(store, head)
    if (!session) return []
    const holders = [...new Set(hits.map(({ sessionId }) => sessionId))]
    const reverted = new Set(holders.flatMap((id) => revertedIds(store, id)))
    const queued = new Set(holders.flatMap((id) => store.reader.queuedIds(id)))
    return {
      session: withCost(store, session),
      match,
      changed,
      missing,
      hits: hits.map((hit) => ({
        ...hit,
        reverted: reverted.has(hit.messageId ?? '') && !queued.has(hit.messageId ?? ''),
        queued: queued.has(hit.messageId ?? ''),
      })),
      subagents: holders
        .flatMap((id) => (id === head ? [] : (findSession(store, id) ?? [])))
        .map((subagent) => withCost(store, subagent)),
    }
  })
}

function revertedIds(store: Store, sessionId: string): string[] {
  if (revertedMessageId(store, sessionId) === null) return []
  const { ids, revertedFrom } = readOutline(store, sessionId)
  return ids.slice(revertedFrom)
}
