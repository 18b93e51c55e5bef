import { nameOf } from '../../model/naming.ts'
import { readValues } from '../../opencode/rows/edit.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import type { EditKind } from '../../state/history.ts'
import { type Change, setChangeState } from '../../state/history.ts'
import type { Affected, Workspace } from '../workspace/workspace.ts'
import { UndoConflict } from '../workspace/workspace.ts'
import {
  agree,
  type Edit,
  isWritten,
  notePartWay,
  requireUnprotected,
  savedEdits,
  TOUCHED,
  writeEdits,
} from './edits.ts'

const CHANGED_AGAIN: Record<EditKind, string> = {
  archive: 'it has been restored, or archived anew, since',
  restore: 'it has been archived again since',
  rename: 'its title has been changed again since',
  move: 'it has been moved again since',
}

/** Puts back the old values. If one of the change's sessions stands in the way, none is touched. */
export async function undoEdits(workspace: Workspace, change: Change<EditKind>): Promise<Affected> {
  const saved = savedEdits(workspace, change.id)
  const edits = saved.flatMap(({ id, old, new: written }): Edit[] => {
    const session = findSession(workspace.store, id)
    if (!session) throw new UndoConflict(change.kind, id, 'the session has been deleted since')
    const current = readValues(workspace.store, id, old)
    if (change.state === 'undoing' && agree(current, old)) return []
    if (!agree(current, written)) {
      throw new UndoConflict(change.kind, nameOf(session), CHANGED_AGAIN[change.kind])
    }
    const usedSince = TOUCHED in old && current?.[TOUCHED] !== written[TOUCHED]
    return [{ session, set: usedSince ? { ...old, [TOUCHED]: current?.[TOUCHED] ?? null } : old }]
  })

  await requireUnprotected(workspace, edits)
  workspace.prepare()
  setChangeState(workspace.db, change.id, 'undoing')
  try {
    await writeEdits(workspace, edits, () => true)
  } catch (failure) {
    const sessions = edits.filter((edit) => isWritten(workspace, edit)).map(({ session }) => session)
    notePartWay(workspace, sessions.length, edits.length, failure)
    return { sessions, incomplete: true }
  }
  return { sessions: saved.flatMap(({ id }) => findSession(workspace.store, id) ?? []) }
}
