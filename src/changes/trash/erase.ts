// Erasing: the text goes from all that we made unasked and from the host's files. What may still hold it is named.

import { basename } from 'node:path'
import { forgetSessions } from '../../cache/cache.ts'
import { FACTS } from '../../cache/facts.ts'
import { TODO_COUNTS } from '../../cache/todo-counts.ts'
import { sharedHostFiles, storageFiles } from '../../opencode/files.ts'
import { dataFolderStores } from '../../opencode/locate.ts'
import { hasSession, missingIds } from '../../opencode/sessions/lookup.ts'
import { generationsOf, withStore } from '../../opencode/store.ts'
import { SEARCH_INDEX } from '../../search/index/writer.ts'
import { JSON_LIST } from '../../sqlite/sql.ts'
import { eraseFromLogs } from '../../state/report-log.ts'
import {
  isSnapshotCache,
  listOldFiles,
  listSnapshots,
  removeSnapshot,
  removeUnfinishedSnapshot,
} from '../../state/snapshots.ts'
import { dropEntries, RESTORABLE, selectEntries, type TrashEntry } from '../../state/trash.ts'
import { fs } from '../../support/builtins.ts'
import { cacheRoot, stateRoot, withTilde } from '../../support/paths.ts'
import { listFolder } from '../../support/private-files.ts'
import { removeAbandoned } from '../../transcript/staging.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { scrubStore } from './scrub.ts'

/** The entries go last, so that an erase which is killed can be done again. */
export async function eraseEntries(workspace: Workspace, entries: readonly TrashEntry[]): Promise<void> {
  const { db, store, notes } = workspace
  const members = entries.flatMap((entry) => entry.members)
  const traces = entries.flatMap((entry) => entry.traces ?? [])
  const gone = missingIds(store, members)

  for (const path of [...traces.flatMap(({ files }) => files), ...storageFiles(gone)])
    fs.rmSync(path, { recursive: true, force: true })
  eraseFromCaches(store.path, members)
  eraseFromLogs(gone)
  removeAbandoned(stateRoot())
  const holders = await eraseFromSnapshots(store.path, members)
  eraseRecords(workspace, entries, gone)
  dropEntries(db, entries)
  db.exec('PRAGMA undo.wal_checkpoint(TRUNCATE)')

  const listed = (paths: string[]): string => [...new Set(paths)].map(withTilde).join(', ')
  const stillHeld = {
    'These sessions hold some of the same messages, until they are erased too': traces.flatMap(
      ({ sharers }) => sharers,
    ),
    'Still held by these old files, which reclaim --drop-backup drops': holders.reclaim,
    'Still held by these backups, which you can remove': holders.backup,
    'Still held by these stores, from which delete --permanent --db FILE erases it': await otherStoresHolding(
      store.path,
      members,
    ),
    'These files may hold the output of its interrupted commands, and you can remove them': traces
      .flatMap(({ possibleFiles }) => possibleFiles)
      .filter((path) => fs.existsSync(path)),
    "OpenCode's own logs can quote its commands and prompts, and you can remove them": sharedHostFiles(),
  }
  notes.push(...(await scrubStore(workspace)))
  for (const [what, where] of Object.entries(stillHeld)) if (where.length > 0) notes.push(`${what}: ${listed(where)}`)
}

function eraseFromCaches(storePath: string, ids: string[]): void {
  for (const folder of listFolder(cacheRoot()).filter(isSnapshotCache))
    fs.rmSync(folder, { recursive: true, force: true })
  forgetSessions([FACTS, TODO_COUNTS, SEARCH_INDEX], storePath, ids)
}

/** Removes the automatic snapshots that hold the sessions, and gives the others that do. */
async function eraseFromSnapshots(storePath: string, ids: string[]): Promise<Record<'reclaim' | 'backup', string[]>> {
  const holders = { reclaim: [] as string[], backup: [] as string[] }
  removeUnfinishedSnapshot(storePath)
  const snapshots = listSnapshots(storePath).filter(({ kind }) => kind !== 'reclaim')
  for (const { path, kind } of [...snapshots, ...listOldFiles(storePath)]) {
    // One that cannot be read may hold them.
    if (!(await holdsAny(path, ids).catch(() => true))) continue
    if (kind === 'auto') removeSnapshot(path)
    else holders[kind === 'reclaim' ? kind : 'backup'].push(path)
  }
  return holders
}

async function otherStoresHolding(storePath: string, ids: string[]): Promise<string[]> {
  const holding: string[] = []
  for (const path of dataFolderStores()) {
    if (path !== storePath && (await holdsAny(path, ids).catch(() => false))) holding.push(path)
  }
  return holding
}

function holdsAny(path: string, ids: string[]): Promise<boolean> {
  return withStore(path, (store) => generationsOf(store).some((tables) => ids.some((id) => hasSession(tables, id))))
}

function eraseRecords(workspace: Workspace, entries: readonly TrashEntry[], gone: string[]): void {
  const { db, store } = workspace
  const erased = JSON.stringify(entries.map(({ entryId }) => entryId))
  const others = selectEntries(db, `WHERE ${RESTORABLE} AND id NOT IN ${JSON_LIST}`, erased)
  // Another version of a session that is still in the trash keeps its pin and its history.
  const ids = JSON.stringify([...new Set(gone).difference(new Set(others.flatMap(({ members }) => members)))])
  const oldFiles = JSON.stringify(listOldFiles(store.path).map(({ path }) => basename(path)))
  db.transaction(() => {
    for (const table of ['change_value', 'change_tree', 'pin'])
      db.run(`DELETE FROM undo.${table} WHERE session IN ${JSON_LIST}`, ids)
    db.run('DELETE FROM undo.change_project WHERE change NOT IN (SELECT change FROM undo.change_value)')
    db.run(`DELETE FROM undo.erased_copy WHERE file NOT IN ${JSON_LIST}`, oldFiles)
    for (const { file, generation, session } of entries.flatMap(({ traces }) => traces?.erasedCopies ?? []))
      db.run('INSERT OR IGNORE INTO undo.erased_copy VALUES (?, ?, ?)', file, generation, session)
  })
}
