import { nameOf } from '../model/naming.ts'
import type { Session } from '../model/session.ts'
import { storedMessageCount, treeWithV1Remains } from '../opencode/convert/migration.ts'
import { withCost } from '../opencode/sessions/cost.ts'
import { lastUse, scheduledIds } from '../opencode/sessions/last-use.ts'
import { listSessions } from '../opencode/sessions/listing.ts'
import { ancestorIds } from '../opencode/sessions/tree.ts'
import { type Store, withStore } from '../opencode/store.ts'
import type { Database } from '../sqlite/database.ts'
import { pinnedIds } from '../state/pins.ts'
import { readUndoFile } from '../state/undo-file.ts'
import { UsageError } from '../support/errors.ts'
import { number, text } from '../support/narrow.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { setArchived } from './archive.ts'
import { runChange } from './change.ts'
import { deleteTrees } from './delete.ts'
import { type Guard, openGuard } from './workspace/guard.ts'
import type { ChangeRequest, ChangeResult } from './workspace/workspace.ts'

/** A session must meet every condition that is given. */
export interface CleanRequest extends ChangeRequest {
  action: 'archive' | 'delete'
  /** Last used before this time, its sub-agents included. */
  before?: number
  /** Without messages. */
  empty?: boolean
  /** Of the project in this folder. */
  project?: string
  /** What the user was shown. Nothing else is touched, even if it has come to match since. */
  ids?: readonly string[]
}

export interface Cleanable extends Session {
  lastUsed: number
  /** With those of its sub-agents. */
  messages: number
  subagents: number
}

export interface CleanPlan {
  sessions: Cleanable[]
  skipped: { session: Cleanable; reason: string }[]
}

/** What our own undo file knows of the user's interest in sessions. */
interface UserInterest {
  pins: string[]
  /** When each was last restored, undeleted or recovered, which leaves all its times in the store as they were. */
  returned: Map<string, number>
}

const SELECT_RETURNED = `SELECT session, max(time) AS time FROM undo.change
  JOIN (SELECT change, session FROM undo.change_tree UNION ALL SELECT change, session FROM undo.change_value) ON change = id
  WHERE kind IN ('restore', 'undelete', 'recover', 'import') AND state != 'undone' GROUP BY session`

function readInterest(db: Database): UserInterest {
  return {
    pins: pinnedIds(db),
    returned: new Map(db.all(SELECT_RETURNED).map((row) => [text(row.session), number(row.time)])),
  }
}

function matching(store: Store, { returned }: UserInterest, request: CleanRequest, task: Task): Cleanable[] {
  const { action, before, empty, project, ids } = request
  if (before === undefined && !empty && project === undefined) {
    throw new UsageError('Say which sessions to clean: by age, by emptiness or by project.')
  }
  const { sessions } = listSessions(store, { state: action === 'archive' ? 'working' : 'all', project, ids })

  return sessions.flatMap((session, index) => {
    task.progress('Looking at sessions', index, sessions.length)
    const tree = treeWithV1Remains(store, session.id)
    const use = lastUse(store, tree)
    const lastUsed = tree.reduce((time, id) => Math.max(time, returned.get(id) ?? 0), use.time)
    if ((empty && !use.empty) || (before !== undefined && lastUsed >= before)) return []
    const messages = storedMessageCount(store, tree)
    return { ...withCost(store, session), lastUsed, messages, subagents: tree.length - 1 }
  })
}

async function plan(
  store: Store,
  guard: Guard,
  interest: UserInterest,
  request: CleanRequest,
  task: Task,
): Promise<CleanPlan> {
  const found = store.transaction(() => matching(store, interest, request, task))
  await guard.refresh()
  const reasons = new Map([...guard.protections()].map(([id, { reason }]) => [id, reason]))
  const spare = (ids: string[], why: string): void => {
    for (const id of ids.flatMap((id) => ancestorIds(store, id))) reasons.set(id, `one of its sub-agents ${why}`)
    for (const id of ids) reasons.set(id, `it ${why}`)
  }
  spare(scheduledIds(store), 'has an active schedule')
  spare(interest.pins, 'is pinned')
  return {
    sessions: found.filter(({ id }) => !reasons.has(id)),
    skipped: found.flatMap((session) => {
      const reason = reasons.get(session.id)
      return reason ? { session, reason } : []
    }),
  }
}

export function planClean(request: CleanRequest, task: Task = UNWATCHED): Promise<CleanPlan> {
  return withStore(request.store, async (store) =>
    plan(
      store,
      await openGuard(store, request),
      readUndoFile(store, readInterest) ?? { pins: [], returned: new Map() },
      request,
      task,
    ),
  )
}

export function skippedLines({ skipped }: CleanPlan): string[] {
  return skipped.map(({ session, reason }) => `Skipped ${nameOf(session)}: ${reason}.`)
}

/** One change, so one Undo reverses it all. */
export function clean(request: CleanRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, async (workspace) => {
    const { store, guard, db, notes } = workspace
    const due = await plan(store, guard, readInterest(db), request, task)
    notes.push(...skippedLines(due))
    if (due.sessions.length === 0) return { changeId: null, summary: 'There is nothing to clean.', ids: [] }
    return request.action === 'archive'
      ? setArchived(workspace, due.sessions, true)
      : deleteTrees(workspace, due.sessions, 'undoable')
  })
}
