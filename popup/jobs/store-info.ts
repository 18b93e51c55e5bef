import { protectionsOf, readProtections } from '../../src/changes/workspace/guard.ts'
import type { Generation } from '../../src/model/session.ts'
import { describeFormat } from '../../src/opencode/describe.ts'
import { type Projects, readProjects, scopeOf } from '../../src/opencode/projects/projects.ts'
import { type Store, withStore } from '../../src/opencode/store.ts'
import { isSnapshot } from '../../src/state/snapshots.ts'
import { listTrash, type TrashedSession } from '../../src/state/trash.ts'
import { describeError } from '../../src/support/errors.ts'
import { plural } from '../../src/support/format.ts'
import { type Item, newItem } from './item.ts'

/** What is known of the sessions beyond their rows. */
export interface StoreInfo {
  generation?: Generation
  /** One of our snapshots, which is only for reading. */
  snapshot?: boolean
  running: Set<string>
  /** Why each protected session cannot be archived, deleted or moved. */
  protections: Map<string, string>
  trash: Item[]
  trashError?: string
}

/** One row stands for all versions of a session, the last deleted first, since they come back and are erased together. */
function trashItem([session, ...earlier]: TrashedSession[], projects: Projects): Item | [] {
  if (!session) return []
  const { deleted, subagents } = session
  const counts = [session, ...earlier].map(({ messages }) => plural(messages, 'message'))
  const contents =
    earlier.length > 0 ? `${plural(counts.length, 'version')}, of ${counts.join(' and ')}` : counts.join()
  const note = contents + (subagents > 0 ? `, ${plural(subagents, 'sub-agent')}` : '')
  const project = scopeOf(projects, { projectId: '', directory: session.directory }).directory
  return { ...newItem({ ...session, created: deleted, updated: deleted }, 'trash'), note, project }
}

/** A damaged undo file must not take the list of sessions down with it. */
function readTrash(store: Store): Pick<StoreInfo, 'trash' | 'trashError'> {
  try {
    const projects = readProjects(store)
    const versions = [...Map.groupBy(listTrash(store), ({ id }) => id).values()]
    return { trash: versions.flatMap((ofOne) => trashItem(ofOne, projects)) }
  } catch (error) {
    return { trash: [], trashError: describeError(error) }
  }
}

export function storeInfo({ db, current }: { db: string; current: string | undefined }): Promise<StoreInfo> {
  return withStore(db, async (store) => {
    // Asked without the current session, which would hide that it is running as well.
    const live = await readProtections(store, {})
    const all = current === undefined ? live : [...live, ...protectionsOf(store, new Map([[current, 'current']]))]
    return {
      generation: describeFormat(store).generation,
      snapshot: isSnapshot(store.path),
      running: new Set(live.keys()),
      protections: new Map([...all].map(([id, { reason }]) => [id, reason])),
      ...readTrash(store),
    }
  })
}
