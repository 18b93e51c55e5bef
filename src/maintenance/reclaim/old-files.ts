// The old file that a reclaim leaves as the way back, and the files of one that was killed.
import { findStranded } from '../../changes/incoming/find.ts'
import { OLD_SUFFIX } from '../../opencode/hard-links.ts'
import { withStore } from '../../opencode/store.ts'
import { holdsRows } from '../../sqlite/salvage/salvage.ts'
import { pageFaults } from '../../sqlite/soundness.ts'
import { lockChanges } from '../../state/lock.ts'
import { listOldFiles, newSnapshotPath, oldNamesBeside, removeSnapshot, type Snapshot } from '../../state/snapshots.ts'
import { fs } from '../../support/builtins.ts'
import { errorCode, UserError } from '../../support/errors.ts'
import { fileTimestamp, formatBytes, plural } from '../../support/format.ts'
import { fileSize, PRIVATE_FILE, removeDatabase, totalBytes } from '../../support/private-files.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { onlyCopyTest } from '../recovery/only-copies.ts'
import { withSources } from '../recovery/sources.ts'

/** Beside the store, so that one rename puts it in place. */
export const newFilePath = (storePath: string): string => `${storePath}.reclaim-new`

export const oldFilePath = (storePath: string): string => `${storePath}.${fileTimestamp()}${OLD_SUFFIX}`

export function unfinishedBytes(storePath: string): number {
  return fileSize(newFilePath(storePath))
}

/** Call it holding the change lock. */
export function clearUnfinished(storePath: string): void {
  removeDatabase(newFilePath(storePath))
  for (const { path, isStore } of oldNamesBeside(storePath)) if (isStore) fs.rmSync(path)
}

/** Files the old file with the snapshots, unless they are on another disk. */
export function keepAsBackup(storePath: string, oldFile: string, kind: string): Snapshot {
  fs.chmodSync(oldFile, PRIVATE_FILE)
  const backup = { path: newSnapshotPath(storePath, kind), kind, bytes: fileSize(oldFile) }
  try {
    fs.renameSync(oldFile, backup.path)
    return backup
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error
    return { ...backup, path: oldFile }
  }
}

/** Refuses an old file that has the only copy of a message, or that cannot be checked. */
async function requireRedundant({ path }: Snapshot, storePath: string, task: Task): Promise<void> {
  if (pageFaults(path, 'quick').length > 0) {
    // One with no row left in it is no way back.
    if (!holdsRows(path)) return
    throw new UserError(
      `${path} is damaged, so it cannot be checked, and it may hold the only copy of a message; remove it yourself once you miss nothing.`,
    )
  }
  const notes: string[] = []
  const onlyThere = await withStore(storePath, (target) =>
    withSources(target, { from: path }, notes, (sources) =>
      findStranded({ target, sources, task, notes }).filter(onlyCopyTest(target)),
    ),
  )
  if (notes.length > 0)
    throw new UserError(`${notes.join(' ')} It was kept, as it may hold the only copy of a message.`)
  if (onlyThere.length === 0) return
  throw new UserError(
    `${path} has ${plural(onlyThere.length, 'session')} that the store no longer has in full; see them with stranded --from, and recover them or remove the file yourself.`,
  )
}

export interface Dropped {
  summary: string
  freedBytes: number
}

export async function dropBackups({ store }: { store: string }, task: Task = UNWATCHED): Promise<Dropped> {
  // Opening the store proves that there is one to go on with.
  const path = await withStore(store, (opened) => opened.path)
  const release = await lockChanges(store, task)
  try {
    const backups = listOldFiles(path)
    for (const backup of backups) await requireRedundant(backup, path, task)
    const freedBytes = totalBytes(backups) + unfinishedBytes(path)
    clearUnfinished(path)
    for (const backup of backups) removeSnapshot(backup.path)
    if (freedBytes === 0) return { summary: 'There is no old file to drop.', freedBytes }
    const what = backups.length > 1 ? plural(backups.length, 'old file') : 'the old file'
    return { summary: `Dropped ${what}, which freed ${formatBytes(freedBytes)}.`, freedBytes }
  } finally {
    release()
  }
}
