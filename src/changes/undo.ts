import { findSession } from '../store/sessions.ts'
import { treeIds } from '../store/tree.ts'
import { UserError } from '../support/errors.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { runChange } from './change.ts'
import { undoEdits } from './edits.ts'
import { type Change, changedTrees, HAS_CONTENT, selectChanges, setChangeState } from './history.ts'
import { type ChangeResult, type Named, nameOf, subject } from './result.ts'
import { deleteTrees } from './trash/delete.ts'
import { treeMessages } from './trash/save.ts'
import { bringBack, findEntry } from './trash/undelete.ts'
import type { ChangeRequest, Workspace } from './workspace.ts'

export interface UndoRequest extends ChangeRequest {
  /** Without it, the latest change that has not been undone. */
  changeId?: number
  /** Passes over the change instead, so that the one before it can be undone. */
  skip?: boolean
}

type Reversal = (workspace: Workspace, change: Change) => Promise<Named[]>

const undoDelete: Reversal = async (workspace, change) => {
  const entries = changedTrees(workspace.db, change.id).flatMap(({ id }) => findEntry(workspace, id) ?? [])
  if (entries.length === 0) throw new UserError('Cannot undo the delete: what it took is no longer in the trash.')
  await bringBack(workspace, entries)
  return entries
}

const undoArrival: Reversal = async (workspace, change) => {
  const { store } = workspace
  const sessions = changedTrees(workspace.db, change.id).flatMap(({ id, messages }) => {
    const session = findSession(store, id)
    if (session && treeMessages(store, treeIds(store, id)) > messages) {
      throw new UserError(`Cannot undo the ${change.kind} of ${nameOf(session)}: it has been continued since.`)
    }
    return session ?? []
  })
  if (sessions.length === 0)
    throw new UserError(`Cannot undo the ${change.kind}: what it brought has been deleted since.`)
  await deleteTrees(workspace, sessions, 'unrecorded')
  return sessions
}

const REVERSALS: Record<string, Reversal> = { delete: undoDelete, undelete: undoArrival, recover: undoArrival }

export function undo(request: UndoRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, async (workspace) => {
    const change = findChange(workspace, request.changeId)
    const sessions = request.skip ? [] : await (REVERSALS[change.kind] ?? undoEdits)(workspace, change)
    setChangeState(workspace.db, change.id, 'undone')
    const summary = request.skip
      ? `Passed over the last ${change.kind}.`
      : `Undid the ${change.kind} of ${subject(sessions)}.`
    return { changeId: null, summary, ids: sessions.map(({ id }) => id) }
  })
}

function findChange({ db }: Workspace, id: number | undefined): Change {
  const open = `state IN ('done', 'undoing') AND ${HAS_CONTENT}`
  const [change] =
    id === undefined
      ? selectChanges(db, `WHERE ${open} ORDER BY id DESC LIMIT 1`)
      : selectChanges(db, `WHERE id = ? AND ${open}`, id)
  if (change) return change
  throw new UserError(
    id === undefined
      ? 'There is nothing to undo.'
      : 'That change has already been undone, or its sessions were erased.',
  )
}
