import { listSessions } from '../store/listing.ts'
import type { Session } from '../store/model.ts'
import { inScope, type Placed, projectMatcher } from '../store/projects.ts'
import { findSession, requireSession } from '../store/sessions.ts'
import type { Store } from '../store/store.ts'
import { treeIds } from '../store/tree.ts'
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
