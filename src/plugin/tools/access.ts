// Which other projects a tool call could tell anything about. It is worked out before the tool reads, and never from
// what the tool finds, since a refusal that came only with a match would give the match away.

import { inScope, type Placed } from '../../opencode/projects/projects.ts'
import { listSessions } from '../../opencode/sessions/listing.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import { treeIds } from '../../opencode/sessions/tree.ts'
import type { Store } from '../../opencode/store.ts'
import { absolutePath } from '../../support/paths.ts'
import type { Caller } from '../call.ts'
import { readAs } from './scope.ts'

/** The ids of sessions, messages or parts, or else every project, or those `within` a folder. */
export type Extent = { ids: string[] } | { within?: string }

/** A session stands with its sub-agents, which searches and figures include. */
function placesOf(store: Store, id: string): Placed[] {
  const owner = store.reader.locate(id)?.sessionId
  return (owner === undefined ? treeIds(store, id) : [owner]).flatMap((member) => findSession(store, member) ?? [])
}

/**
 * The folders to ask the host for. Where an id is unknown, or there is no other project, the store's own path is
 * asked for instead, so that a refusal does not tell what exists.
 */
export async function foldersToAsk({ caller, extent }: { caller: Caller; extent: Extent }): Promise<string[]> {
  const { foreignFolders, needsStandIn } = await readAs(caller, ({ store, caller: { directory }, project }) => {
    if ('ids' in extent) {
      const places = extent.ids.map((id) => placesOf(store, id))
      return { text: '', sessions: places.flat(), needsStandIn: places.some(({ length }) => length === 0) }
    }
    const folder = extent.within === undefined ? undefined : absolutePath(extent.within, directory)
    const { sessions } = listSessions(store, { subagents: true, folder })
    return { text: '', sessions, needsStandIn: sessions.every((session) => inScope(project, session)) }
  })
  return needsStandIn ? [...foreignFolders, caller.store] : foreignFolders
}
