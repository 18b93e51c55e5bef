import { nameOf } from '../../model/naming.ts'
import { EVENT_TABLES, ownedRows, SESSION_TABLES, type TableRows, WITH_MEMBERS } from '../../opencode/rows/ownership.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import { treeIds } from '../../opencode/sessions/tree.ts'
import type { Step } from '../../sqlite/paced-writer.ts'
import { columnList, JSON_LIST, quote } from '../../sqlite/sql.ts'
import { recordSeen, retractTree } from '../../state/history.ts'
import type { SavedTable, TrashEntry } from '../../state/trash.ts'
import { setEntryState } from '../../state/trash.ts'
import { copyTable } from '../../state/undo-format.ts'
import { UserError } from '../../support/errors.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { chunkSteps, dropEntries, IN_CHUNK } from './copies.ts'
import { eraseEntries } from './erase.ts'
import { putBack } from './put-back.ts'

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
  const gone = `SELECT id FROM member WHERE id NOT IN (SELECT id FROM main.${store.reader.sessionTable})`
  return EVENT_TABLES.filter((table) => store.schema.has(table, 'aggregate_id')).map((table) => ({
    bytes: 0,
    run: () =>
      db.run(`${WITH_MEMBERS} DELETE FROM main.${table} WHERE aggregate_id IN (${gone})`, JSON.stringify(members)),
  }))
}

/** A permanent delete has no copy to put back, so once it has taken a session it can only go on. */
export function isPastReturn({ db, store }: Workspace, entry: TrashEntry): boolean {
  const table = store.reader.sessionTable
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
    if (store.transaction(() => copyIsComplete(workspace, entry, tables))) return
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
    (a, b) => Number(b.table === store.reader.sessionTable) - Number(a.table === store.reader.sessionTable),
  )
  await writer.run(
    [...deleteSteps(workspace, entry, sessionsFirst), ...lateEventSteps(workspace, entry)],
    (stepsDone) => {
      if (stepsDone === 0 && !removedByHost && !committed) verifyBeforeWriting(small)
    },
  )
  workspace.unannounced ||= !removedByHost
}

/** Gives a session back whatever a delete has taken so far. */
export async function abandonDelete(workspace: Workspace, entry: TrashEntry, recorded: boolean): Promise<void> {
  if (isPastReturn(workspace, entry)) throw new Error(`The permanent delete of ${entry.id} cannot be called off.`)
  if (!entry.permanent) await putBack(workspace, entry, { disarm: false })
  if (recorded) retractTree(workspace.db, entry.id)
  dropEntries(workspace.db, [entry])
}

export async function finishDelete(workspace: Workspace, entries: readonly TrashEntry[]): Promise<void> {
  const { trashed = [], erased = [] } = Object.groupBy(entries, ({ permanent }) => (permanent ? 'erased' : 'trashed'))
  workspace.db.transaction(() => {
    recordSeen(
      workspace.db,
      entries.flatMap(({ members }) => members),
    )
    setEntryState(workspace.db, trashed, 'deleted')
  })
  if (erased.length > 0) await eraseEntries(workspace, erased)
}

/** Longer values are compared by length and by the row's other columns, which include its time of change. */
const COMPARED_BYTES = 1024

/** Whether everything that the store now holds for these sessions, in `tables`, is in the copy. */
export function copyIsComplete({ db, store }: Workspace, entry: TrashEntry, tables: readonly TableRows[]): boolean {
  const members = JSON.stringify([...new Set([...entry.members, ...treeIds(store, entry.id)])])
  const present = db.column(`SELECT id FROM main.${store.reader.sessionTable} WHERE id IN ${JSON_LIST}`, members)
  return tables.every(({ table, where }) => {
    // The host logs its own delete of a session as one more event, which is no new work.
    const ids = EVENT_TABLES.includes(table) ? JSON.stringify(present) : members
    const columns = entry.tables
      .find((saved) => saved.table === table)
      ?.columns.filter((name) => store.schema.has(table, name))
    const stored = `FROM main.${quote(table)} WHERE ${where}`
    if (!columns) return !db.get(`${WITH_MEMBERS} SELECT 1 ${stored}`, ids)
    const values = columns
      .map(quote)
      .map((name) => `CASE WHEN octet_length(${name}) > ${COMPARED_BYTES} THEN octet_length(${name}) ELSE ${name} END`)
      .join(', ')
    const unsaved = `SELECT ${values} ${stored} EXCEPT SELECT ${values} FROM ${copyTable(table)} WHERE _entry = ?`
    return !db.get(`${WITH_MEMBERS} ${unsaved}`, ids, entry.entryId)
  })
}
