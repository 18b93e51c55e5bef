import { dirname } from 'node:path'
import { runChange } from '../../changes/change.ts'
import { unscrubbedFlagFile } from '../../changes/trash/scrub.ts'
import type { Workspace } from '../../changes/workspace/workspace.ts'
import { messageCountsIn } from '../../opencode/rows/removals.ts'
import { fileVersion, resolveStore, type Store, withStore } from '../../opencode/store.ts'
import { buildCompact } from '../../sqlite/compact/build.ts'
import { Pair, type Removal } from '../../sqlite/compact/pair.ts'
import { verifyCompact } from '../../sqlite/compact/verify.ts'
import type { Snapshot } from '../../state/snapshots.ts'
import { unsettledIds } from '../../state/trash.ts'
import { fs } from '../../support/builtins.ts'
import { UserError } from '../../support/errors.ts'
import { formatBytes } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import { databaseSize, requireSpace, totalBytes } from '../../support/private-files.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { printable } from '../../support/text.ts'
import { clearDeadFiles, type DeadFile, deadFileLines, findDeadFiles } from './dead-files.ts'
import { lockAlone, refuseIfOpen, unlock } from './exclusive.ts'
import { clearUnfinished, newFilePath } from './old-files.ts'
import { drawUp, type ReclaimRequest } from './plan.ts'
import { swapIn, usedMeanwhile } from './swap.ts'

export interface Reclaimed {
  summary: string
  notes: string[]
  beforeBytes: number
  afterBytes: number
  /** The old file. Its space is not free until `dropBackups`. Null where there was nothing to reclaim. */
  backup: Snapshot | null
  /** The dead files beside the store that went. */
  cleared: DeadFile[]
}

/** Clears the dead files, then builds a compact copy of the store, verifies it and swaps it in. Nothing else may have the store open. */
export async function reclaim(request: ReclaimRequest, task: Task = UNWATCHED): Promise<Reclaimed> {
  const path = resolveStore(request.store)
  refuseIfOpen(path)

  const beforeBytes = databaseSize(path)
  const { notes, backup, cleared } = await runChange(request, task, async (workspace) => {
    // First, since the new file may need the room.
    const cleared = await clearBeside(workspace, request)
    try {
      clearUnfinished(path)
      return { changeId: null, summary: '', ids: [], cleared, backup: await rebuild(workspace, request) }
    } catch (error) {
      if (cleared.length > 0) workspace.notes.push(clearedSentence(cleared))
      throw error
    } finally {
      clearUnfinished(path)
    }
  })

  const afterBytes = databaseSize(path)
  const sentences = [cleared.length > 0 && clearedSentence(cleared), summarize(beforeBytes, afterBytes, backup)]
  const summary = sentences.filter(Boolean).join(' ') || 'There is nothing to reclaim.'
  return { summary, notes, beforeBytes, afterBytes, backup, cleared }
}

async function clearBeside({ store, task, notes }: Workspace, request: ReclaimRequest): Promise<DeadFile[]> {
  const dead = await withStore(store.path, (opened) => findDeadFiles(opened, task, request.files))
  if (dead.doubt) notes.push(...deadFileLines(dead))
  return clearDeadFiles(dead.files, notes)
}

const clearedSentence = (files: DeadFile[]): string =>
  `Cleared ${formatBytes(totalBytes(files))} of dead files beside the store.`

function summarize(before: number, after: number, backup: Snapshot | null): string {
  const shrunk = `The store went from ${formatBytes(before)} to ${formatBytes(after)}`
  if (!backup) return after < before ? `${shrunk}, as its write-ahead log was folded in.` : ''
  return `${shrunk}. No space is freed until you drop the old file, ${printable(withTilde(backup.path))}.`
}

async function rebuild(workspace: Workspace, request: ReclaimRequest): Promise<Snapshot | null> {
  const { store, db, task, notes } = workspace
  const replace = startRebuild(workspace)
  const { plan, removals } = drawUp(store, request, unsettledIds(db), task)
  if (!plan.rebuilds) {
    notes.push(...plan.lines.slice(1))
    return null
  }
  if (plan.blocker) throw new UserError(plan.blocker)
  return replace(removals)
}

/** Keeps every row, and so drops only what lingers in unused space. Gives the old file. */
export async function rebuildUnchanged(workspace: Workspace): Promise<Snapshot> {
  const { path } = workspace.store
  try {
    clearUnfinished(path)
    requireSpace(dirname(path), databaseSize(path), 'a new file for the store')
    return await startRebuild(workspace)([])
  } finally {
    clearUnfinished(path)
  }
}

/** Gives what replaces the store by a copy without some rows, provided that it has not been written to since this call. */
function startRebuild({ store, db, task, prepare }: Workspace): (removals: Removal[]) => Promise<Snapshot> {
  prepare({ snapshot: false })
  lockAlone(db)
  db.exec('PRAGMA main.wal_checkpoint(TRUNCATE)')
  // OpenCode fails to start on a locked store. Unlocked, one that starts meanwhile works, and we are the ones to give up.
  unlock(db)
  const [version, untouched] = [db.dataVersion(), fileVersion(store.path)]
  const watchful: Task = {
    ...task,
    progress(label, done, total) {
      task.progress(label, done, total)
      if (fileVersion(store.path) !== untouched) throw usedMeanwhile()
    },
  }
  return async (removals) => {
    withPair(store, removals, (pair) => buildCompact(pair, watchful))
    withPair(store, removals, (pair) => verifyCompact(pair, (file) => messageCountsIn(store, file), watchful))
    const oldFile = await swapIn(db, newFilePath(store.path), version, task)
    fs.rmSync(unscrubbedFlagFile(store.path), { force: true })
    return oldFile
  }
}

function withPair({ path }: Store, removals: Removal[], work: (pair: Pair) => void): void {
  const pair = new Pair(newFilePath(path), path, removals)
  try {
    work(pair)
  } finally {
    pair.db.close()
  }
}
