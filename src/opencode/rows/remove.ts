// Takes rows that have been saved out of the store.

import type { SavedTable } from '../../sqlite/copies.ts'
import { chunkSteps, copyTable, IN_CHUNK } from '../../sqlite/copies.ts'
import type { Step } from '../../sqlite/paced-writer.ts'
import { columnList, JSON_LIST, quote } from '../../sqlite/sql.ts'
import { internals } from '../internals.ts'
import { treeIds } from '../sessions/tree.ts'
import type { Store } from '../store.ts'
import { EVENT_TABLES, ownedRows, SESSION_TABLES, WITH_MEMBERS } from './ownership.ts'
import type { SavedTree } from './save.ts'
import { isSavedFrom } from './save.ts'

/** The host changes one of these with everything that it writes to a session. */
const SIGNAL_TABLES = [...SESSION_TABLES, 'event_sequence']

function deleteSteps(store: Store, entry: SavedTree, tables: SavedTable[]): Step[] {
  const { db, schema } = internals(store)
  return tables.flatMap((saved) => {
    const { table, key } = saved
    const copies = `FROM ${copyTable(table)} copy WHERE ${IN_CHUNK}`
    const match =
      schema.primaryKey(table).length > 0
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
function lateEventSteps(store: Store, { members }: SavedTree): Step[] {
  const { db, schema, reader } = internals(store)
  const gone = `SELECT id FROM member WHERE id NOT IN (SELECT id FROM main.${reader.sessionTable})`
  return EVENT_TABLES.filter((table) => schema.has(table, 'aggregate_id')).map((table) => ({
    bytes: 0,
    run: () =>
      db.run(`${WITH_MEMBERS} DELETE FROM main.${table} WHERE aggregate_id IN (${gone})`, JSON.stringify(members)),
  }))
}

/** Projects are saved so that they can come back, but are never taken. */
const removable = (store: Store, { tables }: SavedTree): SavedTable[] =>
  tables.filter(({ table }) => table !== 'project' && internals(store).schema.has(table))

/** Leaves the host only the sessions' own rows to delete. */
export function thinningSteps(store: Store, entry: SavedTree): Step[] {
  return deleteSteps(
    store,
    entry,
    removable(store, entry).filter(({ table }) => !SIGNAL_TABLES.includes(table)),
  )
}

/** The sessions' own rows go first: from then on the host neither shows them nor can add to them. */
export function removalSteps(store: Store, entry: SavedTree): Step[] {
  const isOwnRow = ({ table }: SavedTable): number => Number(table === internals(store).reader.sessionTable)
  const tables = removable(store, entry).sort((a, b) => isOwnRow(b) - isOwnRow(a))
  return [...deleteSteps(store, entry, tables), ...lateEventSteps(store, entry)]
}

/** Whether one of the saved sessions is no longer in the store. */
export function hasBegunToGo(store: Store, entry: SavedTree): boolean {
  const { db, reader } = internals(store)
  const table = reader.sessionTable
  const taken = `SELECT 1 FROM ${copyTable(table)} WHERE _entry = ? AND id NOT IN (SELECT id FROM main.${table})`
  return isSavedFrom(store, entry) && db.get(taken, entry.entryId) !== undefined
}

/** Longer values are compared by length and by the row's other columns, which include its time of change. */
const COMPARED_BYTES = 1024

/** Whether all that the store now holds for these sessions is in the copy. A quick look is at the rows that signal a write. */
export function isAllSaved(store: Store, entry: SavedTree, look: 'quick' | 'whole'): boolean {
  const { db, schema, reader } = internals(store)
  const tables = ownedRows(schema).filter(({ table }) => look === 'whole' || SIGNAL_TABLES.includes(table))
  const members = JSON.stringify([...new Set([...entry.members, ...treeIds(store, entry.id)])])
  const present = db.column(`SELECT id FROM main.${reader.sessionTable} WHERE id IN ${JSON_LIST}`, members)
  return tables.every(({ table, where }) => {
    // The host logs its own delete of a session as one more event, which is no new work.
    const ids = EVENT_TABLES.includes(table) ? JSON.stringify(present) : members
    const columns = entry.tables
      .find((saved) => saved.table === table)
      ?.columns.filter((name) => schema.has(table, name))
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
