import { subject } from '../model/naming.ts'
import { findSession, hasSession, missingIds } from '../opencode/sessions/lookup.ts'
import { treeIds } from '../opencode/sessions/tree.ts'
import type { ChangedTree, ChangeKind } from '../state/history.ts'
import { type Change, changedTrees, HAS_CONTENT, selectChanges, setChangeState } from '../state/history.ts'
import { forgetSynced } from '../state/marks.ts'
import { type TrashEntry, versionsInTrash } from '../state/trash.ts'
import { UserError } from '../support/errors.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { runChange } from './change.ts'
import { undoProjects } from './edits/projects.ts'
import { undoEdits } from './edits/undo.ts'
import { markReversal } from './marks.ts'
import { undoPins } from './pins.ts'
import { undoRewrite } from './rewrite.ts'
import { takeOut } from './take-out.ts'
import { strandAgain } from './trash/put-back.ts'
import { bringBack } from './undelete.ts'
import type { Affected, ChangeRequest, ChangeResult, Workspace } from './workspace/workspace.ts'
import { UndoConflict } from './workspace/workspace.ts'

export interface UndoRequest extends ChangeRequest {
  /** Without it, the latest change that has not been undone. */
  changeId?: number
  /** Passes over the change instead, so that the one before it can be undone. */
  skip?: boolean
}

type Reversal<Kind = ChangeKind> = (workspace: Workspace, change: Change<Kind>) => Promise<Affected>

const lastDeleted = ({ db }: Workspace, trees: ChangedTree[]): TrashEntry[] =>
  trees.flatMap(({ id }) => versionsInTrash(db, id).slice(0, 1))

/** The sessions may be back already: undeleted by the user, or by an undo that was killed and has just been finished. */
const undoDelete: Reversal = async (workspace, change) => {
  const trees = changedTrees(workspace.db, change.id)
  const entries = lastDeleted(workspace, trees)
  const back = entries.length > 0 ? await bringBack(workspace, entries, null) : undefined
  return back?.sessions.length ? back : { sessions: trees.flatMap(({ id }) => findSession(workspace.store, id) ?? []) }
}

const undoRecover: Reversal = async (workspace, change) => {
  const reversed = await takeOut(workspace, change)
  await strandAgain(
    workspace,
    reversed.sessions.filter((session) => !reversed.extended.includes(session)),
  )
  return reversed
}

const undoSync: Reversal = async (workspace, change) => {
  const { db, store } = workspace
  const putMarksBack = markReversal(workspace, change)
  const added = changedTrees(db, change.id).flatMap(({ id }) => (hasSession(store, id) ? treeIds(store, id) : []))
  const reversed = await undoRecover(workspace, change)
  forgetSynced(db, change.id, missingIds(store, added))
  const sessions = [...reversed.sessions, ...(await putMarksBack())]
  return { ...reversed, sessions: [...new Map(sessions.map((session) => [session.id, session])).values()] }
}

const undoMove: Reversal<'move'> = async (workspace, change) => {
  const reversed = await undoEdits(workspace, change)
  undoProjects(workspace, change.id)
  return reversed
}

const REVERSALS: { [Kind in ChangeKind]: Reversal<Kind> } = {
  archive: undoEdits,
  restore: undoEdits,
  rename: undoEdits,
  move: undoMove,
  delete: undoDelete,
  undelete: takeOut,
  recover: undoRecover,
  import: undoRecover,
  repair: undoRewrite,
  fork: takeOut,
  sync: undoSync,
  pin: undoPins,
  unpin: undoPins,
  tag: async (workspace, change) => ({ sessions: await markReversal(workspace, change)() }),
}

export function undo(request: UndoRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, async (workspace) => {
    const change = findChange(workspace, request.changeId)
    const { sessions, incomplete }: Affected = request.skip
      ? { sessions: [] }
      : await reverse(workspace, change, request)
    // One that stopped part of the way stays open, so that the next undo does the rest.
    setChangeState(workspace.db, change.id, incomplete ? 'undoing' : 'undone')
    const summary = request.skip
      ? `Passed over the last ${change.kind}.`
      : sessions.length === 0
        ? `Nothing was left to undo of the last ${change.kind}: its sessions are gone.`
        : `Undid the ${change.kind} of ${subject(sessions)}.`
    return { changeId: null, summary, ids: sessions.map(({ id }) => id), ...(incomplete && { incomplete }) }
  })
}

async function reverse<Kind extends ChangeKind>(
  workspace: Workspace,
  change: Change<Kind>,
  { changeId }: UndoRequest,
): Promise<Affected> {
  try {
    return await REVERSALS[change.kind](workspace, change)
  } catch (error) {
    const blocksEarlierOnes = changeId === undefined && error instanceof UndoConflict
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
