// How a tree from a backup folder stands to one session of a store, which may hold it under other ids.

import { type Find, findStranded, type Source } from '../../changes/incoming/find.ts'
import { idsAs, withIds } from '../../opencode/rows/kin.ts'
import { treeIds } from '../../opencode/sessions/tree.ts'
import type { Store } from '../../opencode/store.ts'
import type { HeldVersion } from '../../state/backup/catalogue.ts'
import { UNWATCHED } from '../../support/task.ts'
import { loadVersions } from './load.ts'
import type { PackReader } from './packs.ts'

/** A session with its sub-agents, as one store last wrote them. */
export interface Tree {
  root: HeldVersion
  members: HeldVersion[]
  reader: PackReader
}

export interface Match {
  /** The ids that differ here. */
  ids: Map<string, string>
  /** The tree under the ids that it has here. The caller closes it. */
  source: Source
  /** What it adds; nothing if the store has it all. */
  finds: Find[]
}

/** `loaded` has the tree as it is. Undefined if it and `ours` have gone different ways. */
export function matchTree(
  { root, members, reader }: Tree,
  loaded: Store,
  target: Store,
  ours: string,
  isDeleted: (id: string) => boolean = () => false,
): Match | undefined {
  const ids = idsAs(loaded, root.id, target, ours)
  const deleted = members.filter(({ id }) => id !== root.id && isDeleted(ids.get(id) ?? id))
  const leftOut = new Set(deleted.flatMap(({ id }) => treeIds(loaded, id)))
  const wanted = members.filter(({ id }) => !leftOut.has(id))
  const store = loadVersions(reader, wanted, loaded.path, (rows) => (ids.size > 0 ? withIds(rows, ids) : rows))
  const source: Source = { store, kind: 'backup', named: true }
  const finds = findStranded({
    target,
    sources: [source],
    ids: [ours],
    ignoresCopies: true,
    task: UNWATCHED,
    notes: [],
  })
  if (finds.every(({ copySeed }) => copySeed === null)) return { ids, source, finds }
  store.close()
  return undefined
}
