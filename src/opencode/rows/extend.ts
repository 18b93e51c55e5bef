// Adds to a session the rows that a longer version of it has, and takes them out again.

import { asSqlValue, type Row, type SqlValue } from '../../sqlite/database.ts'
import type { Step } from '../../sqlite/paced-writer.ts'
import { columnList, quote } from '../../sqlite/sql.ts'
import { UserError } from '../../support/errors.ts'
import { number, optionalNumber, text } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import type { Missing } from '../messages/continuation.ts'
import { revertedMessageId } from '../messages/conversation.ts'
import { hasSession, realTitle } from '../sessions/lookup.ts'
import type { Store } from '../store.ts'

/** One row that an extension writes. */
export interface RowChange {
  table: string
  key: Row
  /** What it held before. Null for a row that is added. */
  old: Row | null
  /** For the session's own row, which others change too: the values that are set. */
  set?: Row
}

export interface Extension {
  changes: RowChange[]
  /** A message is one step with its parts and images, so the session is sound between any two. */
  steps: Step[]
}

interface RowWrite extends RowChange {
  /** Read only when it is written, so that one row is in memory at a time. Undefined removes the row. */
  read(): Row | undefined
}

const matching = (key: Row): string =>
  Object.keys(key)
    .map((name) => `${quote(name)} = ?`)
    .join(' AND ')
const valuesOf = (row: Row): SqlValue[] => Object.values(row).map(asSqlValue)

function select(store: Store, table: string, key: Row, columns = '*'): Row[] {
  const { db, schema } = internals(store)
  const sql = `SELECT ${columns} FROM ${quote(table)} WHERE ${matching(key)}`
  return schema.has(table) ? db.all(sql, ...valuesOf(key)) : []
}

function put(store: Store, table: string, key: Row, row: Row | null | undefined): void {
  const { db, schema } = internals(store)
  const unused = table === 'blob' ? 'AND NOT EXISTS (SELECT 1 FROM main.blob_ref WHERE hash = blob.hash)' : ''
  const removed = db.run(`DELETE FROM main.${quote(table)} WHERE ${matching(key)} ${unused}`, ...valuesOf(key))
  if (!row || (removed.changes === 0 && select(store, table, key, '1').length > 0)) return
  const columns = schema.columnNames(table).filter((name) => name in row)
  const sql = `INSERT INTO main.${quote(table)} (${columnList(columns)}) VALUES (${columns.map(() => '?')})`
  db.run(sql, ...columns.map((name) => asSqlValue(row[name])))
}

function setValues(store: Store, { table, key }: RowChange, values: Row): void {
  for (const [name, value] of Object.entries(values)) {
    const sql = `UPDATE main.${quote(table)} SET ${quote(name)} = ? WHERE ${matching(key)}`
    internals(store).db.run(sql, asSqlValue(value), ...valuesOf(key))
  }
}

/** OpenCode numbers its next message from this counter, and our caches see a write by it. It never goes back. */
export function counterStep(store: Store, id: string, least = 0): Step {
  const { db, schema, adapter } = internals(store)
  const run = (): void => {
    if (!schema.has('event_sequence')) return
    if (adapter.tables.countsWrites(schema))
      db.run('INSERT OR IGNORE INTO main.event_sequence (aggregate_id, seq) VALUES (?, 0)', id)
    db.run('UPDATE main.event_sequence SET seq = max(seq + 1, ?) WHERE aggregate_id = ?', least, id)
  }
  return { bytes: 0, run }
}

/** After rows were changed in place, so that the next backup and sync see it. Ids of no shown session are passed over. */
export const countAsWritten = (store: Store, ids: readonly string[]): Step[] =>
  [...new Set(ids)].filter((id) => hasSession(store, id)).map((id) => counterStep(store, id))

/** Gives arriving messages numbers that none of the session's own marks, notes and queued input has. */
class Numbering {
  readonly #taken: Map<string, number>
  readonly #used: Set<number>
  last: number

  constructor(store: Store, session_id: string) {
    const { tables } = internals(store).adapter
    const numbers = (table: string, column: string): [string, number][] =>
      select(store, table, { session_id }, `id, ${column} AS seq`).map((row) => [text(row.id), number(row.seq)])
    const queued = tables.queues.flatMap(({ table, order }) =>
      internals(store).schema.has(table, order) ? numbers(table, order) : [],
    )
    this.#taken = new Map(numbers('session_message', 'seq'))
    this.#used = new Set(this.#taken.values())
    const [counter] = select(store, 'event_sequence', { aggregate_id: session_id }, 'seq')
    this.last = [...this.#taken, ...queued].reduce((most, [, seq]) => Math.max(most, seq), number(counter?.seq))
  }

  place({ id, replaces, after }: Missing): number {
    const own = this.#taken.get(id)
    if (replaces && own !== undefined) return own
    const gap = (this.#taken.get(after ?? '') ?? Infinity) + 1
    const seq = gap < this.last && !this.#used.has(gap) ? gap : ++this.last
    this.#used.add(seq)
    return seq
  }
}

/** `longer` has the session in the store's own form, and `missing` is what it adds. */
export function planExtension(store: Store, longer: Store, id: string, missing: readonly Missing[]): Extension {
  const { schema, adapter } = internals(store)
  const numbering = new Numbering(store, id)

  /** Makes the store's rows with these values those of the longer version. */
  const mirror = (table: string, where: Row, renumbered: Row = {}): RowWrite[] => {
    if (!schema.has(table)) return []
    const primary = schema.primaryKey(table)
    const keys = [store, longer].flatMap((side) => select(side, table, where, columnList(primary)))
    return [...new Map(keys.map((key) => [JSON.stringify(key), key])).values()].map((key) => {
      const [old = null] = select(store, table, key)
      if (old && Object.entries({ ...where, session_id: id }).some(([name, value]) => old[name] !== value))
        throw new UserError(`The longer version of ${id} uses ids that belong to other messages here.`)
      return { table, key, old, read: () => select(longer, table, key).map((row) => ({ ...row, ...renumbered }))[0] }
    })
  }
  const images = (message_id: string): RowWrite[] =>
    select(longer, 'blob_ref', { session_id: id, message_id }, 'hash').flatMap((key) =>
      select(store, 'blob', key, '1').length === 0 ? mirror('blob', key) : [],
    )

  const groups = missing.map((message) => {
    const seq = numbering.place(message)
    return [
      ...images(message.id),
      ...mirror('blob_ref', { session_id: id, message_id: message.id }, { seq }),
      ...mirror(adapter.tables.parts, { message_id: message.id }),
      ...mirror(adapter.tables.messages, { id: message.id }, { seq }),
      ...adapter.tables.queues.flatMap(({ table, order }) => mirror(table, { id: message.id }, { [order]: seq })),
    ]
  })
  // An export has no list of todos, which is no reason to clear this one.
  if (select(longer, 'todo', { session_id: id }, '1').length > 0) groups.push(mirror('todo', { session_id: id }))

  const own = ownRowChange(store, longer, id)
  const bytes = longer.reader.conversationBytes(id) / Math.max(1, longer.reader.messageCount(id))
  const write = (writes: RowWrite[]): Step => ({
    bytes,
    run() {
      for (const { table, key, read } of writes) put(store, table, key, read())
    },
  })
  return {
    changes: [...groups.flat().map(({ table, key, old }) => ({ table, key, old })), own],
    steps: [
      counterStep(store, id, numbering.last),
      ...groups.map(write),
      { bytes: 0, run: () => setValues(store, own, own.set ?? {}) },
      counterStep(store, id),
    ],
  }
}

/** Totals and times, which only grow as a conversation goes on. */
const GROWING = /^(cost|tokens_\w+|time_(updated|busy|idle))$/
/** What the last turn left. */
const LATEST = ['agent', 'model', 'idle_outcome']

/** The session keeps its folder, its title and its place in or out of the archive. */
function ownRowChange(store: Store, longer: Store, id: string): RowChange {
  const table = internals(store).reader.sessionTable
  const columns = internals(store)
    .schema.columnNames(table)
    .filter((name) => GROWING.test(name) || LATEST.includes(name) || name === 'title')
    .filter((name) => internals(longer).schema.has(table, name))
  const [ours = {}, theirs = {}] = [store, longer].flatMap((side) => select(side, table, { id }, columnList(columns)))
  const isTaken = (name: string): boolean => {
    if (name === 'title') return realTitle(ours.title) === null && realTitle(theirs.title) !== null
    if (GROWING.test(name)) return (optionalNumber(theirs[name]) ?? -1) > (optionalNumber(ours[name]) ?? -1)
    return theirs[name] !== null && theirs[name] !== ours[name]
  }
  const taken = columns.filter(isTaken)
  const pick = (row: Row): Row => Object.fromEntries(taken.map((name) => [name, row[name]]))
  const [old, set] = [pick(ours), pick(theirs)]
  // The rest of a revert is about the files on the other machine.
  const messageID = revertedMessageId(longer, id)
  return messageID === null
    ? { table, key: { id }, old, set }
    : { table, key: { id }, old: { ...old, revert: null }, set: { ...set, revert: JSON.stringify({ messageID }) } }
}

/** The ids of the messages, stored or queued, that these changes write. */
export function messagesWritten(changes: readonly RowChange[]): string[] {
  return changes.flatMap(({ key, table, set }) =>
    typeof key.id === 'string' && !set && table !== 'part' ? key.id : [],
  )
}

/** Puts back what was there, the newest first. A value of the session's row that has changed again stays. */
export function retractionSteps(store: Store, id: string, changes: readonly RowChange[]): Step[] {
  const retract = (change: RowChange): void => {
    const { table, key, old, set } = change
    if (!internals(store).schema.has(table)) return
    if (!set) put(store, table, key, old)
    for (const [name, value] of Object.entries(set ?? {}))
      setValues(store, { ...change, key: { ...key, [name]: value } }, { [name]: old?.[name] })
  }
  return [...changes.toReversed().map((change) => ({ bytes: 0, run: () => retract(change) })), counterStep(store, id)]
}
