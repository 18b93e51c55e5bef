// Carries out a redaction that has been remembered. Every step is safe to run again, and none needs the text.

import { basename } from 'node:path'
import { staleSessionIds } from '../cache/cache.ts'
import { type Redaction, Redactions } from '../opencode/redaction/redactor.ts'
import { cellOf, readTextRows, valueAsRead } from '../opencode/redaction/text-rows.ts'
import { counterStep } from '../opencode/rows/extend.ts'
import { hasSession } from '../opencode/sessions/lookup.ts'
import { findHolding, type Holding, type HoldingRow, ROW_LIMIT } from '../secrets/holding-rows.ts'
import { asSqlValue } from '../sqlite/database.ts'
import { redactUndoFile, selectRedactions, setRedactionState } from '../state/redactions.ts'
import { listOldFiles, removeSnapshot } from '../state/snapshots.ts'
import { UserError } from '../support/errors.ts'
import { fileTimestamp } from '../support/format.ts'
import { touchPrivate } from '../support/private-files.ts'
import { redactFiles } from './redaction-files.ts'
import { type Replacement, replaceValues } from './rewrite.ts'
import { CACHES, eraseFromCaches, holderNotes, removeUnaskedCopies } from './trash/erase.ts'
import { scrubStore, unscrubbedFlagFile } from './trash/scrub.ts'
import type { Workspace } from './workspace/workspace.ts'

/** So much is held in memory at a time, before and after. */
const BATCH_BYTES = 32 * 1024 * 1024

export const sessionsOf = (rows: readonly HoldingRow[]): string[] => [
  ...new Set(rows.flatMap(({ session }) => session || [])),
]

/**
 * `found` is what holds it in the store, if that is known. It gives the files that were changed, and the notes of
 * `scrubStore`, which a rebuild can still make untrue.
 */
export async function carryOut(
  workspace: Workspace,
  redaction: Redaction,
  found?: Holding,
): Promise<{ files: string[]; unscrubbed: string[]; isWhole: boolean }> {
  const { db, store, task, notes } = workspace
  const redactions = new Redactions([redaction])
  touchPrivate(unscrubbedFlagFile(store.path))
  // The trash goes first: should the rest fail, an undelete still brings nothing back.
  redactUndoFile(db, redactions, () => task.progress('Looking through the trash', 0, 0))
  const { changed, failed } = redactFiles(redactions, task, { write: true })

  const { rows, stuck } = found ?? (await findHolding(store, [redaction], task))
  let bytes = 0
  const batches = Map.groupBy(rows, (row) => {
    bytes += row.bytes
    return Math.floor(bytes / BATCH_BYTES)
  })
  for (const batch of batches.values()) await replaceIn(workspace, redactions, batch)

  eraseFromCaches(store.path, staleSessionIds(CACHES, store))
  removeUnaskedCopies(store.path)
  db.exec('PRAGMA undo.wal_checkpoint(TRUNCATE)')
  const unscrubbed = await scrubStore(workspace)
  notes.push(
    ...holderNotes([
      ...stuck.map((name) => ({ kind: 'row', name })),
      ...failed.map((name) => ({ kind: 'file', name })),
    ]),
  )
  return { files: changed, unscrubbed, isWhole: stuck.length + failed.length === 0 }
}

async function replaceIn(workspace: Workspace, redactions: Redactions, rows: HoldingRow[]): Promise<void> {
  const { store, writer } = workspace
  const due = (): Replacement[] =>
    [...Map.groupBy(rows, ({ table }) => table)].flatMap(([table, some]) => [
      ...readTextRows(store, { table, rowids: some.map(({ rowid }) => rowid) }, ROW_LIMIT).flatMap((found) =>
        Object.entries(redactions.changes(found)).map(([column, to]) => ({
          cell: cellOf(store, found, column),
          from: valueAsRead(found, column),
          to: asSqlValue(to),
        })),
      ),
    ])
  // Backups, and caches that we do not know of, see a change by these counters. A kill must not come before the first count.
  const count = (): Promise<void> =>
    writer.run(sessionsOf(rows).flatMap((id) => (hasSession(store, id) ? counterStep(store, id) : [])))

  const replacements = due()
  await count()
  const written = await replaceValues(workspace, 'redact', replacements)
  await count()
  if (written.length < replacements.length && due().length > 0)
    throw new UserError('A session was written to while it was being redacted; try again once it is idle.')
}

/** No reclaim can have run since `time`, as it would have come here first, so the files are those of the redaction's own rebuild. */
export function removeOldFilesSince(storePath: string, time: number): void {
  for (const { path } of listOldFiles(storePath)) {
    const made = /\d{4}-\d\d-\d\dT[\d-]+Z/.exec(basename(path))?.[0] ?? ''
    if (made >= fileTimestamp(time)) removeSnapshot(path)
  }
}

/** Finishes those of a process that was killed or cancelled. */
export async function finishRedactions(workspace: Workspace): Promise<void> {
  const { db, store, notes } = workspace
  const unfinished = selectRedactions(db).filter(({ state }) => state !== 'done')
  for (const redaction of unfinished.filter(({ state }) => state === 'rebuilding')) {
    removeOldFilesSince(store.path, redaction.time)
    setRedactionState(db, redaction, 'done')
    notes.push('Finished an interrupted redaction.', ...(await scrubStore(workspace)))
  }
  for (const redaction of unfinished.filter(({ state }) => state === 'replacing')) {
    const { unscrubbed } = await carryOut(workspace, redaction)
    setRedactionState(db, redaction, 'done')
    notes.push('Finished an interrupted redaction.', ...unscrubbed)
  }
}
