import { copyTable } from '../../state/undo-format.ts'
import { EVENT_TABLES, type TableRows, WITH_MEMBERS } from '../../store/ownership.ts'
import { JSON_LIST, quote } from '../../store/sql.ts'
import { treeIds } from '../../store/tree.ts'
import type { Workspace } from '../workspace.ts'
import type { TrashEntry } from './entries.ts'

/** Longer values are compared by length and by the row's other columns, which include its time of change. */
const COMPARED_BYTES = 1024

/** Whether everything that the store now holds for these sessions, in `tables`, is in the copy. */
export function copyIsComplete({ db, store }: Workspace, entry: TrashEntry, tables: readonly TableRows[]): boolean {
  const members = JSON.stringify([...new Set([...entry.members, ...treeIds(store, entry.id)])])
  const present = db.column(`SELECT id FROM main.${store.dialect.sessionTable} WHERE id IN ${JSON_LIST}`, members)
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
