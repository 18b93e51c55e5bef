import { setTimeout as sleep } from 'node:timers/promises'
import { subject } from '../../model/naming.ts'
import { dropEntries, selectEntries, type TrashEntry, type TrashState } from '../../state/trash.ts'
import { UserError } from '../../support/errors.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { finishUndelete } from './put-back.ts'
import { abandonDelete, finishDelete, removeSaved } from './remove.ts'

const HOST_GRACE_MS = 1000

/** The host may still be carrying out the killed process's request, and must not be mistaken for a user. */
async function removeOnceHostIsDone(workspace: Workspace, entry: TrashEntry): Promise<void> {
  try {
    await removeSaved(workspace, entry)
  } catch (error) {
    if (!workspace.host || !(error instanceof UserError)) throw error
    await sleep(HOST_GRACE_MS)
    await removeSaved(workspace, entry)
  }
}

/** Finishes the deletes, undeletes and erasures of a process that was killed. */
export async function finishTrashWork(workspace: Workspace): Promise<void> {
  const { db, notes } = workspace
  const inState = (state: TrashState): TrashEntry[] => selectEntries(db, 'WHERE state = ? ORDER BY id', state)
  dropEntries(db, inState('erasing'))

  const removed: TrashEntry[] = []
  for (const entry of inState('deleting')) {
    try {
      await removeOnceHostIsDone(workspace, entry)
      removed.push(entry)
    } catch (error) {
      if (!(error instanceof UserError)) throw error
      await abandonDelete(workspace, entry, !entry.permanent)
      notes.push(`An interrupted delete of ${subject([entry])} was called off, as the session has been used since.`)
    }
  }
  await finishDelete(workspace, removed)
  if (removed.length > 0) notes.push(`Finished an interrupted delete of ${subject(removed)}.`)

  const restoring = inState('restoring')
  await finishUndelete(workspace, restoring)
  if (restoring.length > 0) notes.push(`Finished an interrupted undelete or recovery of ${subject(restoring)}.`)
}
