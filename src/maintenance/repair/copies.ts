// The earlier copies of a store, from which a repair takes what is lost.

import { basename } from 'node:path'
import { passedOverNote } from '../../changes/incoming/find.ts'
import type { Copies } from '../../opencode/faults/copies.ts'
import { openStore, resolveStore, type Store } from '../../opencode/store.ts'
import { Catalogue, isHeld, writerPaths } from '../../state/backup/catalogue.ts'
import { readRecord } from '../../state/backup/record.ts'
import { readRedactions } from '../../state/redactions.ts'
import { listOldFiles, soundSnapshots } from '../../state/snapshots.ts'
import { UserError } from '../../support/errors.ts'
import { isFolder, withTilde } from '../../support/paths.ts'
import { loadIfReadable } from '../backup/load.ts'
import { PackReader } from '../backup/packs.ts'
import { requireSource } from '../recovery/sources.ts'

interface Part {
  folder: string
  catalogue: Catalogue
}

/** A folder that several machines write to may have another course of a session, so this store's own part comes first. */
function partsIn(folder: string, ownName: string): Part[] {
  const all = writerPaths(folder)
  if (all.length === 0)
    throw new UserError(`There is no backup in ${withTilde(folder)}; check its name, or mount its disk.`)
  const own = all.filter((path) => basename(path).startsWith(ownName))
  return (own.length > 0 ? own : all).map((path) => ({ folder, catalogue: new Catalogue(path) }))
}

/** Earlier versions too, since a backup may have run after the damage. */
const VERSIONS_TRIED = 3

function loadSession({ folder, catalogue }: Part, id: string): Store[] {
  const reader = new PackReader(catalogue.path)
  const versions = catalogue.versions.get(id)?.filter(isHeld).slice(-VERSIONS_TRIED).reverse() ?? []
  return versions.flatMap((version) => loadIfReadable(reader, version, folder) ?? [])
}

/** The store's snapshots, old files and backup folders, and `from`, which must open. Others are passed over with a note. */
export async function withCopies<Result>(
  { store, from }: { store: string; from?: string },
  notes: string[],
  work: (copies: Copies) => Result | Promise<Result>,
): Promise<Result> {
  const [storePath, record] = [resolveStore(store), readRecord(store)]
  const named = from === undefined ? [] : [requireSource(from)]
  const snapshots = [...soundSnapshots(storePath), ...listOldFiles(storePath)].map(({ path }) => path)
  const [files, parts]: [Store[], Part[]] = [[], []]
  let loaded = { id: '', stores: [] as Store[] }

  const of: Copies['of'] = (id) => {
    if (id !== loaded.id) {
      for (const one of loaded.stores.splice(0)) one.close()
      loaded = { id, stores: parts.flatMap((part) => loadSession(part, id)) }
    }
    return [...files, ...loaded.stores]
  }
  try {
    for (const path of new Set([...named, ...snapshots, ...Object.keys(record.folders)])) {
      try {
        if (isFolder(path) || path in record.folders) parts.push(...partsIn(path, record.name))
        else if (resolveStore(path) !== storePath) files.push(openStore(path))
      } catch (error) {
        if (named.includes(path)) throw error
        notes.push(passedOverNote(path, error))
      }
    }
    return await work({ of, redactions: readRedactions(store) })
  } finally {
    for (const one of [...files, ...loaded.stores]) one.close()
  }
}
