// Working through the trash's copies of rows a piece at a time.

import type { Database } from '../../sqlite/database.ts'
import type { Step } from '../../sqlite/paced-writer.ts'
import { type SavedTable, setEntryState, type TrashEntry } from '../../state/trash.ts'
import { copyTable } from '../../state/undo-format.ts'
import { number } from '../../support/narrow.ts'

const CHUNK_ROWS = 200
const CHUNK_BYTES = 2 * 1024 * 1024

/** In a statement given to `chunkSteps`: the copies that one step covers. */
export const IN_CHUNK = '_entry = ? AND _row BETWEEN ? AND ?'

/** Runs `sql` over one table's saved rows, a few at a time. A very large row has a step to itself. */
export function chunkSteps(db: Database, { entryId }: TrashEntry, { table }: SavedTable, sql: string): Step[] {
  const chunks: { first: number; last: number; rows: number; bytes: number }[] = []
  for (const row of db.iterate(
    `SELECT _row, _bytes FROM ${copyTable(table)} WHERE _entry = ? ORDER BY _row`,
    entryId,
  )) {
    const [last, bytes] = [number(row._row), number(row._bytes)]
    const chunk = chunks.at(-1)
    if (chunk && chunk.rows < CHUNK_ROWS && chunk.bytes + bytes <= CHUNK_BYTES) {
      Object.assign(chunk, { last, rows: chunk.rows + 1, bytes: chunk.bytes + bytes })
    } else chunks.push({ first: last, last, rows: 1, bytes })
  }
  return chunks.map(({ first, last, bytes }) => ({ bytes, run: () => db.run(sql, entryId, first, last) }))
}

/** Drops copies a piece at a time, so that it needs almost no free space. */
export function dropEntries(db: Database, entries: readonly TrashEntry[]): void {
  const steps = entries.flatMap((entry) => [
    ...entry.tables.flatMap((saved) =>
      chunkSteps(db, entry, saved, `DELETE FROM ${copyTable(saved.table)} WHERE ${IN_CHUNK}`),
    ),
    { bytes: 0, run: () => db.run('DELETE FROM undo.trash WHERE id = ?', entry.entryId) },
  ])
  setEntryState(db, entries, 'erasing')
  for (let next = 0; next < steps.length; ) {
    db.transaction(() => {
      for (let bytes = 0; next < steps.length && bytes < CHUNK_BYTES; next++) {
        bytes += steps[next]?.bytes ?? 0
        steps[next]?.run()
      }
    })
  }
}
