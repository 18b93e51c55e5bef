// Which other projects a tool call could tell anything about. It is worked out before the tool reads, and never from
// what the tool finds, since a refusal that came only with a match would give the match away.

import { dirname } from 'node:path'
import { checkoutAround } from '../../opencode/projects/checkouts.ts'
import { inScope, type Placed } from '../../opencode/projects/projects.ts'
import { listSessions } from '../../opencode/sessions/listing.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import { treeIds } from '../../opencode/sessions/tree.ts'
import type { Store } from '../../opencode/store.ts'
import { parseTarget } from '../../reports/blame/target.ts'
import { absolutePath, isWithin, resolveLinks } from '../../support/paths.ts'
import type { Caller } from '../call.ts'
import { readAs } from './scope.ts'

/** The ids of sessions, messages or parts, or else every project, or those `within` a folder; and a file to be read. */
export type Extent = ({ ids: string[] } | { within?: string }) & { file?: string }

/** A session stands with its sub-agents, which searches and figures include. */
function placesOf(store: Store, id: string): Placed[] {
  const owner = store.reader.locate(id)?.sessionId
  return (owner === undefined ? treeIds(store, id) : [owner]).flatMap((member) => findSession(store, member) ?? [])
}

/** Nothing for a file under the session's own folder or checkout, whether or not it exists. */
function placeOfFile(typed: string, directory: string): Placed[] {
  const [file, own] = [resolveLinks(parseTarget(typed, directory).path), resolveLinks(directory)]
  return isWithin(file, checkoutAround(own)?.root ?? own) ? [] : [{ projectId: '', directory: dirname(file) }]
}

/**
 * The folders to ask the host for. Where an id is unknown, or there is no other project, the store's own path is
 * asked for instead, so that a refusal does not tell what exists.
 */
export async function foldersToAsk({ caller, extent }: { caller: Caller; extent: Extent }): Promise<string[]> {
  const { foreignFolders, needsStandIn } = await readAs(caller, ({ store, caller: { directory }, project }) => {
    const files = extent.file === undefined ? [] : placeOfFile(extent.file, directory)
    if ('ids' in extent) {
      const places = extent.ids.map((id) => placesOf(store, id))
      return {
        text: '',
        sessions: [...places.flat(), ...files],
        needsStandIn: places.some(({ length }) => length === 0),
      }
    }
    const folder = extent.within === undefined ? undefined : absolutePath(extent.within, directory)
    const { sessions } = listSessions(store, { subagents: true, folder })
    return {
      text: '',
      sessions: [...sessions, ...files],
      needsStandIn: sessions.every((session) => inScope(project, session)),
    }
  })
  return needsStandIn ? [...foreignFolders, caller.store] : foreignFolders
}
