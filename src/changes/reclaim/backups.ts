// The old file that a reclaim leaves as the way back, and the files of one that was killed.
import { basename, dirname, join } from 'node:path'
import { sessionIds } from '../../store/compare.ts'
import { hasSession } from '../../store/sessions.ts'
import { withStore } from '../../store/store.ts'
import { fs } from '../../support/builtins.ts'
import { errorCode, isSqliteFault, UserError } from '../../support/errors.ts'
import { fileTimestamp, formatBytes, plural } from '../../support/format.ts'
import { fileSize, PRIVATE_FILE, removeDatabase, totalBytes } from '../../support/private-files.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { heldIds } from '../held.ts'
import { lockChanges } from '../lock.ts'
import { listSnapshots, newSnapshotPath, OLD_SUFFIX, type Snapshot } from '../snapshots.ts'
import { readUndoFile } from '../undo-file.ts'

/** Beside the store, so that one rename puts it in place. */
export const newFilePath = (storePath: string): string => `${storePath}.reclaim-new`

export const oldFilePath = (storePath: string): string => `${storePath}.${fileTimestamp()}${OLD_SUFFIX}`

export function unfinishedBytes(storePath: string): number {
  return fileSize(newFilePath(storePath))
}

function oldFilesBeside(storePath: string): string[] {
  return fs
    .readdirSync(dirname(storePath))
    .filter((name) => name.endsWith(OLD_SUFFIX) && name.replace(/\.[\dT-]+Z\.[^.]+$/, '') === basename(storePath))
    .map((name) => join(dirname(storePath), name))
}

/** Until the swap, the old file's second name is the store itself. */
const isStore = (path: string, storePath: string): boolean => fs.statSync(path).ino === fs.statSync(storePath).ino

export function listBackups(storePath: string): Snapshot[] {
  const beside = oldFilesBeside(storePath).filter((path) => !isStore(path, storePath))
  return [
    ...beside.map((path) => ({ path, kind: 'reclaim', bytes: fileSize(path) })),
    ...listSnapshots(storePath).filter(({ kind }) => kind === 'reclaim'),
  ]
}

/** Call it holding the change lock. */
export function clearUnfinished(storePath: string): void {
  removeDatabase(newFilePath(storePath))
  for (const path of oldFilesBeside(storePath)) if (isStore(path, storePath)) fs.rmSync(path)
}

/** Files the old file with the snapshots, unless they are on another disk. */
export function keepAsBackup(storePath: string, oldFile: string): Snapshot {
  fs.chmodSync(oldFile, PRIVATE_FILE)
  const backup = { path: newSnapshotPath(storePath, 'reclaim'), kind: 'reclaim', bytes: fileSize(oldFile) }
  try {
    fs.renameSync(oldFile, backup.path)
    return backup
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error
    return { ...backup, path: oldFile }
  }
}

/** Refuses an old file that has sessions which the store has lost since, unless we deleted them. */
async function requireRedundant({ path }: Snapshot, storePath: string): Promise<void> {
  const kept = await withStore(path, sessionIds).catch((error) => {
    // One that is no longer a store is no way back.
    if (error instanceof UserError || isSqliteFault(error, 'corrupt', 'notADatabase')) return []
    throw error
  })
  const onlyThere = await withStore(storePath, (store) => {
    const deleted = readUndoFile(store, heldIds)
    return kept.filter((id) => !hasSession(store, id) && !deleted?.has(id))
  })
  if (onlyThere.length === 0) return
  throw new UserError(
    `${path} has ${plural(onlyThere.length, 'session')} that the store no longer has; see them with stranded --from, and recover them or remove the file yourself.`,
  )
}

export interface Dropped {
  summary: string
  freedBytes: number
}

export async function dropBackups({ store }: { store: string }, task: Task = UNWATCHED): Promise<Dropped> {
  // Opening the store proves that there is one to go on with.
  const path = await withStore(store, (opened) => opened.path)
  const release = await lockChanges(path, task)
  try {
    const backups = listBackups(path)
    for (const backup of backups) await requireRedundant(backup, path)
    const freedBytes = totalBytes(backups) + unfinishedBytes(path)
    clearUnfinished(path)
    for (const backup of backups) removeDatabase(backup.path)
    if (freedBytes === 0) return { summary: 'There is no old file to drop.', freedBytes }
    const what = backups.length > 1 ? plural(backups.length, 'old file') : 'the old file'
    return { summary: `Dropped ${what}, which freed ${formatBytes(freedBytes)}.`, freedBytes }
  } finally {
    release()
  }
}
