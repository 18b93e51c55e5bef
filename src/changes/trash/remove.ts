import { nameOf } from '../../model/naming.ts'
import { hasBegunToGo, isAllSaved, removalSteps, thinningSteps } from '../../opencode/rows/remove.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import { recordSeen, retractTree } from '../../state/history.ts'
import type { TrashEntry } from '../../state/trash.ts'
import { dropEntries, setEntryState } from '../../state/trash.ts'
import { UserError } from '../../support/errors.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { eraseEntries } from './erase.ts'
import { putBack } from './put-back.ts'

/** Up to this size a session is checked and deleted in one transaction, ours or the host's. */
const SMALL_ROWS = 3000
const SMALL_BYTES = 8 * 1024 * 1024

/** The tree is checked before each step of thinning it out, which for a larger one would take longer than the steps. */
const HOST_TREE_LIMIT = 200

/** A permanent delete has no copy to put back, so once it has taken a session it can only go on. */
function isPastReturn({ store }: Workspace, entry: TrashEntry): boolean {
  return entry.permanent && hasBegunToGo(store, entry)
}

/**
 * Deletes from the store the rows that an entry has saved, and the events of their deletion. It is safe to run again.
 * It throws a `UserError` if the session turns out to be in use. `onWrite` is called before rows can start to go.
 */
export async function removeSaved(
  workspace: Workspace,
  entry: TrashEntry,
  onWrite: () => void = () => {},
): Promise<void> {
  const { db, store, guard, host, writer } = workspace
  // The rows are overwritten now, since nothing could find them in the file when the trash is emptied.
  db.exec('PRAGMA main.secure_delete = ON')
  const small = entry.bytes <= SMALL_BYTES && entry.tables.reduce((sum, { rows }) => sum + rows, 0) <= SMALL_ROWS

  const verify = (whole: boolean): void => {
    guard.check([entry], 'delete')
    // On one view of the store, or a delete by the host between two reads would look like new work.
    if (store.transaction(() => isAllSaved(store, entry, whole ? 'whole' : 'quick'))) return
    throw new UserError(`${nameOf(entry)} changed while it was being deleted, so it was kept; try again.`)
  }
  const verifyBeforeWriting = (whole: boolean): void => {
    verify(whole)
    onWrite()
  }

  const committed = isPastReturn(workspace, entry)
  await guard.refresh([entry.id])
  if (!small && !committed) verify(true)

  // A large session is thinned out before the host gets it, as the host deletes in one transaction on its only thread.
  // That needs a copy to fall back on.
  const suitsHost = small || (!entry.permanent && entry.members.length <= HOST_TREE_LIMIT)
  let removedByHost = false
  if (host && suitsHost && !committed && findSession(store, entry.id)) {
    // The host's delete overwrites nothing, so what is to be erased is taken out first.
    if (!small || entry.permanent) await writer.run(thinningSteps(store, entry), () => verifyBeforeWriting(false))
    verifyBeforeWriting(true)
    removedByHost = await host.remove(entry.id, entry.members.length)
  }

  await writer.run(removalSteps(store, entry), (stepsDone) => {
    if (stepsDone === 0 && !removedByHost && !committed) verifyBeforeWriting(small)
  })
  workspace.unannounced ||= !removedByHost
}

/** Gives a session back whatever a delete has taken so far. */
export async function abandonDelete(workspace: Workspace, entry: TrashEntry, recorded: boolean): Promise<void> {
  if (isPastReturn(workspace, entry)) throw new Error(`The permanent delete of ${entry.id} cannot be called off.`)
  if (!entry.permanent) await putBack(workspace, entry, { disarm: false })
  if (recorded) retractTree(workspace.db, entry.id)
  dropEntries(workspace.db, [entry])
}

export async function finishDelete(workspace: Workspace, entries: readonly TrashEntry[]): Promise<void> {
  const { trashed = [], erased = [] } = Object.groupBy(entries, ({ permanent }) => (permanent ? 'erased' : 'trashed'))
  workspace.db.transaction(() => {
    recordSeen(
      workspace.db,
      entries.flatMap(({ members }) => members),
    )
    setEntryState(workspace.db, trashed, 'deleted')
  })
  if (erased.length > 0) await eraseEntries(workspace, erased)
}
