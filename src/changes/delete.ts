import { andSubagents, nameOf, subject } from '../model/naming.ts'
import type { Session } from '../model/session.ts'
import { storedMessageCount, treeWithV1Remains } from '../opencode/convert/migration.ts'
import { TreeSaver } from '../opencode/rows/save.ts'
import { requireSessions, sessionDetails } from '../opencode/sessions/lookup.ts'
import { outermost } from '../opencode/sessions/tree.ts'
import { type Store, withStore } from '../opencode/store.ts'
import { recordTreeChange, retractTree } from '../state/history.ts'
import { addEntry, dropEntries, RESTORABLE, selectEntries, type TrashEntry } from '../state/trash.ts'
import { describeError, UserError } from '../support/errors.ts'
import { plural } from '../support/format.ts'
import { stateDir } from '../support/paths.ts'
import { requireSpace } from '../support/private-files.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { runChange } from './change.ts'
import { eraseEntries } from './trash/erase.ts'
import { abandonDelete, finishDelete, removeSaved } from './trash/remove.ts'
import { findTraces } from './trash/traces.ts'
import { openGuard } from './workspace/guard.ts'
import type { ChangeRequest, ChangeResult, Outcome, SessionsRequest, Workspace } from './workspace/workspace.ts'

export interface DeleteRequest extends SessionsRequest {
  /** Keeps no copy, takes no snapshot, and cannot be undone. */
  permanent?: boolean
}

export interface DeletePlan {
  sessions: Session[]
  /** Totals over all the sessions and their sub-agents. */
  messages: number
  subagents: number
  /** Links that may stay public. */
  shareUrls: string[]
}

export function describeDelete(store: Store, chosen: readonly Session[]): DeletePlan {
  const sessions = outermost(store, chosen)
  const members = sessions.flatMap(({ id }) => treeWithV1Remains(store, id))
  return {
    sessions,
    messages: storedMessageCount(store, members),
    subagents: members.length - sessions.length,
    shareUrls: members.flatMap((id) => sessionDetails(store, id).shareUrl ?? []),
  }
}

/** What a delete would take, for asking first. It refuses what the delete would refuse. */
export function planDelete(request: SessionsRequest): Promise<DeletePlan> {
  return withStore(request.store, async (store) => {
    const sessions = requireSessions(store, request.ids)
    await (await openGuard(store, request)).require(sessions, 'delete')
    return describeDelete(store, sessions)
  })
}

export function deleteSessions(request: DeleteRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, (workspace) =>
    deleteTrees(workspace, requireSessions(workspace.store, request.ids), request.permanent ? 'permanent' : 'undoable'),
  )
}

/** `unrecorded` is for a delete that is itself an undo. */
export async function deleteTrees(
  workspace: Workspace,
  sessions: readonly Session[],
  mode: 'undoable' | 'unrecorded' | 'permanent',
): Promise<Outcome> {
  const { db, store, guard, notes } = workspace
  const permanent = mode === 'permanent'
  const roots = outermost(store, sessions)
  await guard.require(roots, 'delete')
  workspace.prepare({ snapshot: !permanent })

  const { entries, changeId } = db.transaction(() => {
    const saved = saveToTrash(workspace, roots, permanent)
    const entries = permanent ? recordTraces(workspace, saved) : saved
    return { entries, changeId: mode === 'undoable' ? recordTreeChange(db, 'delete', entries) : null }
  })

  const { removed, failure } = await removeInTurn(workspace, entries, changeId !== null)
  if (failure && removed.length === 0) throw failure
  if (failure) notes.push(`${plural(entries.length - removed.length, 'session')} stayed: ${describeError(failure)}`)
  await finishDelete(workspace, removed)

  const ids = new Set(removed.map(({ id }) => id))
  const subagents = removed.reduce((sum, { members }) => sum + members.length - 1, 0)
  const what = subject(roots.filter(({ id }) => ids.has(id))) + andSubagents(subagents)
  return {
    changeId,
    summary: permanent ? `Permanently deleted ${what}.` : `Moved ${what} to the trash.`,
    ids: [...ids],
    ...(failure ? { incomplete: true } : {}),
  }
}

/** Call it in a transaction, so that all are copied from one view of the store. */
export function saveToTrash(
  { db, store, task }: Workspace,
  roots: readonly Session[],
  permanent: boolean,
): TrashEntry[] {
  const saver = new TreeSaver(store, permanent ? 'keys' : 'whole')
  const trees = roots.map((root) => ({ root, members: treeWithV1Remains(store, root.id) }))
  if (!permanent) {
    // The rows pass through the write-ahead log on their way in.
    const bytes = 2.2 * saver.bytesOf(trees.flatMap(({ members }) => members))
    requireSpace(stateDir(store.path), bytes, 'the copy for the trash')
  }
  return trees.map(({ root, members }, index) =>
    addEntry(db, { ...root, state: 'deleting', permanent }, (entryId) =>
      saver.save(entryId, members, () => task.progress('Saving to the trash', index, trees.length)),
    ),
  )
}

/** Traces can be found only while the rows exist, so they are saved for the next change, in case this one is killed. */
function recordTraces(workspace: Workspace, entries: TrashEntry[]): TrashEntry[] {
  const traced = findTraces(workspace, entries)
  for (const { entryId, traces } of traced)
    workspace.db.run('UPDATE undo.trash SET traces = ? WHERE id = ?', JSON.stringify(traces), entryId)
  return traced
}

/** Stops at the first failure, and leaves that session and those after it in the store. */
async function removeInTurn(
  workspace: Workspace,
  entries: TrashEntry[],
  recorded: boolean,
): Promise<{ removed: TrashEntry[]; failure?: unknown }> {
  for (const [index, entry] of entries.entries()) {
    let begun = false
    try {
      workspace.task.progress('Deleting', index, entries.length)
      await removeSaved(workspace, entry, () => {
        begun = true
      })
    } catch (failure) {
      const untouched = entries.slice(begun ? index + 1 : index)
      if (recorded) for (const { id } of untouched) retractTree(workspace.db, id)
      dropEntries(workspace.db, untouched)
      const removed = entries.slice(0, index)
      if (!begun) return { removed, failure }
      try {
        await abandonDelete(workspace, entry, recorded)
        return { removed, failure }
      } catch {
        const reason = `${describeError(failure)} The next change will finish deleting ${nameOf(entry)}.`
        return { removed, failure: new UserError(reason) }
      }
    }
  }
  return { removed: entries }
}

export interface EmptyTrashRequest extends ChangeRequest {
  /** What the user was shown, so that nothing which was deleted meanwhile is erased unseen. */
  shown?: readonly { id: string; deleted: number }[]
}

export function emptyTrash(request: EmptyTrashRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, async (workspace) => {
    const shown = request.shown && Map.groupBy(request.shown, ({ id }) => id)
    const entries = selectEntries(workspace.db, `WHERE ${RESTORABLE} AND state = 'deleted'`).filter(
      ({ id, deleted }) => !shown || shown.get(id)?.some((seen) => seen.deleted >= deleted),
    )
    if (entries.length === 0) return { changeId: null, summary: 'The trash is already empty.', ids: [] }
    await eraseEntries(workspace, findTraces(workspace, entries))
    return {
      changeId: null,
      summary: `Erased ${plural(entries.length, 'session')} from the trash.`,
      ids: entries.map(({ id }) => id),
    }
  })
}
