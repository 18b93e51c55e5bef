import { dirname } from 'node:path'
import { nameOf } from '../model/naming.ts'
import type { Session } from '../model/session.ts'
import { type ForkPoint, forkPoint, forkRows, forkTitle, newSessionId } from '../opencode/rows/fork.ts'
import { saveRows } from '../opencode/rows/save.ts'
import { requireSession } from '../opencode/sessions/lookup.ts'
import { recordChange, recordTreeChange, recordTrees } from '../state/history.ts'
import { addEntry } from '../state/trash.ts'
import { plural } from '../support/format.ts'
import { isFolder, stateDir } from '../support/paths.ts'
import { requireSpace } from '../support/private-files.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { oneLine } from '../support/text.ts'
import { runChange } from './change.ts'
import { finishUndelete } from './trash/put-back.ts'
import type { ChangeRequest, ChangeResult, Workspace } from './workspace/workspace.ts'

export interface ForkRequest extends ChangeRequest {
  id: string
  /** The last message to take. Without it, the fork has the whole conversation. */
  at?: string
}

export interface ForkResult extends ChangeResult {
  /** The new session. */
  id: string
}

type Made = { id: string; changeId: number }

/** Makes a new session that starts with a copy of a conversation. It only reads the source, which may be running. */
export function fork(request: ForkRequest, task: Task = UNWATCHED): Promise<ForkResult> {
  return runChange(request, task, async (workspace) => {
    const { store, notes } = workspace
    const source = requireSession(store, request.id)
    const point = store.transaction(() => forkPoint(store, source.id, request.at))
    requireSpace(dirname(store.path), 2.2 * point.bytes, 'the fork')
    workspace.prepare()

    const made = (await forkByHost(workspace, source, point)) ?? (await forkBySql(workspace, source, point))
    if (point.unfinished > 0) notes.push(`The fork leaves out ${plural(point.unfinished, 'unfinished message')}.`)
    const taken = plural(store.reader.messageCount(made.id), 'message')
    return { ...made, ids: [made.id], summary: `Forked ${nameOf(source)} as ${made.id}, with ${taken}.` }
  })
}

async function forkByHost(workspace: Workspace, source: Session, point: ForkPoint): Promise<Made | undefined> {
  const { db, store, host } = workspace
  // The host takes everything before a message, so it cannot be told to pass over one.
  if (!host || !point.unbroken || !isFolder(source.directory)) return undefined
  const id = await host.fork(source.id, point.next)
  if (id === null) return undefined
  return { id, changeId: recordTreeChange(db, 'fork', [{ id, messages: store.reader.messageCount(id) }]) }
}

async function forkBySql(workspace: Workspace, source: Session, point: ForkPoint): Promise<Made> {
  const { db, store, host } = workspace
  const id = newSessionId()
  requireSpace(stateDir(store.path), 2.2 * point.bytes, 'the fork')
  // Staged as a trash entry on its way back, so that the next change finishes the job if this one is killed.
  const { changeId, entry } = db.transaction(() => {
    const staged = { ...source, id, label: oneLine(forkTitle(source)), state: 'restoring', permanent: false } as const
    const entry = addEntry(db, staged, (entryId) => saveRows(store, entryId, forkRows(store, source, point, id)))
    const changeId = recordChange(db, 'fork', 'done')
    recordTrees(db, changeId, [entry])
    return { changeId, entry }
  })
  await finishUndelete(workspace, [entry])
  if (isFolder(source.directory) && (await host?.announce(id))) workspace.unannounced = false
  return { id, changeId }
}
