import { countMessages } from '../store/message-count.ts'
import { findSession } from '../store/sessions.ts'
import { treeIds } from '../store/tree.ts'
import { UserError } from '../support/errors.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { runChange } from './change.ts'
import { type Change, changedTrees, HAS_CONTENT, selectChanges, setChangeState } from './history.ts'
import { undoProjects } from './move/project-rows.ts'
import { undoPins } from './pins.ts'
import { type ChangeResult, type Named, nameOf, subject } from './result.ts'
import { deleteTrees } from './trash/delete.ts'
import { strandAgain } from './trash/strand-again.ts'
import { bringBack, findEntry } from './trash/undelete.ts'
import { undoEdits } from './undo-edits.ts'
import type { ChangeRequest, Workspace } from './workspace.ts'

export interface UndoRequest extends ChangeRequest {
  /** Without it, the latest change that has not been undone. */
  changeId?: number
  /** Passes over the change instead, so that the one before it can be undone. */
  skip?: boolean
}

type Reversal = (workspace: Workspace, change: Change) => Promise<Named[]>

// Either of these may find its work done: by an undo that was killed and has just been finished, or by hand.

const undoDelete: Reversal = async (workspace, change) => {
  const ids = changedTrees(workspace.db, change.id).map(({ id }) => id)
  const entries = ids.flatMap((id) => findEntry(workspace, id) ?? [])
  if (entries.length === 0) return ids.flatMap((id) => findSession(workspace.store, id) ?? [])
  await bringBack(workspace, entries)
  return entries
}

const undoArrival: Reversal = async (workspace, change) => {
  const { store } = workspace
  const sessions = changedTrees(workspace.db, change.id).flatMap(({ id, messages }) => {
    const session = findSession(store, id)
    if (session && countMessages(store, treeIds(store, id)) > messages) {
      throw new UserError(`Cannot undo the ${change.kind} of ${nameOf(session)}: it has been continued since.`)
    }
    return session ?? []
  })
  if (sessions.length === 0)
    return changedTrees(workspace.db, change.id).flatMap(({ id }) => findEntry(workspace, id) ?? [])
  await deleteTrees(workspace, sessions, 'unrecorded')
  return sessions
}

const undoRecover: Reversal = async (workspace, change) => {
  const sessions = await undoArrival(workspace, change)
  await strandAgain(workspace, sessions)
  return sessions
}

const undoMove: Reversal = async (workspace, change) => {
  const sessions = await undoEdits(workspace, change)
  undoProjects(workspace, change.id)
  return sessions
}

const REVERSALS: Record<string, Reversal> = {
  move: undoMove,
  delete: undoDelete,
  undelete: undoArrival,
  recover: undoRecover,
  pin: undoPins,
  unpin: undoPins,
}

export function undo(request: UndoRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, async (workspace) => {
    const change = findChange(workspace, request.changeId)
    const sessions = request.skip ? [] : await reverse(workspace, change, request)
    setChangeState(workspace.db, change.id, 'undone')
    const summary = request.skip
      ? `Passed over the last ${change.kind}.`
      : `Undid the ${change.kind} of ${subject(sessions)}.`
    return { changeId: null, summary, ids: sessions.map(({ id }) => id) }
  })
}

async function reverse(workspace: Workspace, change: Change, { changeId }: UndoRequest): Promise<Named[]> {
  try {
    return await (REVERSALS[change.kind] ?? undoEdits)(workspace, change)
  } catch (error) {
    const blocksEarlierOnes =
      changeId === undefined && error instanceof UserError && error.message.startsWith('Cannot undo')
    throw blocksEarlierOnes ? new UserError(`${error.message} To reach earlier changes, use undo --skip.`) : error
  }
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
