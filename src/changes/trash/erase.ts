// Erasing: the text goes from all that we made unasked and from the host's files. What may still hold it is named.

import { basename } from 'node:path'
import { forgetSessions } from '../../cache/cache.ts'
import { FACTS } from '../../cache/facts.ts'
import { TODO_COUNTS } from '../../cache/todo-counts.ts'
import { sharedHostFiles } from '../../opencode/files.ts'
import { hasSession, missingIds } from '../../opencode/sessions/lookup.ts'
import { SEARCH_INDEX } from '../../search/index/writer.ts'
import { JSON_LIST } from '../../sqlite/sql.ts'
import { foldersHolding } from '../../state/backup/record.ts'
import { eraseFromLogs } from '../../state/report-log.ts'
import { isSnapshotCache, listOldFiles, removeAutomaticSnapshots } from '../../state/snapshots.ts'
import { dropEntries, RESTORABLE, selectEntries, type Traces, type TrashEntry } from '../../state/trash.ts'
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

  for (const path of traces.flatMap(({ files }) => files)) fs.rmSync(path, { recursive: true, force: true })
  eraseFromCaches(store.path, members)
  const listedIn = eraseFromLogs(gone)
  removeUnaskedCopies(store.path)
  eraseRecords(workspace, entries, gone)
  dropEntries(db, entries)
  db.exec('PRAGMA undo.wal_checkpoint(TRUNCATE)')

  notes.push(...(await scrubStore(workspace)))
  const holders = [
    ...traces.flatMap((trace) => trace.holders).filter(({ kind, name }) => kind !== 'output' || fs.existsSync(name)),
    ...listedIn.filter((id) => hasSession(store, id)).map((name) => ({ kind: 'list', name })),
    ...foldersHolding(store.path, members).map((name) => ({ kind: 'folder', name })),
    ...sharedHostFiles().map((name) => ({ kind: 'log', name })),
  ]
  notes.push(...holderNotes(holders))
}

/** Whole copies, which cannot be edited: automatic snapshots, and what killed exports left. */
export function removeUnaskedCopies(storePath: string): void {
  removeAbandoned(stateRoot())
  removeAutomaticSnapshots(storePath)
}

export type Holder = Traces['holders'][number]

/** A sentence for each kind of thing that may still hold erased text, with the way to clear it. */
export function holderNotes(holders: readonly Holder[]): string[] {
  return Object.entries(STILL_HELD).flatMap(([kind, what]) => {
    const names = new Set(holders.filter((holder) => holder.kind === kind).map(({ name }) => withTilde(name)))
    return names.size > 0 ? `${what}: ${[...names].join(', ')}` : []
  })
}

const STILL_HELD = {
  session: 'These sessions hold some of the same messages, until they are erased too',
  list: 'These sessions show its title in the output of /list_sessions, until they are erased too',
  reclaim: 'Still held by these old files, which reclaim --drop-backup drops',
  damaged: 'These damaged files, which repair kept, may still hold it, and you can remove them',
  backup: 'Still held by these backups, which you can remove',
  folder: 'Still held by these backup folders, until backup --to DIR --keep 0d prunes it on each machine that wrote it',
  store: 'Still held by these stores or their trash, where you can erase it with --db FILE',
  output: 'These files may hold the output of its commands, and you can remove them',
  log: "OpenCode's own logs can quote its commands and prompts, and you can remove them",
  redactable: 'Your backup folders may hold it, until you run backup --to or sync with each',
  outside: 'These sessions hold it too, until you redact it without --session',
  row: 'These rows hold it in an id, folder or name that OpenCode needs, or are over 500 MB; erase their sessions to clear them',
  file: 'These files could not be read or changed, and you can remove them',
  saved: 'Still held by these exports and transcripts, which you can remove',
  snapshot:
    "If it was in a project's file, it is also in OpenCode's snapshots for reverting turns, which you can remove",
  open: 'OpenCode is open and may write it into these again, so redact it once more after quitting',
}

export const CACHES = [FACTS, TODO_COUNTS, SEARCH_INDEX]

export function eraseFromCaches(storePath: string, ids: string[]): void {
  for (const folder of listFolder(cacheRoot()).filter(isSnapshotCache))
    fs.rmSync(folder, { recursive: true, force: true })
  forgetSessions(CACHES, storePath, ids)
}

function eraseRecords(workspace: Workspace, entries: readonly TrashEntry[], gone: string[]): void {
  const { db, store } = workspace
  const erased = JSON.stringify(entries.map(({ entryId }) => entryId))
  const others = selectEntries(db, `WHERE ${RESTORABLE} AND id NOT IN ${JSON_LIST}`, erased)
  // Another version of a session that is still in the trash keeps its pin, tags and its history.
  const ids = JSON.stringify([...new Set(gone).difference(new Set(others.flatMap(({ members }) => members)))])
  const oldFiles = JSON.stringify(listOldFiles(store.path).map(({ path }) => basename(path)))
  db.transaction(() => {
    for (const table of [
      'change_value',
      'change_tree',
      'change_row',
      'change_mark',
      'synced',
      'change_cell',
      'pin',
      'tag',
    ])
      db.run(`DELETE FROM undo.${table} WHERE session IN ${JSON_LIST}`, ids)
    db.run(`DELETE FROM undo.change_project
      WHERE change NOT IN (SELECT change FROM undo.change_value UNION SELECT change FROM undo.change_cell)`)
    db.run(`DELETE FROM undo.erased_copy WHERE file NOT IN ${JSON_LIST}`, oldFiles)
    for (const { file, generation, session } of entries.flatMap(({ traces }) => traces?.erasedCopies ?? []))
      db.run('INSERT OR IGNORE INTO undo.erased_copy VALUES (?, ?, ?)', file, generation, session)
  })
}
