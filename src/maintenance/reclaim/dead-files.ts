// What is dead beside the store: idle files of OpenCode's that no session, in any store or trash, can need.

import { join } from 'node:path'
import {
  checkoutNames,
  hasSessionTables,
  type IdleFile,
  type IdleKind,
  idleAmong,
  isNamedIn,
  outputFiles,
  snapshotFolders,
  snapshotNames,
  temporaryPacks,
  UnclaimedOutputs,
} from '../../opencode/idle-files.ts'
import { openJsonHistory } from '../../opencode/import/open.ts'
import { configuredStore, everyStore, hostStores, realPaths } from '../../opencode/locate.ts'
import { generationsOf, openStore, type Store } from '../../opencode/store.ts'
import { Database } from '../../sqlite/database.ts'
import { readLabel } from '../../state/folder.ts'
import { listOldFiles, listSnapshots } from '../../state/snapshots.ts'
import { RESTORABLE, selectEntries, withTrashed } from '../../state/trash.ts'
import { readUndoFile } from '../../state/undo-file.ts'
import { attachForReading, undoVersion } from '../../state/undo-format.ts'
import { fs } from '../../support/builtins.ts'
import { Cancelled, describeError, UserError } from '../../support/errors.ts'
import { formatBytes, plural } from '../../support/format.ts'
import { strings } from '../../support/narrow.ts'
import { isWithin, SNAPSHOTS, stateDir, stateRoot, UNDO_FILE, withTilde } from '../../support/paths.ts'
import { fileSize, listFolder, totalBytes } from '../../support/private-files.ts'
import type { Task } from '../../support/task.ts'
import { oneLine } from '../../support/text.ts'
import { jsonHistories, notCarriedOver } from '../recovery/sources.ts'

export type DeadFile = Omit<IdleFile, 'modified'>

export interface DeadFiles {
  files: DeadFile[]
  /** Why there are none, where that could not be worked out. */
  doubt: string | null
}

interface Visitor {
  sessions(store: Store): void
  /** The folders and project ids that an undo could move sessions back to. */
  formerPlaces(places: string[]): void
}

/** Names the file in any failure to read it. */
function reading(path: string, read: () => void): void {
  try {
    read()
  } catch (error) {
    if (error instanceof Cancelled) throw error
    throw new UserError(`${withTilde(path)} may need them, and could not be read. ${describeError(error)}`)
  }
}

function visitOpened(path: string, open: (path: string) => Store, visit: (store: Store) => void): void {
  reading(path, () => {
    const store = open(path)
    try {
      visit(store)
    } finally {
      store.close()
    }
  })
}

const FORMER_PLACES = `SELECT DISTINCT old FROM undo.change_value WHERE name IN ('directory', 'project_id')`

/** Gives the paths of its old files and backups. */
function visitStore(path: string, visitor: Visitor): string[] {
  let copies: string[] = []
  visitOpened(path, openStore, (store) => {
    generationsOf(store).forEach(visitor.sessions)
    visitor.formerPlaces(readUndoFile(store, (db) => strings(db.column(FORMER_PLACES))) ?? [])
    for (const entry of readUndoFile(store, (db) => selectEntries(db, `WHERE ${RESTORABLE}`)) ?? [])
      withTrashed(store, entry, (saved) => saved.forEach(visitor.sessions))
    const kept = [...listOldFiles(store.path), ...listSnapshots(store.path).filter(({ kind }) => kind !== 'auto')]
    copies = kept.map((copy) => copy.path)
  })
  return copies
}

/** A trash can be read only with its store. */
function refuseTrashWithoutStore(stateFolder: string): void {
  const file = join(stateFolder, UNDO_FILE)
  if (fileSize(file) === 0) return
  const db = new Database(':memory:', 'write')
  try {
    attachForReading(db, file)
    if (undoVersion(db) > 0 && selectEntries(db, `WHERE ${RESTORABLE}`).length > 0)
      throw new UserError('It holds the trash of a store that is not there; put the store back, or remove this folder.')
  } finally {
    db.close()
  }
}

/** Those of the data folder, and any elsewhere that this program has changed. */
function storesSharingFolder(): string[] {
  const named = [...hostStores(), configuredStore() ?? ''].filter(
    (path) => path && fs.lstatSync(path, { throwIfNoEntry: false }),
  )
  // A link may lead to a disk that is not mounted.
  for (const path of named) reading(path, () => fs.statSync(path))
  const labelled = listFolder(stateRoot()).map((folder) => readLabel(folder).path)
  return [...new Set([...everyStore(), ...realPaths(labelled)])].filter((path) => {
    let isStore = false
    reading(path, () => {
      isStore = hasSessionTables(path)
    })
    return isStore
  })
}

function visitAllHistory(own: Store, visitor: Visitor): void {
  const stores = storesSharingFolder()
  const copies = stores.flatMap((path) => visitStore(path, visitor))
  const visited = new Set(stores.map(stateDir))
  for (const folder of listFolder(stateRoot()).filter((one) => !visited.has(one) && fs.statSync(one).isDirectory())) {
    reading(folder, () => refuseTrashWithoutStore(folder))
    copies.push(...listFolder(join(folder, SNAPSHOTS)).filter((path) => /(?<!-auto)\.db$/.test(path)))
  }
  for (const path of new Set(copies))
    visitOpened(path, openStore, (copy) => generationsOf(copy).forEach(visitor.sessions))
  for (const folder of jsonHistories())
    visitOpened(folder, () => openJsonHistory(folder, notCarriedOver(own, folder)), visitor.sessions)
}

/** `shown` limits them to these paths. A store that is kept elsewhere, such as a copy, has none. */
export function findDeadFiles(store: Store, task: Task, shown?: readonly string[]): DeadFiles {
  const wanted = shown && new Set(shown)
  const isShown = (path: string): boolean => wanted?.has(path) ?? true
  if (!everyStore().includes(store.path)) return { files: [], doubt: null }
  const packs = idleAmong('pack', temporaryPacks().filter(isShown))
  const outputs = new UnclaimedOutputs(idleAmong('output', outputFiles().filter(isShown)))
  const folders = snapshotFolders().filter(isShown)
  if (packs.length + outputs.files.length + folders.length === 0) return { files: [], doubt: null }

  const names = new Set<string>()
  const keep = (more: string[]): void => {
    for (const name of more) names.add(name)
  }
  try {
    visitAllHistory(store, {
      sessions(holder) {
        keep(snapshotNames(holder))
        outputs.read(holder, task)
      },
      formerPlaces: (places) => keep(places.flatMap((place) => [place, ...checkoutNames(place)])),
    })
  } catch (error) {
    if (error instanceof Cancelled) throw error
    return { files: [], doubt: oneLine(describeError(error), 1000) }
  }

  const snapshots = idleAmong(
    'snapshot',
    folders.filter((folder) => !isNamedIn(names, folder)),
  )
  const loosePacks = packs.filter(({ path }) => !snapshots.some((folder) => isWithin(path, folder.path)))
  const files = [...snapshots, ...loosePacks, ...outputs.files].map(({ kind, path, bytes }) => ({ kind, path, bytes }))
  return { files, doubt: null }
}

/** Gives those that went. */
export function clearDeadFiles(files: readonly DeadFile[], notes: string[]): DeadFile[] {
  return files.filter(({ path }) => {
    try {
      fs.rmSync(path, { recursive: true, force: true })
      return true
    } catch (error) {
      notes.push(`${oneLine(withTilde(path), 1000)} could not be removed: ${describeError(error)}`)
      return false
    }
  })
}

const DESCRIPTIONS: Record<IdleKind, (count: number) => string> = {
  snapshot: (count) => `the file snapshots of ${plural(count, 'project')} without sessions`,
  pack: (count) => plural(count, 'abandoned git pack'),
  output: (count) => `${plural(count, 'output file')} of sessions that no longer exist`,
}

export function deadFileLines({ files, doubt }: DeadFiles): string[] {
  if (doubt) return [`Stays: every file beside the store. ${doubt}`]
  return [...Map.groupBy(files, ({ kind }) => kind)].map(
    ([kind, some]) => `Goes for good: ${DESCRIPTIONS[kind](some.length)}, ${formatBytes(totalBytes(some))}.`,
  )
}
