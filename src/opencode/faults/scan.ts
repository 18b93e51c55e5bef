// Reading a whole store for faults, in pieces that threads can share.

import type { Named } from '../../model/naming.ts'
import { pageFaults } from '../../sqlite/soundness.ts'
import { number } from '../../support/narrow.ts'
import type { Task } from '../../support/task.ts'
import { CATALOGUE } from '../catalogue.ts'
import { internals } from '../internals.ts'
import { readMessages } from '../messages/conversation.ts'
import type { Cell } from '../rows/cells.ts'
import { selectSessions } from '../sessions/lookup.ts'
import type { Store } from '../store.ts'
import { brokenCells, JSON_COLUMNS } from './broken-json.ts'
import { giantCells } from './giant-diffs.ts'
import { DAMAGED, UNREADABLE_TITLE } from './reading.ts'

/** Some rows of a table, by a condition and its parameters. */
export interface Stretch {
  table: string
  where: string
  values: (string | number)[]
}

const STRETCH_ROWS = 4000

/** Every row that holds JSON, or those of some sessions. The old tables of a migrated store count, as it may not be done. */
export function stretches(store: Store, sessionIds?: readonly string[]): Stretch[] {
  const { db, schema } = internals(store)
  return Object.keys(JSON_COLUMNS)
    .filter((table) => schema.has(table))
    .flatMap((table): Stretch[] => {
      const owner = CATALOGUE[table]?.session
      if (sessionIds) return owner ? sessionIds.map((id) => ({ table, where: `${owner} = ?`, values: [id] })) : []
      const end = (which: string): number => number(db.value(`SELECT ${which}(rowid) FROM ${table}`))
      const count = Math.ceil(number(db.value(`SELECT count(*) FROM ${table}`)) / STRETCH_ROWS)
      const [first, width] = [end('min'), Math.ceil((end('max') - end('min') + 1) / count)]
      return Array.from({ length: count }, (_, index) => ({
        table,
        where: 'rowid >= ? AND rowid < ?',
        values: [first + index * width, first + (index + 1) * width],
      }))
    })
}

export function scanStretch(store: Store, { table, where, values }: Stretch): { broken: Cell[]; giant: Cell[] } {
  return { broken: brokenCells(store, table, where, ...values), giant: giantCells(store, table, where, ...values) }
}

export const damagedPages = (store: Store): string[] => pageFaults(store.path, 'thorough')

/** The sessions of a damaged store that cannot be read in full, each with the number of its messages that cannot. */
export function unreadableCounts(store: Store, task: Task): { session: Named; messages: number }[] {
  const sessions = selectSessions(store, '')
  return sessions.flatMap(({ id, label, title }, index) => {
    task.progress('Looking for what is damaged', index, sessions.length)
    const damaged = readMessages(store, store.reader.messageIds(id)).filter(({ kind }) => kind === DAMAGED)
    const messages = damaged.toArray().length
    return messages > 0 || title === UNREADABLE_TITLE ? { session: { id, label }, messages } : []
  })
}
