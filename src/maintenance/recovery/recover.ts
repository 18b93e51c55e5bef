import { runChange } from '../../changes/change.ts'
import { bringIn } from '../../changes/incoming/bring-in.ts'
import type { IncomingSearch } from '../../changes/incoming/find.ts'
import { type IncomingPlan, type PlannedSession, planned, refusals } from '../../changes/incoming/plan.ts'
import { openGuard } from '../../changes/workspace/guard.ts'
import type { ChangeRequest, ChangeResult, Outcome, Workspace } from '../../changes/workspace/workspace.ts'
import { andSubagents, subject } from '../../model/naming.ts'
import { treeIds } from '../../opencode/sessions/tree.ts'
import { withStore } from '../../opencode/store.ts'
import { recordChange, recordSeen } from '../../state/history.ts'
import { readUndoFile } from '../../state/undo-file.ts'
import { describeError } from '../../support/errors.ts'
import { plural } from '../../support/format.ts'
import { absolutePath } from '../../support/paths.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { recoverOutputs } from '../backup/sources.ts'
import { type Choice, choose, NOTHING_REMOVED, type Removed, readRemoved } from './choose.ts'
import { withSources } from './sources.ts'
import type { StrandedRequest, StrandedSession } from './stranded.ts'

export interface RecoverRequest extends StrandedRequest, ChangeRequest {
  ids?: readonly string[]
  /** Every stranded session, except those that the user deleted and those found only in snapshots. */
  all?: boolean
}

const NOTHING_RECOVERED = 'Nothing was recovered.'

const wantedIds = ({ all, ids = [] }: RecoverRequest): readonly string[] | undefined => (all ? undefined : ids)

export interface RecoveryPlan extends IncomingPlan {
  sessions: (StrandedSession & PlannedSession)[]
}

/** Runs `work` on what the request would bring in. Its result is incomplete if some of that could not be read. */
async function withChosen<Result extends object>(
  request: RecoverRequest,
  { target, task, notes }: Pick<IncomingSearch, 'target' | 'task' | 'notes'>,
  removed: Removed,
  work: (chosen: Choice[]) => Promise<Result>,
): Promise<Result & { incomplete?: true }> {
  const ids = wantedIds(request)
  let isIncomplete = false
  const onUnreadable = (id?: string): void => {
    isIncomplete ||= !ids || id !== undefined
  }
  const result = await withSources(target, { ...request, ids, task, onUnreadable }, notes, (sources) =>
    work(choose({ target, sources, ids, task, notes, onUnreadable }, removed)),
  )
  return isIncomplete ? { ...result, incomplete: true } : result
}

/** What `recover` would bring in. It refuses what that would refuse. */
export function planRecovery(request: RecoverRequest, task: Task = UNWATCHED): Promise<RecoveryPlan> {
  return withStore(request.store, (target) => {
    const notes: string[] = []
    const removed = readUndoFile(target, readRemoved) ?? NOTHING_REMOVED
    return withChosen(request, { target, task, notes }, removed, async (chosen) => {
      const refused = await refusals(target, await openGuard(target, request), chosen)
      const sessions = chosen.map((choice) => ({ ...choice.session, ...planned(target, choice, refused.get(choice)) }))
      return { sessions, notes }
    })
  })
}

/** Brings stranded sessions into the store, with their sub-agents and images, and overwrites nothing. */
export function recover(request: RecoverRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, async (workspace) => {
    const { store: target, db, notes } = workspace
    const outcome = await withChosen(
      request,
      { target, task, notes },
      readRemoved(db),
      async (chosen): Promise<Outcome> => {
        const outputs = request.from
          ? recoverOutputs(workspace, absolutePath(request.from), wantedIds(request) ?? [])
          : 0
        if (outputs > 0) notes.push(`Put back ${plural(outputs, 'long output')} that OpenCode had pruned.`)
        if (chosen.length > 0) return recoverChosen(workspace, chosen)
        const summary = request.all
          ? 'There is nothing to recover.'
          : 'There is nothing to recover: the store has it all already.'
        return { changeId: null, summary, ids: [] }
      },
    )
    return outcome.incomplete && outcome.ids.length === 0 ? { ...outcome, summary: NOTHING_RECOVERED } : outcome
  })
}

async function recoverChosen(workspace: Workspace, chosen: Choice[]): Promise<Outcome> {
  const { db, store, notes } = workspace
  workspace.prepare()
  const changeId = recordChange(db, 'recover', 'done')
  const { arrivals, refused, failure } = await bringIn(workspace, chosen, changeId)
  if (failure && arrivals.length === 0) throw failure
  if (arrivals.length === 0) return { changeId: null, summary: NOTHING_RECOVERED, ids: [], incomplete: true }
  if (failure) {
    const left = plural(chosen.length - arrivals.length, 'session')
    notes.push(`${left} did not come in; recover again to go on: ${describeError(failure)}`)
  }
  const ids = arrivals.map(({ arrivesAs }) => arrivesAs)
  recordSeen(
    db,
    ids.flatMap((id) => treeIds(store, id)),
  )
  const subagents = arrivals.reduce((sum, { members }) => sum + members.length - 1, 0)
  return {
    changeId,
    summary: `Recovered ${subject(arrivals.map(({ session }) => session))}${andSubagents(subagents)}.`,
    ids,
    ...(failure || refused.size > 0 ? { incomplete: true } : {}),
  }
}
