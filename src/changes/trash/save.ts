import type { Session } from '../../model/session.ts'
import { storedMessageCount } from '../../opencode/messages/conversation.ts'
import { ownedRows, sharedRows, type TableRows, WITH_MEMBERS } from '../../opencode/rows/ownership.ts'
import { treeWithV1Remains } from '../../opencode/sessions/tree.ts'
import { columnList, quote, rowBytes } from '../../sqlite/sql.ts'
import { addEntry, type SavedTable, type TrashEntry } from '../../state/trash.ts'
import { copyTable, ensureCopyTable } from '../../state/undo-format.ts'
import { number } from '../../support/narrow.ts'
import { stateDir } from '../../support/paths.ts'
import { requireSpace } from '../../support/private-files.ts'
import type { Workspace } from '../workspace/workspace.ts'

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

  return trees.map(({ root, members }, index) => {
    return addEntry(db, { ...root, state: 'deleting', permanent }, (entryId) => {
      let bytes = 0
      const tables = sources.flatMap((source): SavedTable[] => {
        task.progress('Saving to the trash', index, trees.length)
        const { table, columns, key } = source
        const { changes: rows } = db.run(
          `${WITH_MEMBERS} INSERT INTO ${copyTable(table)} (_entry, _bytes, ${columnList(columns)})
           SELECT ?, ${source.size}, ${columnList(columns)} ${from(source)}`,
          JSON.stringify(members),
          entryId,
        )
        if (rows === 0) return []
        bytes += number(db.value(`SELECT sum(_bytes) FROM ${copyTable(table)} WHERE _entry = ?`, entryId))
        return [{ table, columns, key, rows }]
      })
      return { members, tables, bytes, messages: storedMessageCount(store, members) }
    })
  })
}
