// Putting a sound store in the place of a damaged one. The damaged file is kept, as a reclaim keeps its old one.

import { dirname } from 'node:path'
import type { Loss } from '../../opencode/faults/gaps.ts'
import { lossLines } from '../../opencode/faults/losses.ts'
import { salvageInto } from '../../opencode/faults/salvage.ts'
import { refuseHardLink } from '../../opencode/hard-links.ts'
import { fileVersion, withStore } from '../../opencode/store.ts'
import { Database } from '../../sqlite/database.ts'
import { withPages } from '../../sqlite/salvage/pages.ts'
import { isDamage } from '../../sqlite/soundness.ts'
import { lockChanges } from '../../state/lock.ts'
import { DAMAGED_FILE, type Snapshot } from '../../state/snapshots.ts'
import { fs } from '../../support/builtins.ts'
import { cacheDir, withTilde } from '../../support/paths.ts'
import { databaseSize, flushToDisk, requireSpace } from '../../support/private-files.ts'
import type { Task } from '../../support/task.ts'
import { printable } from '../../support/text.ts'
import { refuseIfOpen } from '../reclaim/exclusive.ts'
import { clearUnfinished, keepAsBackup, newFilePath, oldFilePath } from '../reclaim/old-files.ts'
import { dressLike, swapIn, usedMeanwhile } from '../reclaim/swap.ts'
import { withCopies } from './copies.ts'
import type { RepairRequest } from './plan.ts'

export interface Salvaged {
  /** The damaged file. */
  oldFile: Snapshot
  /** Each row that could not be read whole, and what became of it. */
  losses: Loss[]
  /** The same in words, a printable line each. */
  lines: string[]
}

/** `path` is the store's real path. Nothing else may have it open, in this process either. */
export async function salvage(path: string, request: RepairRequest, task: Task): Promise<Salvaged> {
  refuseHardLink(path, 'write')
  const release = await lockChanges(request.store, task)
  try {
    refuseIfOpen(path)
    clearUnfinished(path)
    requireSpace(dirname(path), databaseSize(path), 'the salvaged store')
    const untouched = fileVersion(path)
    const notes: string[] = []
    const losses = await withCopies(request, notes, (copies) => salvageInto(path, newFilePath(path), copies, task))
    const lost = await withStore(newFilePath(path), (store) => lossLines(store, losses))
    // What is cached of the damaged rows would pass for current.
    fs.rmSync(cacheDir(path), { recursive: true, force: true })
    const oldFile = await swap(path, untouched, task)
    const lines = [
      ...lost,
      ...notes,
      `The damaged file is kept as ${printable(withTilde(oldFile.path))}; remove it yourself once you miss nothing.`,
    ]
    return { oldFile, losses: losses.rows, lines }
  } finally {
    clearUnfinished(path)
    release()
  }
}

async function swap(path: string, untouched: string, task: Task): Promise<Snapshot> {
  const db = new Database(path, 'write')
  try {
    // With this, SQLite overlooks a damaged schema and a file that ends too soon.
    db.exec('PRAGMA writable_schema = ON')
    const version = db.dataVersion()
    if (fileVersion(path) !== untouched) throw usedMeanwhile()
    return await swapIn(db, newFilePath(path), version, task, DAMAGED_FILE)
  } catch (error) {
    if (!isDamage(error)) throw error
  } finally {
    db.close()
  }
  // SQLite cannot so much as lock this file, so neither can OpenCode be writing to it.
  refuseIfOpen(path)
  dressLike(path, newFilePath(path), true)
  withPages(path, (file) => file.foldLogIn())
  const oldFile = oldFilePath(path)
  fs.linkSync(path, oldFile)
  flushToDisk(dirname(path))
  fs.renameSync(newFilePath(path), path)
  flushToDisk(dirname(path))
  return keepAsBackup(path, oldFile, DAMAGED_FILE)
}
