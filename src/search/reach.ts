import { inScope, type Placed, projectMatcher } from '../store/projects.ts'
import { requireSession } from '../store/sessions.ts'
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
