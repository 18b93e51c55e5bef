// Diffs that OpenCode keeps only to show them, and loads whole with their session, until it runs out of memory.

import type { SqlValue } from '../../sqlite/database.ts'
import { number, optionalText } from '../../support/narrow.ts'
import { type Cell, type NewValue, readRow, selectCells } from '../rows/cells.ts'
import type { Store } from '../store.ts'

/** A value counts as giant if its diffs come to more than this. */
export const GIANT_BYTES = 4 * 1024 * 1024

/** The revert stays staged, and keeps its list of files, so that it can still be taken back. */
const SLIM_REVERT = `json_replace(json_remove(revert, '$.diff'), '$.files', json((
  SELECT json_group_array(json(iif(file.type = 'object', json_replace(file.value, '$.patch', ''), json_quote(file.value))))
  FROM json_each(revert, '$.files') file)))`

const OF_SESSION = { revert: SLIM_REVERT, summary_diffs: 'NULL' }

/** By table and column, SQL for the value without its diffs. */
const SLIMMED: Record<string, Record<string, string>> = {
  session: OF_SESSION,
  session_v2: OF_SESSION,
  message: { data: `json_replace(data, '$.summary.diffs', json('[]'))` },
}

export function giantCells(store: Store, table: string, where: string, ...values: SqlValue[]): Cell[] {
  return Object.entries(SLIMMED[table] ?? {}).flatMap(([column, slim]) => {
    const isGiant = `CASE WHEN octet_length(${column}) > ${GIANT_BYTES} THEN typeof(${column}) = 'text' AND json_valid(${column}) END`
    return selectCells(store, table, column, `${where} AND ${isGiant}`, ...values).filter(
      (cell) => cell.bytes - number(readRow(store, cell, `octet_length(${slim}) AS bytes`).bytes) > GIANT_BYTES,
    )
  })
}

export function withoutDiffs(store: Store, cell: Cell): NewValue[] {
  const row = readRow(store, cell, `${SLIMMED[cell.table]?.[cell.column]} AS slim`)
  return 'slim' in row ? [{ cell, to: optionalText(row.slim) }] : []
}
