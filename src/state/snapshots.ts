import { basename, dirname, join } from 'node:path'
import { OLD_SUFFIX } from '../opencode/hard-links.ts'
import { withStore } from '../opencode/store.ts'
import { Database } from '../sqlite/database.ts'
import { fs } from '../support/builtins.ts'
import { UserError } from '../support/errors.ts'
import { fileTimestamp } from '../support/format.ts'
import { number } from '../support/narrow.ts'
import { cacheDir, isWithin, realPath, SNAPSHOTS, stateRoot } from '../support/paths.ts'
import {
  databaseSize,
  fileSize,
  flushToDisk,
  listFolder,
  makePrivateDir,
  removeDatabase,
  requireSpace,
  touchPrivate,
} from '../support/private-files.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { stateFolder } from './folder.ts'
import { lockChanges } from './lock.ts'

const AUTOMATIC_BELOW_BYTES = 64 * 1024 * 1024
const AUTOMATIC_KEPT = 3

/** The kind of the file that a repair has salvaged. It cannot be checked for last copies, so nothing of ours removes it. */
export const DAMAGED_FILE = 'damaged'

export interface Snapshot {
  path: string
  /** `auto`, `backup`, `reclaim` or `damaged`. Only `auto` ones are ever pruned. */
  kind: string
  bytes: number
}

export function snapshotDir(storePath: string): string {
  return join(stateFolder(storePath), SNAPSHOTS)
}

/** Such a file is a way back, and may be pruned or dropped, so no work must go into it. `path` is a real path. */
export function isSnapshot(path: string): boolean {
  const root = realPath(stateRoot()) ?? stateRoot()
  return path.endsWith(OLD_SUFFIX) || (isWithin(path, root) && basename(dirname(path)) === SNAPSHOTS)
}

/** Newest first. */
export function listSnapshots(storePath: string): Snapshot[] {
  return listFolder(snapshotDir(storePath))
    .sort()
    .reverse()
    .flatMap((path) => {
      const kind = /Z-([a-z]+)\.db$/.exec(path)?.[1]
      return kind ? [{ path, kind, bytes: fileSize(path) }] : []
    })
}

/** Those that sessions can be read from as they are. */
export const soundSnapshots = (storePath: string): Snapshot[] =>
  listSnapshots(storePath).filter(({ kind }) => kind !== DAMAGED_FILE)

/** The names that reclaims have left beside the store. Until its swap, a reclaim's is one of the store itself. */
export function oldNamesBeside(storePath: string): { path: string; isStore: boolean }[] {
  return listFolder(dirname(storePath))
    .filter((path) => path.endsWith(OLD_SUFFIX) && path.replace(/\.[\dT-]+Z\.[^.]+$/, '') === storePath)
    .map((path) => ({ path, isStore: fs.statSync(path).ino === fs.statSync(storePath).ino }))
}

/** What reclaims have kept as the way back. */
export function listOldFiles(storePath: string): Snapshot[] {
  const beside = oldNamesBeside(storePath).filter(({ isStore }) => !isStore)
  return [
    ...beside.map(({ path }) => ({ path, kind: 'reclaim', bytes: fileSize(path) })),
    ...listSnapshots(storePath).filter(({ kind }) => kind === 'reclaim'),
  ]
}

/** With the caches that it has if it was ever passed to `--db`. */
export function removeSnapshot(path: string): void {
  fs.rmSync(cacheDir(realPath(path) ?? path), { recursive: true, force: true })
  removeDatabase(path)
}

/** Whether a folder of the cache belongs to a snapshot, which may be long gone. */
export function isSnapshotCache(folder: string): boolean {
  return /\d{4}-\d\d-\d\dT[\d-]+Z[\w.-]*-[\da-f]+$/.test(basename(folder))
}

const UNFINISHED = 'partial'

/** Any of them may hold a session's text, if only in a fork or in a version that has been replaced since. */
export function removeAutomaticSnapshots(storePath: string): void {
  removeDatabase(join(snapshotDir(storePath), UNFINISHED))
  for (const { path, kind } of listSnapshots(storePath)) if (kind === 'auto') removeSnapshot(path)
}

export function newSnapshotPath(storePath: string, kind: string): string {
  return join(makePrivateDir(snapshotDir(storePath)), `${fileTimestamp()}-${kind}.db`)
}

/** Call it holding the change lock, which is what makes one name safe for the unfinished file. */
function takeSnapshot(storePath: string, kind: string, task: Task): Snapshot {
  const folder = makePrivateDir(snapshotDir(storePath))
  const partial = join(folder, UNFINISHED)
  const db = new Database(storePath, 'read')
  try {
    removeDatabase(partial)
    const pages = number(db.value('PRAGMA page_count')) - number(db.value('PRAGMA freelist_count'))
    requireSpace(folder, pages * number(db.value('PRAGMA page_size')) * 1.05, 'a snapshot of the store')
    task.progress('Taking a snapshot', 0, 0)
    db.run('VACUUM INTO ?', touchPrivate(partial))
    flushToDisk(partial)
    const path = newSnapshotPath(storePath, kind)
    fs.renameSync(partial, path)
    flushToDisk(folder)
    return { path, kind, bytes: fileSize(path) }
  } finally {
    db.close()
    removeDatabase(partial)
  }
}

function wantsSnapshot(storePath: string): boolean {
  const setting = process.env.OPENCODE_SESSION_SNAPSHOT ?? ''
  const policy = setting.trim().toLowerCase() || 'auto'
  if (policy === 'auto') return databaseSize(storePath) < AUTOMATIC_BELOW_BYTES
  if (policy === 'always' || policy === 'never') return policy === 'always'
  throw new UserError(`OPENCODE_SESSION_SNAPSHOT is "${setting}"; set it to auto, always or never.`)
}

export function takeAutomaticSnapshot(storePath: string, task: Task): void {
  if (!wantsSnapshot(storePath)) return
  const { path: newest } = takeSnapshot(storePath, 'auto', task)
  const older = listSnapshots(storePath).filter(({ kind, path }) => kind === 'auto' && path !== newest)
  for (const { path } of older.slice(AUTOMATIC_KEPT - 1)) removeSnapshot(path)
}

/** A snapshot that is never pruned. */
export async function backup({ store }: { store: string }, task: Task = UNWATCHED): Promise<Snapshot> {
  const path = await withStore(store, (opened) => opened.path)
  const release = await lockChanges(store, task)
  try {
    return takeSnapshot(path, 'backup', task)
  } finally {
    release()
  }
}
