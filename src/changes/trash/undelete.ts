import { dirname } from 'node:path'
import { findSession } from '../../store/sessions.ts'
import { UserError } from '../../support/errors.ts'
import { requireSpace, totalBytes } from '../../support/private-files.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { oneLine } from '../../support/text.ts'
import { runChange } from '../change.ts'
import { recordTreeChange } from '../history.ts'
import { type ChangeResult, nameOf, quoted, subject } from '../result.ts'
import type { SessionsRequest, Workspace } from '../workspace.ts'
import { dropEntries } from './copies.ts'
import { RESTORABLE, selectEntries, setEntryState, type TrashEntry } from './entries.ts'
import { putBack, returnNotes, tablesNotPutBack } from './put-back.ts'

export function undelete(request: SessionsRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, async (workspace) => {
    const entries = requireEntries(workspace, request.ids)
    await bringBack(workspace, entries)
    return {
      changeId: recordTreeChange(workspace.db, 'undelete', entries),
      summary: `Brought back ${subject(entries)}.`,
      ids: entries.map(({ id }) => id),
    }
  })
}

export function findEntry({ db }: Workspace, id: string): TrashEntry | undefined {
  return selectEntries(db, `WHERE session = ? AND ${RESTORABLE} ORDER BY id DESC LIMIT 1`, id)[0]
}

function requireEntries(workspace: Workspace, ids: readonly string[]): TrashEntry[] {
  return [...new Set(ids)].map((id) => {
    const entry = findEntry(workspace, id)
    if (entry) return entry
    const present = findSession(workspace.store, id)
    if (present) throw new UserError(`${nameOf(present)} is not in the trash: it is in the store.`)
    const [holder] = selectEntries(
      workspace.db,
      `WHERE ${RESTORABLE} AND ? IN (SELECT value FROM json_each(members))`,
      id,
    )
    if (holder) throw new UserError(`${id} was deleted as a sub-agent of ${nameOf(holder)}; undelete that session.`)
    throw new UserError(
      `No session in the trash has the id "${oneLine(id, 80)}"; opencode-session trash lists the exact ids.`,
    )
  })
}

export async function bringBack(workspace: Workspace, entries: readonly TrashEntry[]): Promise<void> {
  const { db, store } = workspace
  for (const entry of entries) {
    const taken = entry.state === 'deleted' && entry.members.find((id) => findSession(store, id))
    if (taken)
      throw new UserError(
        `Cannot bring back ${nameOf(entry)}: the store again has a session ${taken}; delete that one first.`,
      )
  }
  requireSpace(dirname(store.path), 1.2 * totalBytes(entries), 'bringing the sessions back')
  workspace.prepare()
  setEntryState(db, entries, 'restoring')
  await finishUndelete(workspace, entries)
}

export async function finishUndelete(workspace: Workspace, entries: readonly TrashEntry[]): Promise<void> {
  const { db, store, notes } = workspace
  const whole: TrashEntry[] = []
  for (const entry of entries) {
    await putBack(workspace, entry, { disarm: true })
    notes.push(...returnNotes(workspace, entry))
    const missing = tablesNotPutBack(workspace, entry)
    if (missing.length === 0) whole.push(entry)
    else {
      setEntryState(db, [entry], 'deleted')
      notes.push(
        `Rows of ${quoted(entry.label)} no longer fit in ${missing.join(', ')}, so its copy stays in the trash too.`,
      )
    }
    if (!findSession(store, entry.id))
      notes.push(
        `${quoted(entry.label)} is back in the store's old v1 tables; opencode-session recover ${entry.id} brings it into view.`,
      )
  }
  dropEntries(db, whole)
}
