import type { Session } from '../../src/model/session.ts'
import { readProjects, scopeOf } from '../../src/opencode/projects/projects.ts'
import { findSession } from '../../src/opencode/sessions/lookup.ts'
import { subagentCounts } from '../../src/opencode/sessions/tree.ts'
import { type Store, withStore } from '../../src/opencode/store.ts'
import { pinsForListing } from '../../src/state/pins.ts'
import { tagsForListing } from '../../src/state/tags.ts'
import { isFolder } from '../../src/support/paths.ts'
import { type Item, toItem } from './item.ts'

export function itemMaker(store: Store): (session: Session) => Item {
  const projects = readProjects(store)
  const subagents = subagentCounts(store)
  const pinned = new Set(pinsForListing(store))
  const tags = tagsForListing(store)
  const folders = new Map<string, boolean>()
  const isMissing = (directory: string): boolean => {
    if (!folders.has(directory)) folders.set(directory, isFolder(directory))
    return !folders.get(directory)
  }
  return (session) =>
    Object.assign(toItem(session), {
      project: scopeOf(projects, session).directory,
      subagents: subagents.get(session.id) ?? 0,
      pinned: pinned.has(session.id),
      tags: tags.get(session.id),
      folderMissing: isMissing(session.directory),
    })
}

/** By id, these sessions as the list shows them. Null stands for one that is gone. */
export function readItems({ db, ids }: { db: string; ids: string[] }): Promise<Map<string, Item | null>> {
  return withStore(db, (store) => {
    const makeItem = itemMaker(store)
    const itemOf = (session: Session | undefined): Item | null => (session ? makeItem(session) : null)
    return new Map(ids.map((id) => [id, itemOf(findSession(store, id))]))
  })
}
