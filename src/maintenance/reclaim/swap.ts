import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Database } from '../../sqlite/database.ts'
import type { Snapshot } from '../../state/snapshots.ts'
import { fs } from '../../support/builtins.ts'
import { UserError } from '../../support/errors.ts'
import { flushToDisk } from '../../support/private-files.ts'
import type { Task } from '../../support/task.ts'
import { lockAlone, otherHolders } from './exclusive.ts'
import { keepAsBackup, oldFilePath } from './old-files.ts'

/** Longer than OpenCode, or we, wait for a lock. */
const OUTWAIT_MS = 6000

export function usedMeanwhile(): UserError {
  return new UserError(
    'The store was written to while it was being copied, so it was left as it is; quit OpenCode and try again.',
  )
}

/**
 * Puts the new file in the store's place, provided that the store is still at `version`.
 * The store's name leads to one whole file at every moment.
 */
export async function swapIn(
  db: Database,
  newFile: string,
  version: unknown,
  task: Task,
  kind = 'reclaim',
): Promise<Snapshot> {
  const { path } = db
  const inWalMode = db.value('PRAGMA main.journal_mode') === 'wal'
  dressLike(path, newFile, inWalMode)

  task.progress('Swapping the files', 0, 0)
  lockAlone(db)
  if (db.dataVersion() !== version) throw usedMeanwhile()
  const oldFile = oldFilePath(path)
  fs.linkSync(path, oldFile)
  try {
    // A write-ahead log goes by the store's name, so the old file must be done with its own before the new one has that name.
    if (db.value('PRAGMA main.journal_mode = DELETE') !== 'delete') throw usedMeanwhile()
    // Spent by now, but SQLite keeps it for as long as the lock.
    fs.rmSync(`${path}-journal`, { force: true })
    flushToDisk(dirname(path))
    fs.renameSync(newFile, path)
  } catch (error) {
    if (inWalMode) db.exec('PRAGMA main.journal_mode = WAL')
    throw error
  }
  flushToDisk(dirname(path))
  await outwaitLatecomers(path, oldFile)
  return keepAsBackup(path, oldFile, kind)
}

export function dressLike(storePath: string, newFile: string, inWalMode: boolean): void {
  if (inWalMode) {
    const db = new Database(newFile, 'write')
    try {
      db.exec('PRAGMA journal_mode = WAL')
    } finally {
      db.close()
    }
  }
  flushToDisk(newFile)
  const { mode, uid, gid } = fs.statSync(storePath)
  const made = fs.statSync(newFile)
  if (made.uid !== uid || made.gid !== gid) fs.chownSync(newFile, uid, gid)
  fs.chmodSync(newFile, mode)
}

/** A program that opened the old file just before the swap must give up on our lock, not get it and use that file. */
async function outwaitLatecomers(storePath: string, oldFile: string): Promise<void> {
  const deadline = Date.now() + OUTWAIT_MS
  while (Date.now() < deadline && otherHolders(storePath, oldFile)?.length !== 0) await sleep(50)
}
