import type { Named } from '../../model/naming.ts'
import { quoted } from '../../model/naming.ts'
import { restoreRemarks, restoreSteps, tablesNotRestored, v1RowsOf } from '../../opencode/rows/restore.ts'
import type { SavedTree } from '../../opencode/rows/save.ts'
import { extendingChange, markAsExtension } from '../../state/extensions.ts'
import { forgetSeen } from '../../state/history.ts'
import { dropEntries, setEntryState, type TrashEntry, versionsInTrash } from '../../state/trash.ts'
import { UserError } from '../../support/errors.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { extendFrom } from './extend.ts'

export async function putBack(workspace: Workspace, entry: SavedTree, options: { disarm: boolean }): Promise<void> {
  await workspace.writer.run(restoreSteps(workspace.store, entry, options))
  workspace.unannounced = true
}

/**
 * Puts back entries that are marked as `restoring`, and drops those that the store then has whole.
 * Gives those that were to extend a session and could not, which stay in the trash.
 */
export async function finishUndelete(workspace: Workspace, entries: readonly TrashEntry[]): Promise<TrashEntry[]> {
  const { db, store, notes } = workspace
  const whole: TrashEntry[] = []
  const left: TrashEntry[] = []
  for (const entry of entries) {
    const changeId = extendingChange(db, entry.entryId)
    if (changeId !== null) {
      const outcome = (await tryExtending(workspace, entry, changeId)) ? whole : left
      outcome.push(entry)
      continue
    }
    await putBack(workspace, entry, { disarm: true })
    const remarks = restoreRemarks(store, entry)
    if (remarks.length > 0) notes.push(`${quoted(entry.label)} is back, and ${remarks.join('; ')}.`)
    const missing = tablesNotRestored(store, entry)
    if (missing.length === 0) whole.push(entry)
    else {
      setEntryState(db, [entry], 'deleted')
      notes.push(
        `Rows of ${quoted(entry.label)} no longer fit in ${missing.join(', ')}, so its copy stays in the trash too.`,
      )
    }
  }
  if (entries.length > 0)
    forgetSeen(
      db,
      entries.flatMap(({ members }) => members),
    )
  dropEntries(db, whole)
  return left
}

async function tryExtending(workspace: Workspace, entry: TrashEntry, changeId: number): Promise<boolean> {
  const { db, notes } = workspace
  try {
    await extendFrom(workspace, entry, changeId)
    return true
  } catch (error) {
    if (!(error instanceof UserError)) throw error
    db.transaction(() => {
      markAsExtension(db, entry.entryId, null)
      setEntryState(db, [entry], 'deleted')
    })
    notes.push(`${error.message} Its longer version is in the trash, and undelete ${entry.id} brings it in.`)
    return false
  }
}

/** Ends the undo of a recovery. The delete that began it also took the v1 rows, which were there before. */
export async function strandAgain(workspace: Workspace, sessions: readonly Named[]): Promise<void> {
  for (const entry of sessions.flatMap(({ id }) => versionsInTrash(workspace.db, id).slice(0, 1))) {
    const v1Rows = v1RowsOf(workspace.store, entry)
    if (v1Rows) await putBack(workspace, v1Rows, { disarm: false })
    forgetSeen(workspace.db, entry.members)
  }
}
