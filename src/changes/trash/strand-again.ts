import { V1_ONLY_TABLES } from '../../store/ownership.ts'
import { forgetHeld } from '../held.ts'
import type { Named } from '../result.ts'
import type { Workspace } from '../workspace.ts'
import { versionsInTrash } from './entries.ts'
import { putBack } from './put-back.ts'

const V1_HISTORY = [...V1_ONLY_TABLES, 'event_sequence', 'event']

/** Ends the undo of a recovery. The delete that began it also took the v1 rows, which were there before. */
export async function strandAgain(workspace: Workspace, sessions: readonly Named[]): Promise<void> {
  for (const entry of sessions.flatMap(({ id }) => versionsInTrash(workspace.db, id).slice(0, 1))) {
    const tables = entry.tables.filter(({ table }) => V1_HISTORY.includes(table))
    if (workspace.store.migrated && tables.some(({ table }) => table === 'session')) {
      await putBack(workspace, { ...entry, tables }, { disarm: false })
    }
    forgetHeld(workspace.db, entry.members)
  }
}
