// The rows that a salvage could not read: taken from earlier copies where one has them, and otherwise stood in for.

import { asSqlValue, type Row } from '../../sqlite/database.ts'
import type { Gap, Salvage } from '../../sqlite/salvage/salvage.ts'
import type { PartialRow } from '../../sqlite/salvage/table.ts'
import { unlessDamaged } from '../../sqlite/soundness.ts'
import { columnList, quote } from '../../sqlite/sql.ts'
import { number, optionalText, strings, text } from '../../support/narrow.ts'
import { CATALOGUE, CREDENTIAL_TABLES } from '../catalogue.ts'
import { internals } from '../internals.ts'
import { writeCell } from '../rows/cells.ts'
import { countAsWritten } from '../rows/extend.ts'
import { SESSION_TABLES } from '../rows/ownership.ts'
import { sessionIds } from '../sessions/versions.ts'
import type { Store } from '../store.ts'
import { brokenCells, JSON_COLUMNS, mendJson } from './broken-json.ts'
import { type Copies, NO_COPIES } from './copies.ts'

/** `filled` from a copy, `cut` short, or `lost`. */
export type Fate = 'filled' | 'cut' | 'lost'

export interface Loss {
  /** Empty for a row that belongs to no session. */
  session: string
  /** What the row held, such as `message`. */
  noun: string
  id: string
  fate: Fate
  /** The file that it was filled from. */
  from?: string
}

export interface Losses {
  rows: Loss[]
  /** What may have lost rows of which nothing is known, in the same nouns. */
  uncertain: string[]
}

/** The host works these out afresh, or never reads them, and an older version would be wrong. */
const DERIVED = ['event', 'event_sequence', 'instruction_state', 'instruction_blob', 'session_context_epoch']
/** Other rows hang from these, or the host fails without them, so a lost one gets a stand-in. */
const NEEDED = [...Object.keys(JSON_COLUMNS), 'migration', 'data_migration']

const NOUNS: Record<string, string> = {
  session: 'session record',
  session_v2: 'session record',
  message: 'message',
  session_message: 'message',
  part: 'message part',
  session_part: 'message part',
  blob: 'image',
  todo: 'todo',
  project: 'project record',
}
const nounFor = (table: string): string =>
  NOUNS[table] ?? (CREDENTIAL_TABLES.includes(table) ? 'sign-in or share' : `${table} row`)

export function fillGaps(store: Store, { gaps, uncertain }: Salvage, copies: Copies): Losses {
  const { db, schema } = internals(store)
  const rows: Loss[] = []
  const standIns: [table: string, rowid: number][] = []
  const report = (table: string, row: Row, fate: Fate, from?: string): void => {
    const id = CREDENTIAL_TABLES.includes(table) ? '' : text(row[schema.primaryKey(table)[0] ?? ''])
    rows.push({ session: table === 'project' ? '' : ownerOf(store, table, row), noun: nounFor(table), id, fate, from })
  }

  function fill({ table, row, cutRowid }: Gap): void {
    const remove = (): unknown => db.run(`DELETE FROM ${quote(table)} WHERE rowid = ?`, cutRowid ?? null)
    if (DERIVED.includes(table)) return void remove()
    const copy = latestCopy(store, table, row, copies)
    if (copy || !NEEDED.includes(table)) remove()
    // The indexes are newer than any copy, and a backup has only some of a project's columns.
    if (copy && insert(store, table, { ...standIn(store, table, row), ...copy.row, ...row }) !== undefined) {
      report(table, copy.row, 'filled', copy.from)
      return
    }
    const rowid = NEEDED.includes(table) ? (cutRowid ?? insert(store, table, standIn(store, table, row))) : undefined
    if (rowid !== undefined) standIns.push([table, rowid])
    if (!table.endsWith('migration')) report(table, row, cutRowid !== undefined && rowid !== undefined ? 'cut' : 'lost')
  }

  // A stand-in for a session takes its folder from its project.
  for (const gap of gaps) if (gap.table === 'project') fill(gap)
  const others = gaps.filter(({ table }) => table !== 'project')
  for (const gap of [...Map.groupBy(others, ({ table, row }) => ownerOf(store, table, row)).values()].flat()) fill(gap)
  const unknown = uncertain.filter((table) => !DERIVED.includes(table))
  for (let last = Infinity, due = orphanings(store, unknown); due.length > 0 && due.length !== last; ) {
    for (const gap of due) fill(gap)
    ;[last, due] = [due.length, orphanings(store, unknown)]
  }
  for (const table of unknown) {
    for (const { row, from } of copiedRows(store, table, copies))
      if (insert(store, table, row) !== undefined) report(table, row, 'filled', from)
  }

  for (const [table, rowid] of standIns) {
    for (const cell of brokenCells(store, table, 'rowid = ?', rowid))
      for (const mended of mendJson(store, cell, NO_COPIES)) writeCell(store, mended.cell, mended.to)
  }
  settle(store, new Set([...gaps.map(({ table }) => table), ...uncertain]))
  const hit = unknown.length > 0 ? sessionIds(store) : rows.map(({ session }) => session)
  for (const step of countAsWritten(store, hit)) step.run()
  return { rows, uncertain: [...new Set(unknown.map(nounFor))] }
}

/** The row's rowid, or undefined if it could not go in. */
function insert(store: Store, table: string, row: Row): number | undefined {
  const { db, schema } = internals(store)
  const columns = schema.columnNames(table).filter((name) => row[name] !== undefined)
  // A stand-in is of no use without its key, or without knowing what it belongs to.
  const links = [...schema.primaryKey(table), ...schema.foreignKeys(table).flatMap((key) => key.columns)]
  if (links.some((name) => row[name] === '') || schema.primaryKey(table).some((name) => !(name in row)))
    return undefined
  const sql = `INSERT OR IGNORE INTO ${quote(table)} (${columnList(columns)}) VALUES (${columns.map(() => '?')})`
  const { changes, rowid } = db.run(sql, ...columns.map((name) => asSqlValue(row[name])))
  return changes > 0 ? rowid : undefined
}

interface Copied {
  row: Row
  from: string
}

function rowsIn(copy: Store, table: string, like: PartialRow): Copied[] {
  const { db, schema } = internals(copy)
  const names = Object.keys(like)
  if (!schema.has(table) || !names.every((name) => schema.has(table, name))) return []
  const sql = `SELECT * FROM ${quote(table)} WHERE ${['1', ...names.map((name) => `${quote(name)} = ?`)].join(' AND ')}`
  // A session that comes back never restarts paid work.
  const copied = (row: Row): Copied => ({ row: { ...row, time_suspended: null }, from: copy.name })
  return unlessDamaged(
    () => db.all(sql, ...Object.values(like)).map(copied),
    () => [],
  )
}

const latestFirst = (a: Copied, b: Copied): number => number(b.row.time_updated) - number(a.row.time_updated)

function rowsAmong(copies: Copies, session: string, table: string, like: PartialRow): Copied[] {
  // A sign-in must stay usable, whatever was redacted from conversations.
  const redacted = (row: Row): Row =>
    CREDENTIAL_TABLES.includes(table) ? row : copies.redactions.row({ table, row }).row
  return copies
    .of(session)
    .flatMap((copy) => rowsIn(copy, table, like))
    .map(({ row, from }) => ({ row: redacted(row), from }))
    .sort(latestFirst)
}

/** The session that a row belongs to or, for one that sessions share, any that uses it. */
function ownerOf(store: Store, table: string, row: Row): string {
  const { db, adapter } = internals(store)
  if (table === 'blob') return text(db.value('SELECT session_id FROM blob_ref WHERE hash = ?', text(row.hash)))
  if (table === 'project')
    return text(db.value(`SELECT id FROM ${adapter.tables.sessions} WHERE project_id = ?`, text(row.id)))
  return text(row[CATALOGUE[table]?.session ?? ''])
}

function latestCopy(store: Store, table: string, row: PartialRow, copies: Copies): Copied | undefined {
  const key = internals(store).schema.primaryKey(table)
  if (key.length === 0 || key.some((name) => row[name] === undefined) || startsWork(table)) return undefined
  const like = Object.fromEntries(key.map((name) => [name, row[name] ?? null]))
  return rowsAmong(copies, ownerOf(store, table, row), table, like)[0]
}

const startsWork = (table: string): boolean => CATALOGUE[table]?.kind === 'queue' || ['job', 'schedule'].includes(table)

/** Where nothing says which rows are lost: the copies' rows, but none of a session that the store lacks, which may be deleted. */
function* copiedRows(store: Store, table: string, copies: Copies): Generator<Copied> {
  const owner = CATALOGUE[table]?.session
  if (startsWork(table) || SESSION_TABLES.includes(table) || CREDENTIAL_TABLES.includes(table) || table === 'blob')
    return
  for (const like of owner ? sessionIds(store).map((id) => ({ [owner]: id })) : [{}])
    yield* rowsAmong(copies, owner ? text(like[owner]) : '', table, like)
}

/** The rows of these tables that others point at in vain. */
function orphanings(store: Store, tables: string[]): Gap[] {
  const { db, schema } = internals(store)
  const found = schema.tables.flatMap((child) =>
    schema.foreignKeys(child).flatMap(({ parent, columns: [column = ''], parentColumns: [key = '', ...more] }) => {
      if (!tables.includes(parent) || more.length > 0) return []
      const shared = ['session_id', 'time_created'].filter(
        (name) => schema.has(child, name) && schema.has(parent, name),
      )
      const values = [`${quote(column)} AS ${quote(key)}`, ...shared.map((name) => `min(${name}) AS ${name}`)]
      const sql = `SELECT ${values} FROM ${quote(child)}
        WHERE ${quote(column)} NOT IN (SELECT ${quote(key)} FROM ${quote(parent)}) GROUP BY 1`
      return db
        .all(sql)
        .map((row): [string, Gap] => [`${parent} ${row[key]}`, { table: parent, row: row as PartialRow }])
    }),
  )
  return [...new Map(found).values()]
}

/** What is known of a lost row, with something harmless in each other column that must have a value. */
function standIn(store: Store, table: string, known: PartialRow): Row {
  const { db, schema, adapter } = internals(store)
  const empty = schema
    .columns(table)
    .filter(({ required }) => required)
    .map(({ name, type }) => [name, /text/i.test(type) ? '' : 0])
  const row: Row = { ...Object.fromEntries(empty), time_updated: known.time_created ?? 0, ...known }
  const id = text(row.id)
  if (table === 'project') {
    const folder = `SELECT directory FROM ${adapter.tables.sessions} WHERE project_id = ? ORDER BY length(directory)`
    return { ...row, worktree: db.value(folder, id) ?? '/' }
  }
  if (table === 'message') {
    const ofParts = db.get('SELECT session_id, time_created FROM part WHERE message_id = ? ORDER BY id', id)
    return { ...row, ...ofParts, ...known }
  }
  if (table === 'session_message') return { ...row, type: row.type || 'synthetic' }
  if (!SESSION_TABLES.includes(table)) return row

  const messages = table === 'session' ? 'message' : 'session_message'
  const times = `SELECT coalesce(min(time_created), 0) AS time_created, coalesce(max(time_created), 0) AS time_updated`
  const project = optionalText(row.project_id) ?? text(db.value('SELECT id FROM project ORDER BY time_updated DESC'))
  return {
    ...row,
    ...db.get(`${times} FROM ${messages} WHERE session_id = ?`, id),
    project_id: project || 'global',
    slug: id,
    title: 'Salvaged session',
    directory: db.value('SELECT worktree FROM project WHERE id = ?', project) ?? '/',
    version: db.value(`SELECT max(version) FROM ${table}`) ?? '0.0.0',
  }
}

/** Brings what the host keeps for itself into line with the rows that there now are. */
function settle(store: Store, damaged: Set<string>): void {
  const { db, schema, migrated, adapter } = internals(store)
  const { sessions } = adapter.tables
  // It numbers a session's next message and event from this counter, and fails on a number that is taken.
  if (damaged.size > 0 && schema.has('event_sequence')) {
    const numbered = [
      ['event', 'aggregate_id', 'seq'],
      ['session_message', 'session_id', 'seq'],
      ['session_inbox', 'session_id', 'enqueued_seq'],
    ].filter(([table = '', , column]) => schema.has(table, column))
    for (const [table, owner, column] of numbered) {
      db.exec(`INSERT INTO event_sequence (aggregate_id, seq) SELECT ${owner}, max(${column}) FROM ${table} WHERE 1 GROUP BY 1
        ON CONFLICT DO UPDATE SET seq = max(seq, excluded.seq)`)
    }
  }
  if (damaged.has('instruction_blob') && schema.has('instruction_state')) db.exec('DELETE FROM instruction_state')
  // Without this mark it would migrate again, over all that has been said since.
  if (damaged.has('kv') && migrated && strings(db.column(`SELECT id FROM ${sessions} LIMIT 1`)).length > 0)
    db.run(`INSERT OR IGNORE INTO kv VALUES ('migration.v1-v2', '{"phase":"completed"}', ?1, ?1)`, Date.now())
}
