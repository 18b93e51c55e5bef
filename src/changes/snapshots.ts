import { basename, dirname, join } from 'node:path'
import { Database } from '../store/driver.ts'
import { withStore } from '../store/store.ts'
import { fs } from '../support/builtins.ts'
import { UserError } from '../support/errors.ts'
import { fileTimestamp } from '../support/format.ts'
import { number } from '../support/narrow.ts'
import { isWithin, stateDir, stateRoot } from '../support/paths.ts'
import {
  databaseSize,
  fileSize,
  flushToDisk,
  makePrivateDir,
  removeDatabase,
  requireSpace,
  touchPrivate,
} from '../support/private-files.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { lockChanges } from './lock.ts'

const AUTOMATIC_BELOW_BYTES = 64 * 1024 * 1024
const AUTOMATIC_KEPT = 3

export interface Snapshot {
  path: string
  /** `auto`, `backup` or `reclaim`. Only `auto` ones are ever pruned. */
  kind: string
  bytes: number
}

export function snapshotDir(storePath: string): string {
  return join(stateDir(storePath), 'snapshots')
}

/** The ending of an old file that a reclaim had to leave beside the store. */
export const OLD_SUFFIX = '.reclaim-old'

/** Such a file is a way back, and may be pruned or dropped, so no work must go into it. `path` is a real path. */
export function isSnapshot(path: string): boolean {
  const root = fs.existsSync(stateRoot()) ? fs.realpathSync(stateRoot()) : stateRoot()
  return path.endsWith(OLD_SUFFIX) || (isWithin(path, root) && basename(dirname(path)) === 'snapshots')
}

/** Newest first. */
export function listSnapshots(storePath: string): Snapshot[] {
  const folder = snapshotDir(storePath)
  if (!fs.existsSync(folder)) return []
  return fs
    .readdirSync(folder)
    .sort()
    .reverse()
    .flatMap((name) => {
      const kind = /Z-([a-z]+)\.db$/.exec(name)?.[1]
      const path = join(folder, name)
      return kind ? [{ path, kind, bytes: fileSize(path) }] : []
    })
}

export function newSnapshotPath(storePath: string, kind: string): string {
  return join(makePrivateDir(snapshotDir(storePath)), `${fileTimestamp()}-${kind}.db`)
}

/** Call it holding the change lock, which is what makes one name safe for the unfinished file. */
function takeSnapshot(storePath: string, kind: string, task: Task): Snapshot {
  const folder = makePrivateDir(snapshotDir(storePath))
  const partial = join(folder, 'partial')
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
  for (const { path } of older.slice(AUTOMATIC_KEPT - 1)) removeDatabase(path)
}

/** A snapshot that is never pruned. */
export async function backup({ store }: { store: string }, task: Task = UNWATCHED): Promise<Snapshot> {
  const path = await withStore(store, (opened) => opened.path)
  const release = await lockChanges(path, task)
  try {
    return takeSnapshot(path, 'backup', task)
  } finally {
    release()
  }
}
