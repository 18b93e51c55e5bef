import type { Session } from '../model/session.ts'
import { inScope, type Placed, projectMatcher } from '../opencode/projects/projects.ts'
import { listSessions } from '../opencode/sessions/listing.ts'
import { findSession, requireSession } from '../opencode/sessions/lookup.ts'
import { treeIds } from '../opencode/sessions/tree.ts'
import type { Store } from '../opencode/store.ts'
import type { SearchRequest } from './request.ts'

/** Which sessions a search covers. An absent part does not narrow it. */
export interface Reach {
  tree?: string[]
  place?: (session: Placed) => boolean
}

export function reachOf(store: Store, { session, project, scope }: SearchRequest): Reach {
  return {
    tree: session === undefined ? undefined : treeIds(store, requireSession(store, session).id),
    place: scope
      ? (placed) => inScope(scope, placed)
      : project === undefined
        ? undefined
        : projectMatcher(store, project),
  }
}

/** Those of `ids` that are within reach, or all that are. */
export function sessionsInReach(store: Store, reach: Reach, ids = reach.tree): Session[] {
  const sessions =
    ids?.flatMap((id) => findSession(store, id) ?? []) ?? listSessions(store, { subagents: true }).sessions
  const tree = reach.tree && new Set(reach.tree)
  return sessions.filter((session) => (reach.place?.(session) ?? true) && (tree?.has(session.id) ?? true))
}
