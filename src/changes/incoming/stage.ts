import type { TableRow } from '../../opencode/rows/transfer.ts'
import type { SqlValue } from '../../sqlite/database.ts'
import { columnList } from '../../sqlite/sql.ts'
import { addEntry, type EntryContent, type SavedTable, type TrashEntry } from '../../state/trash.ts'
import { copyTable, ensureCopyTable } from '../../state/undo-format.ts'
import { text } from '../../support/narrow.ts'
import type { Workspace } from '../workspace/workspace.ts'

const sizeOf = (value: SqlValue): number =>
  typeof value === 'string' || value instanceof Uint8Array ? value.length : 8

/**
 * Saves a tree's rows as a trash entry that is on its way back. From the commit on, the next change finishes the
 * recovery if this one is killed. Call it in a transaction.
 */
export function stage(
  workspace: Workspace,
  tree: Pick<TrashEntry, 'id' | 'label' | 'directory'>,
  rows: Iterable<TableRow>,
): TrashEntry {
  return addEntry(workspace.db, { ...tree, state: 'restoring', permanent: false }, (entryId) =>
    copyRows(workspace, entryId, rows),
  )
}

function copyRows({ db, store }: Workspace, entryId: number, rows: Iterable<TableRow>): EntryContent {
  const tables = new Map<string, SavedTable & { insert: string }>()
  const members: string[] = []
  let total = 0
  let messages = 0

  for (const { table, row } of rows) {
    if (!store.schema.has(table)) continue
    let saved = tables.get(table)
    if (!saved) {
      const columns = store.schema.columnNames(table).filter((name) => name in row)
      const primary = store.schema.primaryKey(table)
      const insert = `INSERT INTO ${copyTable(table)} (_entry, _bytes, ${columnList(columns)}) VALUES (?, ?${', ?'.repeat(columns.length)})`
      ensureCopyTable(db, table, columns)
      saved = { table, columns, key: primary.length > 0 ? primary : columns, rows: 0, insert }
      tables.set(table, saved)
    }
    const values = saved.columns.map((name) => (row[name] ?? null) as SqlValue)
    const bytes = values.reduce((sum: number, value) => sum + sizeOf(value), 0)
    db.run(saved.insert, entryId, bytes, ...values)
    saved.rows++
    total += bytes
    if (table === store.reader.messageTable && row.type !== 'idle') messages++
    if (table === store.reader.sessionTable) members.push(text(row.id))
  }

  return { members, messages, bytes: total, tables: Array.from(tables.values(), ({ insert: _, ...saved }) => saved) }
}
