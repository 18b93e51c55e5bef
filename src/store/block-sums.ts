// Narrows down which sessions have changed, in a third of the time that comparing each one's stamp takes.
import { number, text } from '../support/narrow.ts'
import type { Store } from './store.ts'

const BLOCKS = 64

/** A checksum for each block of rowids, keyed by the SQL that selects the ids of the block's sessions. */
export type BlockSums = Record<string, string>

/** It misses a title or directory changed to one of the same length, which only SQL does without a trace. */
export function blockSums({ db, schema, dialect }: Store): BlockSums | undefined {
  if (!schema.has('event_sequence')) return undefined
  const lengths = ['title', 'directory', 'project_id'].map(
    (name) => `coalesce(octet_length(${schema.columnOrNull(dialect.sessionTable, name)}), 0)`,
  )
  const tables = [
    { table: 'event_sequence', id: 'aggregate_id', value: 'seq' },
    { table: dialect.sessionTable, id: 'id', value: ['time_updated % 1000000007', ...lengths].join(' + ') },
  ]

  const sums: BlockSums = {}
  for (const { table, id, value } of tables) {
    const last = number(db.value(`SELECT max(rowid) FROM main.${table}`))
    const width = 2 ** Math.ceil(Math.log2(Math.max(1, (last + 1) / BLOCKS)))
    const sum = `SELECT count(*) || '/' || total((${value}) * (rowid % 97 + 1)) FROM main.${table} WHERE rowid BETWEEN ? AND ?`
    for (let first = 0; first <= last; first += width) {
      const range = [first, first + width - 1] as const
      sums[`SELECT ${id} FROM main.${table} WHERE rowid BETWEEN ${range.join(' AND ')}`] = text(db.value(sum, ...range))
    }
  }
  return sums
}

/** SQL for the ids of all sessions that may have changed. `earlier` is only compared with, never run. */
export function changedSince(earlier: Record<string, unknown>, sums: BlockSums): string {
  const changed = Object.keys(sums).filter((block) => earlier[block] !== sums[block])
  return changed.join(' UNION ALL ') || 'SELECT NULL WHERE 0'
}
