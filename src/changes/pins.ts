// Pins are ours alone: they live in the undo file, and the store is not written to.

import { subject } from '../model/naming.ts'
import { findSession, requireSessions } from '../opencode/sessions/lookup.ts'
import type { Database } from '../sqlite/database.ts'
import { type Change, changedTrees, recordTreeChange } from '../state/history.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { runChange } from './change.ts'
import type { Affected, ChangeResult, SessionsRequest, Workspace } from './workspace/workspace.ts'

export function pin(request: SessionsRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return changePins(request, 'pin', task)
}

export function unpin(request: SessionsRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return changePins(request, 'unpin', task)
}

/** Whether it changed anything. */
export function setPinned(db: Database, id: string, pinned: boolean): boolean {
  return (
    db.run(pinned ? 'INSERT OR IGNORE INTO undo.pin VALUES (?)' : 'DELETE FROM undo.pin WHERE session = ?', id)
      .changes > 0
  )
}

function changePins(request: SessionsRequest, kind: 'pin' | 'unpin', task: Task): Promise<ChangeResult> {
  return runChange(request, task, async (workspace) =>
    workspace.db.transaction(() => {
      const sessions = requireSessions(workspace.store, request.ids)
      const changed = sessions.filter(({ id }) => setPinned(workspace.db, id, kind === 'pin'))
      if (changed.length === 0) {
        return { changeId: null, summary: `Nothing changed: ${kind === 'pin' ? 'already' : 'not'} pinned.`, ids: [] }
      }
      return {
        changeId: recordTreeChange(
          workspace.db,
          kind,
          changed.map(({ id }) => ({ id, messages: 0 })),
        ),
        summary: `${kind === 'pin' ? 'Pinned' : 'Unpinned'} ${subject(changed)}.`,
        ids: changed.map(({ id }) => id),
      }
    }),
  )
}

export async function undoPins(workspace: Workspace, change: Change): Promise<Affected> {
  const sessions = workspace.db.transaction(() =>
    changedTrees(workspace.db, change.id).flatMap(({ id }) => {
      setPinned(workspace.db, id, change.kind === 'unpin')
      return findSession(workspace.store, id) ?? []
    }),
  )
  return { sessions }
}
