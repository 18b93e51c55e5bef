// The daily archiving that the plugin option autoArchiveAfter turns on.

import { join } from 'node:path'
import { listSessions } from '../opencode/sessions/listing.ts'
import { stateFolder } from '../state/folder.ts'
import { fs } from '../support/builtins.ts'
import { DAY } from '../support/format.ts'
import { strings } from '../support/narrow.ts'
import { writePrivate } from '../support/private-files.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { runChange } from './change.ts'
import { cleanIn } from './clean.ts'
import type { ChangeRequest, ChangeResult } from './workspace/workspace.ts'

/** An empty file, whose time is that of the last run by any host. */
const lastRunFile = (store: string): string => join(stateFolder(store), 'auto-archived')

function isDue(store: string): boolean {
  const lastRun = fs.statSync(lastRunFile(store), { throwIfNoEntry: false })?.mtimeMs ?? 0
  return Math.abs(Date.now() - lastRun) >= DAY
}

const SELECT_ARCHIVED_SINCE = `SELECT DISTINCT session FROM undo.change JOIN undo.change_value ON change = id
  WHERE kind = 'archive' AND time >= ?`

/** Archives the sessions that have not been used for `age` milliseconds. Undefined if that was done within the last day. */
export async function autoArchive(
  request: ChangeRequest & { age: number },
  task: Task = UNWATCHED,
): Promise<ChangeResult | undefined> {
  if (!isDue(request.store)) return undefined
  return runChange(request, task, async (workspace) => {
    if (!isDue(request.store)) return { changeId: null, summary: 'Another OpenCode has just done it.', ids: [] }
    const before = Date.now() - request.age
    // Nobody sees a preview, so any sign of interest counts: an undo of the archive, or a restore or rename in OpenCode.
    const broughtBack = new Set(strings(workspace.db.column(SELECT_ARCHIVED_SINCE, before)))
    const { sessions } = listSessions(workspace.store, { state: 'working', until: before })
    const ids = sessions.map(({ id }) => id).filter((id) => !broughtBack.has(id))
    const outcome = await cleanIn(workspace, { store: request.store, action: 'archive', before, ids })
    writePrivate(lastRunFile(request.store), '')
    return outcome
  })
}
