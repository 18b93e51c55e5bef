import type { Named } from '../../model/naming.ts'
import { quoted } from '../../model/naming.ts'
import { ownedRows, SESSION_TABLES, V1_ONLY_TABLES, WITH_MEMBERS } from '../../opencode/rows/ownership.ts'
import type { Step } from '../../sqlite/paced-writer.ts'
import { columnList, quote, validJson } from '../../sqlite/sql.ts'
import { forgetSeen } from '../../state/history.ts'
import { type SavedTable, setEntryState, type TrashEntry, versionsInTrash } from '../../state/trash.ts'
import { copyTable } from '../../state/undo-format.ts'
import { plural } from '../../support/format.ts'
import { number } from '../../support/narrow.ts'
import type { Workspace } from '../workspace/workspace.ts'
import { chunkSteps, dropEntries, IN_CHUNK } from './copies.ts'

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

function insertSteps({ db, store }: Workspace, entry: TrashEntry, saved: SavedTable, triggers: Trigger[]): Step[] {
  const { table } = saved
  const columns = store.schema.columns(table).filter(({ name, required }) => required || saved.columns.includes(name))
  const values = columns.map(({ name, type }) => {
    if (!saved.columns.includes(name)) return /int|real|num/i.test(type) ? '0' : `''`
    const trigger = triggers.find(({ column, becomes }) => column === name && becomes)
    return trigger ? `CASE WHEN ${trigger.when} THEN ${trigger.becomes} ELSE ${quote(name)} END` : quote(name)
  })

  const tests = [IN_CHUNK, ...triggers.filter(({ becomes }) => !becomes).map(({ when }) => `NOT (${when})`)]
  if (store.schema.primaryKey(table).length === 0) {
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
export async function putBack(workspace: Workspace, entry: TrashEntry, { disarm }: { disarm: boolean }): Promise<void> {
  const { store } = workspace
  // The sessions' own rows go last, so that the host never sees part of a conversation.
  const rank = ({ table }: SavedTable): number => SESSION_TABLES.indexOf(table)
  const steps = entry.tables
    .filter(({ table }) => store.schema.has(table))
    .sort((a, b) => rank(a) - rank(b))
    .flatMap((saved) => insertSteps(workspace, entry, saved, disarm ? triggersOf(saved) : []))
  await workspace.writer.run(steps)
  workspace.unannounced = true
}

function countSaved({ db }: Workspace, entry: TrashEntry, table: string, test: string): number {
  return number(db.value(`SELECT count(*) FROM ${copyTable(table)} WHERE _entry = ? AND ${test}`, entry.entryId))
}

/** What differs from how the session was, for the user. */
function returnNotes(workspace: Workspace, entry: TrashEntry): string[] {
  const remarks = entry.tables.flatMap((saved) => {
    const count = (test: string): number => countSaved(workspace, entry, saved.table, test)
    const disarmed = triggersOf(saved).flatMap(({ when, note }) => (count(when) > 0 ? [note(count(when))] : []))
    const queued = count(QUEUED_INPUT[saved.table] ?? '0')
    return queued > 0
      ? [`it has ${plural(queued, 'queued input')}, which OpenCode will send with its next turn`]
      : disarmed
  })
  return remarks.length > 0 ? [`${quoted(entry.label)} is back, and ${remarks.join('; ')}.`] : []
}

/** Tables whose saved rows are not all in the store: the table is gone, or other rows have taken their keys. */
function tablesNotPutBack(workspace: Workspace, entry: TrashEntry): string[] {
  const { db, store } = workspace
  const owned = new Map(ownedRows(store.schema).map(({ table, where }) => [table, where]))
  return entry.tables
    .filter((saved) => {
      const where = owned.get(saved.table)
      if (where === undefined) return !store.schema.has(saved.table)
      const leftOut = triggersOf(saved).find(({ becomes }) => !becomes)
      const expected = saved.rows - (leftOut ? countSaved(workspace, entry, saved.table, leftOut.when) : 0)
      const count = `${WITH_MEMBERS} SELECT count(*) FROM main.${quote(saved.table)} WHERE ${where}`
      return number(db.value(count, JSON.stringify(entry.members))) < expected
    })
    .map(({ table }) => table)
}

/** Puts back entries that are marked as `restoring`, and drops those that the store then has whole. */
export async function finishUndelete(workspace: Workspace, entries: readonly TrashEntry[]): Promise<void> {
  const { db, notes } = workspace
  const whole: TrashEntry[] = []
  for (const entry of entries) {
    await putBack(workspace, entry, { disarm: true })
    notes.push(...returnNotes(workspace, entry))
    const missing = tablesNotPutBack(workspace, entry)
    if (missing.length === 0) whole.push(entry)
    else {
      setEntryState(db, [entry], 'deleted')
      notes.push(
        `Rows of ${quoted(entry.label)} no longer fit in ${missing.join(', ')}, so its copy stays in the trash too.`,
      )
    }
  }
  if (entries.length > 0)
    forgetSeen(
      db,
      entries.flatMap(({ members }) => members),
    )
  dropEntries(db, whole)
}

const V1_HISTORY = [...V1_ONLY_TABLES, 'event_sequence', 'event']

/** Ends the undo of a recovery. The delete that began it also took the v1 rows, which were there before. */
export async function strandAgain(workspace: Workspace, sessions: readonly Named[]): Promise<void> {
  for (const entry of sessions.flatMap(({ id }) => versionsInTrash(workspace.db, id).slice(0, 1))) {
    const tables = entry.tables.filter(({ table }) => V1_HISTORY.includes(table))
    if (workspace.store.migrated && tables.some(({ table }) => table === 'session')) {
      await putBack(workspace, { ...entry, tables }, { disarm: false })
    }
    forgetSeen(workspace.db, entry.members)
  }
}
