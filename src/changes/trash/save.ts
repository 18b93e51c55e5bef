import type { Session } from '../../store/model.ts'
import { ownedRows, sharedRows, type TableRows, WITH_MEMBERS } from '../../store/ownership.ts'
import { columnList, JSON_LIST, quote, rowBytes } from '../../store/sql.ts'
import type { Store } from '../../store/store.ts'
import { treeIds, treeWithV1Remains } from '../../store/tree.ts'
import { number } from '../../support/narrow.ts'
import { stateDir } from '../../support/paths.ts'
import { requireSpace } from '../../support/private-files.ts'
import { recordHeld } from '../held.ts'
import type { Workspace } from '../workspace.ts'
import { copyTable, ensureCopyTable } from './copies.ts'
import { type SavedTable, selectEntries, type TrashEntry } from './entries.ts'

export function treeMessages(store: Store, members: readonly string[]): number {
  return members.reduce((sum, id) => sum + store.dialect.messageCount(id), 0)
}

/** Copies sessions, each with its sub-agents, into the trash from one view of the store. Call it in a transaction. */
export function saveToTrash(
  { db, store, task }: Workspace,
  roots: readonly Session[],
  permanent: boolean,
): TrashEntry[] {
  const { schema } = store
  const owned = ownedRows(schema)
  const sources = [...owned, ...sharedRows(schema, owned)].map((rows) => {
    const all = schema.columnNames(rows.table)
    const primary = schema.primaryKey(rows.table)
    const key = primary.length > 0 ? primary : all
    return { ...rows, key, columns: permanent ? key : all, size: rowBytes(all) }
  })
  const from = ({ table, where }: TableRows): string => `FROM main.${quote(table)} WHERE ${where}`
  const trees = roots.map((root) => ({ root, members: treeWithV1Remains(store, root.id) }))

  if (!permanent) {
    const everyone = JSON.stringify(trees.flatMap(({ members }) => members))
    const sizes = sources.map((source) =>
      number(db.value(`${WITH_MEMBERS} SELECT sum(${source.size}) ${from(source)}`, everyone)),
    )
    // The rows pass through the write-ahead log on their way in.
    requireSpace(stateDir(store.path), 2.2 * sizes.reduce((sum, size) => sum + size), 'the copy for the trash')
  }
  for (const { table, columns } of sources) ensureCopyTable(db, table, columns)

  return trees.flatMap(({ root, members }, index) => {
    const ids = JSON.stringify(members)
    recordHeld(db, members)
    const { rowid: entryId } = db.run(
      `INSERT INTO undo.trash (session, state, permanent, label, directory, messages, time, members, tables, bytes)
       VALUES (?, 'deleting', ?, ?, ?, ?, ?, ?, '[]', 0)`,
      root.id,
      Number(permanent),
      root.label,
      root.directory,
      treeMessages(store, members),
      Date.now(),
      ids,
    )
    let bytes = 0
    const tables = sources.flatMap((source): SavedTable[] => {
      task.progress('Saving to the trash', index, trees.length)
      const { table, columns, key } = source
      const { changes: rows } = db.run(
        `${WITH_MEMBERS} INSERT INTO ${copyTable(table)} (_entry, _bytes, ${columnList(columns)})
         SELECT ?, ${source.size}, ${columnList(columns)} ${from(source)}`,
        ids,
        entryId,
      )
      if (rows === 0) return []
      bytes += number(db.value(`SELECT sum(_bytes) FROM ${copyTable(table)} WHERE _entry = ?`, entryId))
      return [{ table, columns, key, rows }]
    })
    db.run('UPDATE undo.trash SET tables = ?, bytes = ? WHERE id = ?', JSON.stringify(tables), bytes, entryId)
    return selectEntries(db, 'WHERE id = ?', entryId)
  })
}

/** Longer values are compared by length and by the row's other columns, which include its time of change. */
const COMPARED_BYTES = 1024

const EVENT_TABLES = ['event', 'event_sequence']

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
