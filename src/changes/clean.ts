import { withCost } from '../store/cost.ts'
import { hasQueuedPrompt, lastMessageTime } from '../store/last-use.ts'
import { listSessions } from '../store/listing.ts'
import { countMessages } from '../store/message-count.ts'
import type { Session } from '../store/model.ts'
import { projectMatcher, sessionPlaces } from '../store/projects.ts'
import { sessionDetails } from '../store/sessions.ts'
import { type Store, withStore } from '../store/store.ts'
import { ancestorIds, treeIds } from '../store/tree.ts'
import { UsageError, UserError } from '../support/errors.ts'
import { strings } from '../support/narrow.ts'
import { isFolder } from '../support/paths.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { setArchived } from './archive.ts'
import { runChange } from './change.ts'
import { type Guard, openGuard } from './guard.ts'
import { readPins, SELECT_PINS } from './pinned.ts'
import { type ChangeResult, nameOf } from './result.ts'
import { deleteTrees } from './trash/delete.ts'
import type { ChangeRequest } from './workspace.ts'

/** A session must meet every condition that is given. */
export interface CleanRequest extends ChangeRequest {
  action: 'archive' | 'delete'
  /** Last used before this time, by the newest message of the session and its sub-agents. */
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

/** On v1 only its title marks a fork. */
function isFork(store: Store, { id, label }: Session): boolean {
  return /\(fork #\d+\)/.test(label) || sessionDetails(store, id).forkOf !== null
}

function matching(store: Store, { action, before, empty, project, ids }: CleanRequest, task: Task): Cleanable[] {
  if (before === undefined && !empty && project === undefined) {
    throw new UsageError('Say which sessions to clean: by age, by emptiness or by project.')
  }
  const shown = ids && new Set(ids)
  const inProject = project === undefined ? undefined : projectMatcher(store, project)
  if (project !== undefined && !isFolder(project) && !sessionPlaces(store).some((place) => inProject?.(place))) {
    throw new UserError(`There is no folder ${project}, and no session was ever in it; check its spelling.`)
  }
  const { sessions } = listSessions(store, {
    state: action === 'archive' ? 'working' : 'all',
    filter: (session) => (shown?.has(session.id) ?? true) && (inProject?.(session) ?? true),
  })

  return sessions.flatMap((session, index) => {
    task.progress('Looking at sessions', index, sessions.length)
    const tree = treeIds(store, session.id)
    const lastMessage = lastMessageTime(store, tree)
    if (empty && (lastMessage !== null || hasQueuedPrompt(store, tree))) return []
    // A fork's messages are copies, older than the fork itself.
    const startsAfresh = lastMessage === null || (lastMessage < session.created && isFork(store, session))
    const lastUsed = startsAfresh ? session.created : lastMessage
    if (before !== undefined && lastUsed >= before) return []
    const messages = countMessages(store, tree)
    return { ...withCost(store, session), lastUsed, messages, subagents: tree.length - 1 }
  })
}

async function plan(store: Store, guard: Guard, pins: string[], request: CleanRequest, task: Task): Promise<CleanPlan> {
  const found = store.db.transaction(() => matching(store, request, task))
  await guard.refresh()
  const reasons = new Map([...guard.protections()].map(([id, { reason }]) => [id, reason]))
  for (const id of pins)
    for (const ancestor of ancestorIds(store, id)) reasons.set(ancestor, 'one of its sub-agents is pinned')
  for (const id of pins) reasons.set(id, 'it is pinned')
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
    plan(store, await openGuard(store, request), readPins(store), request, task),
  )
}

export function skippedLines({ skipped }: CleanPlan): string[] {
  return skipped.map(({ session, reason }) => `Skipped ${nameOf(session)}: ${reason}.`)
}

/** One change, so one Undo reverses it all. */
export function clean(request: CleanRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, async (workspace) => {
    const { store, guard, db, notes } = workspace
    const due = await plan(store, guard, strings(db.column(SELECT_PINS)), request, task)
    notes.push(...skippedLines(due))
    if (due.sessions.length === 0) return { changeId: null, summary: 'There is nothing to clean.', ids: [] }
    return request.action === 'archive'
      ? setArchived(workspace, due.sessions, true)
      : deleteTrees(workspace, due.sessions, 'undoable')
  })
}
