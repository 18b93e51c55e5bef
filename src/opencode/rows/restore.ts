// Puts saved rows back into the store.

import type { SavedTable } from '../../sqlite/copies.ts'
import { chunkSteps, copyTable, IN_CHUNK } from '../../sqlite/copies.ts'
import type { Step } from '../../sqlite/paced-writer.ts'
import { columnList, quote, validJson } from '../../sqlite/sql.ts'
import { plural } from '../../support/format.ts'
import { number } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'
import { EVENT_TABLES, ownedRows, SESSION_TABLES, V1_ONLY_TABLES, WITH_MEMBERS } from './ownership.ts'
import type { SavedTree } from './save.ts'

/** Something in a saved session that would start paid work by itself, and how it comes back instead. */
interface Trigger {
  table: string
  column: string
  when: string
  /** The column's new value. Without one the row stays out. */
  becomes?: string
  note(count: number): string
}

/** The kinds for which the host only ever adds a note to the session. */
const IS_INERT_JOB = `coalesce(${validJson('recovery')} ->> 'kind', '') IN ('shell', 'image')`

const TRIGGERS: Trigger[] = [
  {
    table: 'session_v2',
    column: 'time_suspended',
    when: 'time_suspended IS NOT NULL',
    becomes: 'NULL',
    note: () => 'its run claim was cleared, so the interrupted turn will not resume',
  },
  {
    table: 'schedule',
    column: 'status',
    when: `status = 'active'`,
    becomes: `'paused'`,
    note: (count) => `${plural(count, 'schedule')} came back paused`,
  },
  // At its next start the host wakes the parent for any sub-agent's row, even a finished one, and later releases resume more.
  {
    table: 'job',
    column: 'recovery',
    when: `NOT ${IS_INERT_JOB}`,
    note: (count) => `${plural(count, 'background job')} will not be resumed`,
  },
  {
    table: 'job',
    column: 'status',
    when: `status = 'running' AND ${IS_INERT_JOB}`,
    becomes: `'cancelled'`,
    note: (count) => `${plural(count, 'unfinished background job')} came back cancelled`,
  },
]

const QUEUED_INPUT: Record<string, string> = {
  session_inbox: '1',
  session_pending: '1',
  session_input: 'promoted_seq IS NULL',
}

function triggersOf({ table, columns }: SavedTable): Trigger[] {
  return TRIGGERS.filter((trigger) => trigger.table === table && columns.includes(trigger.column))
}

function insertSteps(store: Store, entry: SavedTree, saved: SavedTable, triggers: Trigger[]): Step[] {
  const { db, schema } = internals(store)
  const { table } = saved
  const columns = schema.columns(table).filter(({ name, required }) => required || saved.columns.includes(name))
  const values = columns.map(({ name, type }) => {
    if (!saved.columns.includes(name)) return /int|real|num/i.test(type) ? '0' : `''`
    const trigger = triggers.find(({ column, becomes }) => column === name && becomes)
    return trigger ? `CASE WHEN ${trigger.when} THEN ${trigger.becomes} ELSE ${quote(name)} END` : quote(name)
  })

  const tests = [IN_CHUNK, ...triggers.filter(({ becomes }) => !becomes).map(({ when }) => `NOT (${when})`)]
  if (schema.primaryKey(table).length === 0) {
    const same = saved.key.map((name) => `stored.${quote(name)} IS copy.${quote(name)}`).join(' AND ')
    tests.push(`NOT EXISTS (SELECT 1 FROM main.${quote(table)} stored WHERE ${same})`)
  }
  return chunkSteps(
    db,
    entry,
    saved,
    `INSERT INTO main.${quote(table)} (${columnList(columns.map(({ name }) => name))})
     SELECT ${values.join(', ')} FROM ${copyTable(table)} copy WHERE ${tests.join(' AND ')} ORDER BY _row ON CONFLICT DO NOTHING`,
  )
}

/** Inserts the saved rows that the store lacks, so it is safe to run again. `disarm` keeps them from starting work. */
export function restoreSteps(store: Store, entry: SavedTree, { disarm }: { disarm: boolean }): Step[] {
  // The sessions' own rows go last, so that the host never sees part of a conversation.
  const rank = ({ table }: SavedTable): number => SESSION_TABLES.indexOf(table)
  return entry.tables
    .filter(({ table }) => internals(store).schema.has(table))
    .sort((a, b) => rank(a) - rank(b))
    .flatMap((saved) => insertSteps(store, entry, saved, disarm ? triggersOf(saved) : []))
}

/** What a migrated store's v1 tables had of a tree, if anything. */
export function v1RowsOf(store: Store, entry: SavedTree): SavedTree | undefined {
  const tables = entry.tables.filter(({ table }) => [...V1_ONLY_TABLES, ...EVENT_TABLES].includes(table))
  return internals(store).migrated && tables.some(({ table }) => table === 'session') ? { ...entry, tables } : undefined
}

function countSaved(store: Store, entry: SavedTree, table: string, test: string): number {
  return number(
    internals(store).db.value(`SELECT count(*) FROM ${copyTable(table)} WHERE _entry = ? AND ${test}`, entry.entryId),
  )
}

/** How a tree that is back differs from how it was, a clause each. */
export function restoreRemarks(store: Store, entry: SavedTree): string[] {
  return entry.tables.flatMap((saved) => {
    const count = (test: string): number => countSaved(store, entry, saved.table, test)
    const disarmed = triggersOf(saved).flatMap(({ when, note }) => (count(when) > 0 ? [note(count(when))] : []))
    const queued = count(QUEUED_INPUT[saved.table] ?? '0')
    return queued > 0
      ? [`it has ${plural(queued, 'queued input')}, which OpenCode will send with its next turn`]
      : disarmed
  })
}

/** Tables whose saved rows are not all in the store: the table is gone, or other rows have taken their keys. */
export function tablesNotRestored(store: Store, entry: SavedTree): string[] {
  const { db, schema } = internals(store)
  const owned = new Map(ownedRows(schema).map(({ table, where }) => [table, where]))
  return entry.tables
    .filter((saved) => {
      const where = owned.get(saved.table)
      if (where === undefined) return !schema.has(saved.table)
      const leftOut = triggersOf(saved).find(({ becomes }) => !becomes)
      const expected = saved.rows - (leftOut ? countSaved(store, entry, saved.table, leftOut.when) : 0)
      const count = `${WITH_MEMBERS} SELECT count(*) FROM main.${quote(saved.table)} WHERE ${where}`
      return number(db.value(count, JSON.stringify(entry.members))) < expected
    })
    .map(({ table }) => table)
}
