import { copyTable } from '../../state/undo-format.ts'
import { EVENT_TABLES, ownedRows, SESSION_TABLES, WITH_MEMBERS } from '../../store/ownership.ts'
import { findSession } from '../../store/sessions.ts'
import { columnList, quote } from '../../store/sql.ts'
import { UserError } from '../../support/errors.ts'
import type { Step } from '../paced-writer.ts'
import { nameOf } from '../result.ts'
import type { Workspace } from '../workspace.ts'
import { copyIsComplete } from './complete-copy.ts'
import { chunkSteps, IN_CHUNK } from './copies.ts'
import type { SavedTable, TrashEntry } from './entries.ts'

/** Up to this size a session is checked and deleted in one transaction, ours or the host's. */
const SMALL_ROWS = 3000
const SMALL_BYTES = 8 * 1024 * 1024

/** The tree is checked before each step of thinning it out, which for a larger one would take longer than the steps. */
const HOST_TREE_LIMIT = 200

/** The host changes one of these with everything that it writes to a session. */
const SIGNAL_TABLES = [...SESSION_TABLES, 'event_sequence']

function deleteSteps({ db, store }: Workspace, entry: TrashEntry, tables: SavedTable[]): Step[] {
  return tables.flatMap((saved) => {
    const { table, key } = saved
    const copies = `FROM ${copyTable(table)} copy WHERE ${IN_CHUNK}`
    const match =
      store.schema.primaryKey(table).length > 0
        ? `(${columnList(key)}) IN (SELECT ${columnList(key)} ${copies})`
        : `EXISTS (SELECT 1 ${copies} AND ${key.map((name) => `copy.${quote(name)} IS stored.${quote(name)}`).join(' AND ')})`
    const unused = table === 'blob' ? 'AND NOT EXISTS (SELECT 1 FROM main.blob_ref WHERE hash = stored.hash)' : ''
    return chunkSteps(db, entry, saved, `DELETE FROM main.${quote(table)} AS stored WHERE ${match} ${unused}`)
  })
}

/**
 * The host logs its own delete as an event, which is not in the copy. Left behind, it would hold the number that the
 * session's next event needs after an undelete.
 */
function lateEventSteps({ db, store }: Workspace, { members }: TrashEntry): Step[] {
  const gone = `SELECT id FROM member WHERE id NOT IN (SELECT id FROM main.${store.dialect.sessionTable})`
  return EVENT_TABLES.filter((table) => store.schema.has(table, 'aggregate_id')).map((table) => ({
    bytes: 0,
    run: () =>
      db.run(`${WITH_MEMBERS} DELETE FROM main.${table} WHERE aggregate_id IN (${gone})`, JSON.stringify(members)),
  }))
}

/** A permanent delete has no copy to put back, so once it has taken a session it can only go on. */
export function isPastReturn({ db, store }: Workspace, entry: TrashEntry): boolean {
  const table = store.dialect.sessionTable
  if (!entry.permanent || !entry.tables.some((saved) => saved.table === table)) return false
  const taken = `SELECT 1 FROM ${copyTable(table)} WHERE _entry = ? AND id NOT IN (SELECT id FROM main.${table})`
  return db.get(taken, entry.entryId) !== undefined
}

/**
 * Deletes from the store the rows that an entry has saved, and the events of their deletion. It is safe to run again.
 * It throws a `UserError` if the session turns out to be in use. `onWrite` is called before rows can start to go.
 */
export async function removeSaved(
  workspace: Workspace,
  entry: TrashEntry,
  onWrite: () => void = () => {},
): Promise<void> {
  const { db, store, guard, host, writer } = workspace
  // The rows are overwritten now, since nothing could find them in the file when the trash is emptied.
  db.exec('PRAGMA main.secure_delete = ON')
  const owned = ownedRows(store.schema)
  const saved = entry.tables.filter(({ table }) => table !== 'project' && store.schema.has(table))
  const small = entry.bytes <= SMALL_BYTES && saved.reduce((sum, { rows }) => sum + rows, 0) <= SMALL_ROWS

  const verify = (whole: boolean): void => {
    guard.check([entry], 'delete')
    const tables = whole ? owned : owned.filter(({ table }) => SIGNAL_TABLES.includes(table))
    // On one view of the store, or a delete by the host between two reads would look like new work.
    if (store.db.transaction(() => copyIsComplete(workspace, entry, tables))) return
    throw new UserError(`${nameOf(entry)} changed while it was being deleted, so it was kept; try again.`)
  }
  const verifyBeforeWriting = (whole: boolean): void => {
    verify(whole)
    onWrite()
  }

  const committed = isPastReturn(workspace, entry)
  await guard.refresh([entry.id])
  if (!small && !committed) verify(true)

  // A large session is thinned out before the host gets it, as the host deletes in one transaction on its only thread.
  // That needs a copy to fall back on.
  const suitsHost = small || (!entry.permanent && entry.members.length <= HOST_TREE_LIMIT)
  let removedByHost = false
  if (host && suitsHost && !committed && findSession(store, entry.id)) {
    const bulk = saved.filter(({ table }) => !SIGNAL_TABLES.includes(table))
    // The host's delete overwrites nothing, so what is to be erased is taken out first.
    if (!small || entry.permanent)
      await writer.run(deleteSteps(workspace, entry, bulk), () => verifyBeforeWriting(false))
    verifyBeforeWriting(true)
    removedByHost = await host.remove(entry.id, entry.members.length)
  }

  // The sessions' own rows go first: from then on the host neither shows them nor can add to them.
  const sessionsFirst = saved.toSorted(
    (a, b) => Number(b.table === store.dialect.sessionTable) - Number(a.table === store.dialect.sessionTable),
  )
  await writer.run(
    [...deleteSteps(workspace, entry, sessionsFirst), ...lateEventSteps(workspace, entry)],
    (stepsDone) => {
      if (stepsDone === 0 && !removedByHost && !committed) verifyBeforeWriting(small)
    },
  )
  workspace.unannounced ||= !removedByHost
}
