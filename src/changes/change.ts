import { connectHost } from '../opencode/api/host.ts'
import { proveWritable } from '../opencode/rows/edit.ts'
import { openStore, resolveStore, type Store, undoConnection } from '../opencode/store.ts'
import { PacedWriter } from '../sqlite/paced-writer.ts'
import { selectChanges } from '../state/history.ts'
import { lockChanges } from '../state/lock.ts'
import { isSnapshot, takeAutomaticSnapshot } from '../state/snapshots.ts'
import { undoFileIsSound } from '../state/undo-file.ts'
import { attachMigrated, damagedUndoFile } from '../state/undo-format.ts'
import { describeError, isSqliteFault, UserError } from '../support/errors.ts'
import { undoPath } from '../support/paths.ts'
import { hostProcesses } from '../support/processes.ts'
import type { Task } from '../support/task.ts'
import { settleEdits } from './edits/edits.ts'
import { Guard } from './workspace/guard.ts'
import type { ChangeRequest, Workspace } from './workspace/workspace.ts'
import { type ChangeResult, type Outcome, RELOAD_NOTE } from './workspace/workspace.ts'

const RELOAD_NOTES = {
  none: [],
  needed: [RELOAD_NOTE],
  possible: ['If OpenCode is open, its session list needs a reload.'],
}

export function refuseSnapshot(path: string): void {
  if (!isSnapshot(path)) return
  throw new UserError(
    `${path} is a snapshot, which is never changed; take sessions from it with recover --from, or work on a copy.`,
  )
}

/** Runs one change: alone, after finishing whatever an earlier one left half done. */
export async function runChange<Made extends Outcome>(
  request: ChangeRequest,
  task: Task,
  change: (workspace: Workspace) => Promise<Made>,
): Promise<Made & ChangeResult> {
  const path = resolveStore(request.store)
  refuseSnapshot(path)
  const release = await lockChanges(request.store, task)
  let store: Store | undefined
  try {
    store = openStore(path, { access: 'write' })
    attachMigrated(undoConnection(store), undoPath(path))
    return await changeAttached(await openWorkspace(store, request, task), request, change)
  } finally {
    store?.close()
    release()
  }
}

async function changeAttached<Made extends Outcome>(
  workspace: Workspace,
  { announces }: ChangeRequest,
  change: (workspace: Workspace) => Promise<Made>,
): Promise<Made & ChangeResult> {
  try {
    await finishInterrupted(workspace)
    const outcome = await change(workspace)
    const reload = reloadNeed(workspace, outcome)
    if (announces && reload === 'needed') return { ...outcome, notes: workspace.notes, needsReload: true }
    return { ...outcome, notes: [...workspace.notes, ...RELOAD_NOTES[reload]] }
  } catch (error) {
    // Both files share the connection, so SQLite does not say which one is damaged.
    const ours = isSqliteFault(error, 'corrupt') && !undoFileIsSound(workspace.db)
    if (error instanceof UserError) error.message = [...workspace.notes, error.message].join('\n')
    throw ours ? damagedUndoFile(undoPath(workspace.store.path)) : error
  }
}

async function openWorkspace(store: Store, request: ChangeRequest, task: Task): Promise<Workspace> {
  const db = undoConnection(store)
  // A trash copy is dropped once its rows are back, so they must be on the disk by then.
  db.exec('PRAGMA main.synchronous = FULL')
  const host = await connectHost(store)
  return {
    store,
    db,
    host,
    guard: new Guard(store, host, request),
    writer: new PacedWriter(db),
    task,
    notes: [],
    unannounced: false,
    prepare({ snapshot } = { snapshot: true }) {
      proveWritable(store)
      if (snapshot) takeAutomaticSnapshot(store.path, task)
    },
  }
}

async function finishInterrupted(workspace: Workspace): Promise<void> {
  const { db } = workspace
  for (const { id } of selectChanges(db, `WHERE state = 'pending'`)) settleEdits(workspace, id)
  // A job that still cannot finish, say on a full disk, must not block the change that would make room.
  const noteFailure = (error: unknown): void => {
    workspace.notes.push(
      `An interrupted change could not be finished yet, and nothing of it is lost: ${describeError(error)}`,
    )
  }
  if (db.get(`SELECT 1 FROM undo.redaction WHERE state != 'done'`))
    await (await import('./redaction.ts')).finishRedactions(workspace).catch(noteFailure)
  if (db.get(`SELECT 1 FROM undo.trash WHERE state IN ('deleting', 'restoring', 'erasing')`))
    await (await import('./trash/resume.ts')).finishTrashWork(workspace).catch(noteFailure)
}

function reloadNeed({ store, host, unannounced }: Workspace, { ids }: Outcome): keyof typeof RELOAD_NOTES {
  if (!unannounced && !(host && ids.length > 0)) return 'none'
  const open = hostProcesses(store.path)
  if (!open) return 'possible'
  const uninformed = unannounced ? host !== undefined || open.length > 0 : open.some((pid) => pid !== host?.pid)
  return uninformed ? 'needed' : 'none'
}
