import { subject } from '../model/naming.ts'
import type { Session } from '../model/session.ts'
import { hasSessionColumn } from '../opencode/rows/edit.ts'
import { requireSessions } from '../opencode/sessions/lookup.ts'
import { UserError } from '../support/errors.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { runChange } from './change.ts'
import { applyEdits } from './edits/edits.ts'
import type { ChangeResult, Outcome, SessionsRequest, Workspace } from './workspace/workspace.ts'

export function archive(request: SessionsRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, (workspace) =>
    setArchived(workspace, requireSessions(workspace.store, request.ids), true),
  )
}

export function restore(request: SessionsRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, (workspace) =>
    setArchived(workspace, requireSessions(workspace.store, request.ids), false),
  )
}

export async function setArchived(workspace: Workspace, sessions: Session[], archived: boolean): Promise<Outcome> {
  if (!hasSessionColumn(workspace.store, 'time_archived')) {
    throw new UserError('This store is from an OpenCode that has no archive; update OpenCode and start it once.')
  }

  const { due = [], settled = [] } = Object.groupBy(sessions, (session) =>
    (session.archived !== null) === archived ? 'settled' : 'due',
  )
  const already = `${subject(settled)} ${settled.length === 1 ? 'is' : 'are'} ${archived ? 'already' : 'not'} archived.`
  if (due.length === 0) return { changeId: null, summary: `Nothing changed: ${already}`, ids: [] }
  if (settled.length > 0) workspace.notes.push(already)

  const now = Date.now()
  const set = { time_archived: archived ? now : null, time_updated: now }
  const made = await applyEdits(
    workspace,
    archived ? 'archive' : 'restore',
    due.map((session) => ({ session, set })),
  )
  const changed = new Set(made.ids)
  const what = subject(due.filter(({ id }) => changed.has(id)))
  return { ...made, summary: `${archived ? 'Archived' : 'Restored'} ${what}.` }
}
