import { join } from 'node:path'
import { forgetSessions } from '../../reports/cache/forget.ts'
import { forgetInIndex } from '../../search/index/forget.ts'
import { SESSION_TABLES } from '../../store/ownership.ts'
import { missingIds } from '../../store/sessions.ts'
import { JSON_LIST } from '../../store/sql.ts'
import { type Store, withStore } from '../../store/store.ts'
import { fs } from '../../support/builtins.ts'
import { plural } from '../../support/format.ts'
import { logDir, stateRoot, withTilde } from '../../support/paths.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { removeAbandoned } from '../../transcript/staging.ts'
import { runChange } from '../change.ts'
import { forgetProjects } from '../move/project-rows.ts'
import { listBackups } from '../reclaim/backups.ts'
import type { ChangeResult } from '../result.ts'
import { listSnapshots } from '../snapshots.ts'
import type { ChangeRequest, Workspace } from '../workspace.ts'
import { dropEntries } from './copies.ts'
import { RESTORABLE, selectEntries, type TrashEntry } from './entries.ts'

/** `ids` limits it to what the user was shown, so that a session deleted meanwhile is not erased unseen. */
export function emptyTrash(
  request: ChangeRequest & { ids?: readonly string[] },
  task: Task = UNWATCHED,
): Promise<ChangeResult> {
  return runChange(request, task, async (workspace) => {
    const shown = request.ids && new Set(request.ids)
    const entries = selectEntries(workspace.db, `WHERE ${RESTORABLE} AND state = 'deleted'`).filter(
      ({ id }) => shown?.has(id) ?? true,
    )
    if (entries.length === 0) return { changeId: null, summary: 'The trash is already empty.', ids: [] }
    await eraseEntries(workspace, entries)
    return {
      changeId: null,
      summary: `Erased ${plural(entries.length, 'session')} from the trash.`,
      ids: entries.map(({ id }) => id),
    }
  })
}

/** Erases sessions' text from every file of ours that is not a snapshot or a log, and names those. */
export async function eraseEntries(workspace: Workspace, entries: readonly TrashEntry[]): Promise<void> {
  const { db, store, notes } = workspace
  const members = entries.flatMap((entry) => entry.members)
  const gone = missingIds(store, members)
  const ids = JSON.stringify(gone)

  forgetInIndex(store.path, gone)
  forgetSessions(store.path, gone)
  removeAbandoned(stateRoot())
  db.transaction(() => {
    for (const table of ['change_value', 'change_tree', 'pin'])
      db.run(`DELETE FROM undo.${table} WHERE session IN ${JSON_LIST}`, ids)
    forgetProjects(workspace)
  })
  dropEntries(
    db,
    selectEntries(
      db,
      `WHERE id IN ${JSON_LIST} OR session IN ${JSON_LIST}`,
      JSON.stringify(entries.map(({ entryId }) => entryId)),
      ids,
    ),
  )
  db.exec('PRAGMA undo.wal_checkpoint(TRUNCATE)')

  const holders = [...(await snapshotsHolding(store.path, gone)), ...logsNaming(gone)]
  if (holders.length > 0)
    notes.push(`Still held by these snapshots and logs, which you can remove: ${holders.map(withTilde).join(', ')}`)
}

/** In either generation's tables. */
function holdsAny({ db, schema }: Store, ids: string[]): boolean {
  return SESSION_TABLES.some(
    (table) => schema.has(table) && db.get(`SELECT 1 FROM ${table} WHERE id IN ${JSON_LIST}`, JSON.stringify(ids)),
  )
}

async function snapshotsHolding(storePath: string, ids: string[]): Promise<string[]> {
  const holding: string[] = []
  for (const path of new Set([...listSnapshots(storePath), ...listBackups(storePath)].map((copy) => copy.path))) {
    // One that cannot be read may hold them.
    const holds = await withStore(path, (snapshot) => holdsAny(snapshot, ids)).catch(() => true)
    if (holds) holding.push(path)
  }
  return holding
}

function logsNaming(ids: string[]): string[] {
  if (!fs.existsSync(logDir())) return []
  const wanted = new Set(ids)
  return fs
    .readdirSync(logDir())
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(logDir(), name))
    .filter((path) =>
      fs
        .readFileSync(path, 'utf8')
        .match(/ses_[\w-]+/g)
        ?.some((id) => wanted.has(id)),
    )
}
