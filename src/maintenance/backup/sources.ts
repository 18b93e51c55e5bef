// A backup folder as sources of stranded sessions.

import type { IncomingSearch, Source } from '../../changes/incoming/find.ts'
import { setOwnMarks } from '../../changes/marks.ts'
import type { Workspace } from '../../changes/workspace/workspace.ts'
import { kinOf } from '../../opencode/rows/kin.ts'
import { ScratchStore } from '../../opencode/rows/scratch.ts'
import { hasSession } from '../../opencode/sessions/lookup.ts'
import { treeIds } from '../../opencode/sessions/tree.ts'
import { sessionVersions } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import { Catalogue, type HeldVersion, isHeld, writerPaths } from '../../state/backup/catalogue.ts'
import { isPredecessor, readRecord, writerName } from '../../state/backup/record.ts'
import { redactionsIn } from '../../state/redactions.ts'
import { UserError } from '../../support/errors.ts'
import { formatTime } from '../../support/format.ts'
import { isFolder, withTilde } from '../../support/paths.ts'
import { inTrees } from './backup.ts'
import { folderMatcher } from './folders.ts'
import { loadVersions, restoreOutputs, rowsOf } from './load.ts'
import { matchTree, type Tree } from './match.ts'
import { PackReader, UnreadablePack } from './packs.ts'

export interface BackupSearch extends Pick<IncomingSearch, 'target' | 'task' | 'notes' | 'onUnreadable'> {
  folder: string
  /** As the backup was at this time. */
  asOf?: number
  /** Only the trees that these sessions are in. */
  ids?: readonly string[]
}

export function treesOf(versions: readonly HeldVersion[], reader: PackReader): Tree[] {
  const parents = new Map(versions.map(({ id, content }) => [id, content.parent]))
  return [...inTrees(versions, parents)].flatMap(([id, members]) => {
    const root = members.find((member) => member.id === id)
    return root ? { root, members, reader } : []
  })
}

/** Gives the sources one by one, for the caller to close: what each store had, and then what each had deleted. */
export function* backupSources(search: BackupSearch): Generator<Source> {
  const { target, folder, asOf = Infinity, ids, notes } = search
  const parts = writerPaths(folder).map((path) => new Catalogue(path))
  if (parts.length === 0)
    throw new UserError(
      `${withTilde(folder)} is a folder with no backup in it; name a store's file, or the folder that backup --to wrote to.`,
    )
  parts.sort((a, b) => b.lastWritten() - a.lastWritten())
  for (const { name } of parts.filter(({ hasGap }) => hasGap)) {
    notes.push(`An index file of ${name} is damaged or has not arrived, so the versions that it lists are left out.`)
    search.onUnreadable?.()
  }
  const first = parts.flatMap((part) => part.all()).reduce((least, { time }) => Math.min(least, time), Infinity)
  if (asOf < first && first < Infinity)
    throw new UserError(`The backup has nothing that old; name a time after ${formatTime(first)}.`)

  const own = parts.find(({ name }) => name === writerName(target))
  const wasGone = (part: Catalogue | undefined, id: string): boolean =>
    part?.versions.get(id)?.findLast(({ time }) => time <= asOf)?.content === null
  const current = new Map(sessionVersions(target).map(({ id, version }) => [id, version]))
  const holders = new KinHolders(target, parts.length > 1 ? [...current.keys()] : [])

  for (const deleted of [false, true]) {
    for (const part of parts) {
      const versions = [...part.versions].flatMap(([id, all]) =>
        wasGone(part, id) === deleted ? (all.filter(isHeld).findLast(({ time }) => time <= asOf) ?? []) : [],
      )
      const trees = treesOf(versions, new PackReader(part.path))
        .filter(({ members }) => !ids || members.some(({ id }) => ids.includes(id)))
        .filter(({ members }) => ids || members.some(({ id, content }) => current.get(id) !== content.checksum))
        .filter((tree) => ids || !holders.haveAsCopy(tree))
      const isStale = asOf < Infinity || isPredecessor(target, part.name)
      for (const alike of Map.groupBy(trees, ({ root }) => root.content.generation).values()) {
        // A deleted session comes in only by its id, so it is missed only then.
        const source = loadSource(deleted && !ids ? { ...search, onUnreadable: undefined } : search, part, alike)
        holders.add(source.store, alike)
        yield { ...source, isDeleted: (id, seen) => deleted || wasGone(own, id) || (seen && !isStale) }
      }
    }
  }
}

/** Puts back the long outputs of sessions that the store still has, and gives their number. */
export function recoverOutputs({ store: target, db }: Workspace, folder: string, ids: readonly string[]): number {
  const members = ids.flatMap((id) => (hasSession(target, id) ? treeIds(target, id) : []))
  return writerPaths(folder).reduce((count, path) => {
    const { versions } = new Catalogue(path)
    const latest = members.flatMap((id) => versions.get(id)?.findLast(isHeld) ?? [])
    try {
      return count + restoreOutputs(new PackReader(path), latest, redactionsIn(db))
    } catch (error) {
      if (error instanceof UnreadablePack) return count
      throw error
    }
  }, 0)
}

/** Machines that sync hold each way that a session went under ids of their own, and one of each is enough. */
class KinHolders {
  readonly #byKin: Map<string, { store: Store; id: string }[]>

  constructor(store: Store, ids: string[]) {
    this.#byKin = Map.groupBy(
      ids.map((id) => ({ store, id })),
      ({ id }) => kinOf(store, id),
    )
  }

  add(store: Store, trees: Tree[]): void {
    for (const { id, kin } of trees.map(({ root }) => root))
      this.#byKin.set(kin, [...(this.#byKin.get(kin) ?? []), { store, id }])
  }

  haveAsCopy(tree: Tree): boolean {
    const copies = this.#byKin.get(tree.root.kin)?.filter(({ id }) => id !== tree.root.id) ?? []
    let loaded: Store | undefined
    try {
      return copies.some(({ store, id }) => {
        loaded ??= loadVersions(tree.reader, tree.members, '')
        const match = matchTree(tree, loaded, store, id)
        match?.source.store.close()
        return match?.finds.length === 0
      })
    } catch (error) {
      if (error instanceof UnreadablePack) return false
      throw error
    } finally {
      loaded?.close()
    }
  }
}

function loadSource(
  { target, folder, task, notes, onUnreadable }: BackupSearch,
  part: Catalogue,
  trees: Tree[],
): Source {
  const reader = new PackReader(part.path)
  const versions = trees.flatMap(({ members }) => members)
  const generation = versions[0]?.content.generation ?? 'v2'
  const scratch = new ScratchStore(generation, folder)
  const loaded = new Map<string, HeldVersion>()

  /** Falls back on the newest version before it that can be read. */
  const load = ({ id, time }: HeldVersion): void => {
    const held = part.versions.get(id)?.filter(isHeld) ?? []
    let problem = ''
    for (const version of held.filter((one) => one.time <= time && one.content.generation === generation).reverse()) {
      try {
        scratch.write(rowsOf(reader, [version]))
        loaded.set(id, version)
        if (problem) notes.push(`${id} is read as it was at ${formatTime(version.time)}, since ${problem}.`)
        return
      } catch (error) {
        if (!(error instanceof UnreadablePack)) throw error
        problem ||= error.message
        onUnreadable?.(id)
      }
    }
    notes.push(`${id} cannot be read, since ${problem}.`)
  }
  try {
    for (const [done, version] of versions.entries()) {
      task.progress('Reading the backup', done, versions.length)
      load(version)
    }
  } catch (error) {
    scratch.close()
    throw error
  }

  const match = folderMatcher(target, readRecord(target.name).map)
  return {
    store: scratch.asStore(),
    kind: 'backup',
    named: true,
    folderFor({ id, directory }) {
      const origin = loaded.get(id)?.content
      const here = origin && !isFolder(directory) ? match(origin) : undefined
      return here && isFolder(here) ? here : undefined
    },
    beforeArrival({ db }, { members, copySeed, extension }) {
      const arriving = members.flatMap((id) => loaded.get(id) ?? [])
      restoreOutputs(reader, arriving, redactionsIn(db))
      if (copySeed === null && !extension) for (const { id, content } of arriving) setOwnMarks(db, id, content.marks)
    },
  }
}
