// What the rows of sessions weigh, and what in them is heavy. It all stays in SQLite, so a row may be of any size.
import { number, parseJson, strings, text } from '../support/narrow.ts'
import { SESSION_TABLES } from './ownership.ts'
import { MESSAGE_LIMIT } from './parse.ts'
import { quote, rowBytes } from './sql.ts'
import type { Store } from './store.ts'

/** The tables of OpenCode's that hold sessions' rows, and the column that names the session. */
const SESSION_COLUMNS: Record<string, string> = {
  session: 'id',
  message: 'session_id',
  part: 'session_id',
  todo: 'session_id',
  session_share: 'session_id',
  session_input: 'session_id',
  session_context_epoch: 'session_id',
  session_v2: 'id',
  session_message: 'session_id',
  session_part: 'session_id',
  session_inbox: 'session_id',
  blob_ref: 'session_id',
  instruction_entry: 'session_id',
  instruction_state: 'session_id',
  event_sequence: 'aggregate_id',
  event: 'aggregate_id',
}

export interface KeyedTable {
  table: string
  column: string
}

export function sessionKeyedTables({ schema }: Store): KeyedTable[] {
  const known = Object.entries(SESSION_COLUMNS).map(([table, column]) => ({ table, column }))
  return known.filter(({ table, column }) => schema.has(table, column))
}

/** The bytes of a table's values, by key. */
export function bytesByKey({ db, schema }: Store, { table, column }: KeyedTable): Map<string, number> {
  const size = rowBytes(schema.columnNames(table))
  const rows = db.all(`SELECT ${column} AS key, sum(${size}) AS bytes FROM main.${quote(table)} GROUP BY ${column}`)
  return new Map(rows.map((row) => [text(row.key), number(row.bytes)]))
}

export const BULK_KINDS = ['toolOutput', 'images', 'diffs'] as const
export type Bulk = Record<(typeof BULK_KINDS)[number], number>
type BulkSql = Partial<Record<keyof Bulk, string>>

/** `base` is SQL for the path of an object in `data`. */
function lengthOf(base: string, ...paths: string[]): string {
  return paths.map((path) => `coalesce(octet_length(data -> (${base} || '.${path}')), 0)`).join(' + ')
}

const ROOT = `'$'`
const DIFFS = ['state.metadata.files', 'state.metadata.diff', 'state.metadata.filediff']

function v2Item(base: string): Required<BulkSql> {
  const pieces = `json_each(data, ${base} || '.state.content')`
  // A tool's files come after its text, so the last piece tells whether there are any to look for.
  const images = `CASE WHEN json_type(data, ${base} || '.state.content[#-1].uri') IS NULL THEN 0
    ELSE (SELECT total(octet_length(piece.value ->> 'uri')) FROM ${pieces} piece WHERE piece.type = 'object') END`
  return { toolOutput: `${lengthOf(base, 'state.content')} - ${images}`, images, diffs: lengthOf(base, ...DIFFS) }
}

/**
 * Joins a message to one row for each of its content items, and to one if it has none. It walks a list of as many
 * zeros: walking the items themselves would copy each and parse it again, which takes three times as long.
 */
const EACH_ITEM = `JOIN json_each('[0' || replace(hex(zeroblob(
  CASE WHEN json_valid(data) THEN json_array_length(data, '$.content') - 1 END)), '00', ',0') || ']') item`

function v2Message(): BulkSql {
  const item = v2Item(`'$.content[' || item.key || ']'`)
  const once = (path: string): string => `iif(item.key = 0, ${lengthOf(ROOT, path)}, 0)`
  return { ...item, toolOutput: `${item.toolOutput} + ${once('output')}`, images: `${item.images} + ${once('files')}` }
}

const JSON_BULK: Record<string, BulkSql> = {
  session_message: v2Message(),
  session_part: v2Item(ROOT),
  message: { diffs: lengthOf(ROOT, 'summary.diffs') },
  part: {
    toolOutput: lengthOf(ROOT, 'state.output', 'state.metadata.output', 'state.metadata.preview'),
    images: lengthOf(ROOT, 'url', 'state.attachments'),
    diffs: lengthOf(ROOT, ...DIFFS),
  },
}

function bulkSql({ schema }: Store, table: string): BulkSql {
  const diffs = ['revert', 'summary_diffs'].filter(
    (column) => SESSION_TABLES.includes(table) && schema.has(table, column),
  )
  return diffs.length > 0 ? { diffs: rowBytes(diffs) } : (JSON_BULK[table] ?? {})
}

export interface SessionRows extends KeyedTable {
  key: string
  /** Of all these rows together. */
  bytes: number
}

export function mayHoldBulk(store: Store, table: string): boolean {
  return Object.keys(bulkSql(store, table)).length > 0
}

/** How much of one session's rows in a table is each kind of bulk. */
export function readBulk(store: Store, session: SessionRows): Bulk & { table: string } {
  const { table, column, key, bytes } = session
  const sums = Object.entries(bulkSql(store, table)).map(([kind, sql]) => `total(${sql}) AS ${kind}`)
  const rows = table === 'session_message' ? `${table} ${EACH_ITEM}` : table
  const readable =
    table in JSON_BULK ? `AND CASE WHEN octet_length(data) <= ${MESSAGE_LIMIT} THEN json_valid(data) END` : ''
  const row = store.db.get(`SELECT ${sums.join(', ')} FROM ${rows} WHERE ${column} = ? ${readable}`, key)
  const bulk = { toolOutput: number(row?.toolOutput), images: number(row?.images), diffs: number(row?.diffs) }
  if (table in JSON_BULK && bytes > MESSAGE_LIMIT) addOversized(store, session, bulk)
  return { table, ...bulk }
}

const BULK_MARKS = [
  ['diffs', '"diffs":'],
  ['toolOutput', '"type":"tool"'],
  ['images', '"mime":'],
] as const

/** Parsing takes three times a row's size, so one over the limit counts whole as the first kind whose mark it has. */
function addOversized({ db }: Store, { table, column, key }: SessionRows, bulk: Bulk): void {
  const oversized = `SELECT rowid AS row, octet_length(data) AS bytes FROM ${table} WHERE ${column} = ? AND bytes > ?`
  for (const { row, bytes } of db.all(oversized, key, MESSAGE_LIMIT)) {
    const [kind] =
      BULK_MARKS.find(([, mark]) =>
        db.value(`SELECT instr(data, ?) FROM ${table} WHERE rowid = ?`, mark, number(row)),
      ) ?? []
    if (kind) bulk[kind] += number(bytes)
  }
}

export interface Blob {
  hash: string
  bytes: number
  /** The sessions that refer to it, some of which may be gone. */
  sessionIds: string[]
}

export function readBlobs({ db, schema }: Store): Blob[] {
  if (!schema.has('blob', 'hash') || !schema.has('blob_ref', 'hash')) return []
  const rows = db.all(
    `SELECT hash, ${rowBytes(schema.columnNames('blob'))} AS size,
            (SELECT json_group_array(DISTINCT session_id) FROM blob_ref WHERE hash = blob.hash) AS users
     FROM blob`,
  )
  return rows.map((row) => ({
    hash: text(row.hash),
    bytes: number(row.size),
    sessionIds: strings(parseJson(row.users)),
  }))
}

const MEDIA_HOLDERS = { session_message: 'data', session_part: 'data', session_inbox: 'payload' }

/** Each blob that a row's own text links to, with that row's session. It reads every message. */
export function* mediaLinks({ db, schema }: Store): Generator<{ sessionId: string; hash: string }> {
  for (const [table, column] of Object.entries(MEDIA_HOLDERS)) {
    if (!schema.has(table, column)) continue
    for (const row of db.iterate(
      `SELECT session_id, ${column} AS json FROM ${table} WHERE ${column} GLOB '*"media:*'`,
    )) {
      for (const [, hash] of text(row.json).matchAll(/"media:(\w+)/g))
        yield { sessionId: text(row.session_id), hash: text(hash) }
    }
  }
}
