import { nameOf } from '../model/naming.ts'
import type { Session } from '../model/session.ts'
import type { Tags } from '../model/tags.ts'
import { cameToNothing, MOST_TRIVIAL_MESSAGES } from '../model/trivial.ts'
import { storedMessageCount, treeWithV1Remains } from '../opencode/convert/migration.ts'
import { conversationIds, readMessages } from '../opencode/messages/conversation.ts'
import { withCost } from '../opencode/sessions/cost.ts'
import { lastUse, scheduledIds } from '../opencode/sessions/last-use.ts'
import { listSessions } from '../opencode/sessions/listing.ts'
import { childSessions } from '../opencode/sessions/lookup.ts'
import { ancestorIds } from '../opencode/sessions/tree.ts'
import { type Store, withStore } from '../opencode/store.ts'
import type { Database } from '../sqlite/database.ts'
import { pinnedIds } from '../state/pins.ts'
import { allTags } from '../state/tags.ts'
import { readUndoFile } from '../state/undo-file.ts'
import { UsageError } from '../support/errors.ts'
import { DAY } from '../support/format.ts'
import { number, text } from '../support/narrow.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { setArchived } from './archive.ts'
import { runChange } from './change.ts'
import { deleteTrees } from './delete.ts'
import { type Guard, openGuard } from './workspace/guard.ts'
import type { ChangeRequest, ChangeResult, Outcome, Workspace } from './workspace/workspace.ts'

/** A session must meet every condition that is given. */
export interface CleanRequest extends ChangeRequest {
  action: 'archive' | 'delete'
  /** Last used before this time, its sub-agents included. */
  before?: number
  /** Without messages. */
  empty?: boolean
  /** It came to nothing, as `cameToNothing` judges. */
  trivial?: boolean
  /** Deletes the sub-agents of the sessions that match, and keeps those. `before` is then 30 days ago by default. */
  subagents?: boolean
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
  tags: Tags
  /** When each was last restored, undeleted or recovered, which leaves all its times in the store as they were. */
  returned: Map<string, number>
}

const SELECT_RETURNED = `SELECT session, max(time) AS time FROM undo.change
  JOIN (SELECT change, session FROM undo.change_tree UNION ALL SELECT change, session FROM undo.change_value) ON change = id
  WHERE kind IN ('restore', 'undelete', 'recover', 'import') AND state != 'undone' GROUP BY session`

function readInterest(db: Database): UserInterest {
  return {
    pins: pinnedIds(db),
    tags: allTags(db),
    returned: new Map(db.all(SELECT_RETURNED).map((row) => [text(row.session), number(row.time)])),
  }
}

const SUBAGENTS_KEPT_FOR = 30 * DAY

function checkConditions({ action, before, empty, trivial, subagents, project }: CleanRequest): void {
  if (before === undefined && !empty && !trivial && !subagents && project === undefined)
    throw new UsageError(
      'Say which sessions to clean: by age, by emptiness or by project, trivial ones, or sub-agents.',
    )
  if (subagents && (empty || trivial))
    throw new UsageError('Empty and trivial sessions are cleaned whole; clean sub-agents separately.')
  if (subagents && action === 'archive')
    throw new UsageError('Archiving sub-agents would hide nothing and free nothing; delete them instead.')
}

function isTrivial(store: Store, id: string): boolean {
  const count = store.reader.messageCount(id)
  // What OpenCode 1 has added to a migrated session is not among the messages that are read here.
  if (count > MOST_TRIVIAL_MESSAGES || storedMessageCount(store, [id]) > count) return false
  return cameToNothing([...readMessages(store, conversationIds(store, id))])
}

function matching(store: Store, { returned, tags }: UserInterest, request: CleanRequest, task: Task): Cleanable[] {
  checkConditions(request)
  const { action, empty, trivial, subagents, project, ids } = request
  const before = request.before ?? (subagents ? Date.now() - SUBAGENTS_KEPT_FOR : Infinity)
  const shown = ids && new Set(ids)
  const state = action === 'archive' ? 'working' : 'all'
  const { sessions } = listSessions(store, { state, project, ids: subagents ? undefined : ids })

  return sessions.flatMap((session, index) => {
    task.progress('Looking at sessions', index, sessions.length)
    const tree = treeWithV1Remains(store, session.id)
    const use = lastUse(store, tree)
    const lastUsed = tree.reduce((time, id) => Math.max(time, returned.get(id) ?? 0), use.time)
    if ((empty && !use.empty) || lastUsed >= before) return []
    if (trivial && (tree.length > 1 || tags.has(session.id) || !isTrivial(store, session.id))) return []
    const cleanable = (taken: Session, members: string[]): Cleanable => {
      const messages = storedMessageCount(store, members)
      return { ...withCost(store, taken), lastUsed, messages, subagents: members.length - 1 }
    }
    if (!subagents) return cleanable(session, tree)
    return (
      childSessions(store, session.id)
        .filter(({ id }) => shown?.has(id) ?? true)
        .map((child) => ({ child, members: treeWithV1Remains(store, child.id) }))
        // In a parent cycle, the session that is to stay is among its sub-agent's own.
        .filter(({ members }) => !members.includes(session.id))
        .map(({ child, members }) => cleanable(child, members))
    )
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
  const busy = new Set(reasons.keys())
  spare(interest.pins, 'is pinned')
  for (const { id, parentId } of request.subagents ? found : []) {
    if (parentId === null || reasons.has(id)) continue
    if (interest.pins.includes(parentId)) reasons.set(id, 'its parent is pinned')
    else if (busy.has(parentId)) reasons.set(id, 'its parent is in use')
  }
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
      readUndoFile(store, readInterest) ?? { pins: [], tags: new Map(), returned: new Map() },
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
  return runChange(request, task, (workspace) => cleanIn(workspace, request))
}

export async function cleanIn(workspace: Workspace, request: CleanRequest): Promise<Outcome> {
  const { store, guard, db, notes, task } = workspace
  const due = await plan(store, guard, readInterest(db), request, task)
  notes.push(...skippedLines(due))
  if (due.sessions.length === 0) return { changeId: null, summary: 'There is nothing to clean.', ids: [] }
  return request.action === 'archive'
    ? setArchived(workspace, due.sessions, true)
    : deleteTrees(workspace, due.sessions, 'undoable')
}
