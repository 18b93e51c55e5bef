// What in the rows of sessions is heavy. It all stays in SQLite, so a row may be of any size.

import type { Generation } from '../../model/session.ts'
import { JSON_LIST, rowBytes } from '../../sqlite/sql.ts'
import { number } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import { MESSAGE_LIMIT } from '../messages/parse.ts'
import type { Store } from '../store.ts'
import { SESSION_TABLES, V1_ONLY_TABLES } from './ownership.ts'
import type { KeyedTable } from './sizes.ts'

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

/** Where the bulk lies in the `data` column of each generation's tables. */
const BULK_BY_GENERATION: Record<Generation, Record<string, BulkSql>> = {
  v1: {
    message: { diffs: lengthOf(ROOT, 'summary.diffs') },
    part: {
      toolOutput: lengthOf(ROOT, 'state.output', 'state.metadata.output', 'state.metadata.preview'),
      images: lengthOf(ROOT, 'url', 'state.attachments'),
      diffs: lengthOf(ROOT, ...DIFFS),
    },
  },
  v2: { session_message: v2Message(), session_part: v2Item(ROOT) },
}
const JSON_BULK: Record<string, BulkSql> = Object.assign({}, ...Object.values(BULK_BY_GENERATION))

function bulkSql(store: Store, table: string): BulkSql {
  const diffs = ['revert', 'summary_diffs'].filter(
    (column) => SESSION_TABLES.includes(table) && internals(store).schema.has(table, column),
  )
  return diffs.length > 0 ? { diffs: rowBytes(diffs) } : (JSON_BULK[table] ?? {})
}

/** What all of a table is, if it is of one kind. */
export function wholeKind(store: Store, table: string): 'events' | 'images' | 'v1Tables' | undefined {
  const { generation } = internals(store)
  if (table === 'event') return 'events'
  if (table === 'blob') return 'images'
  return generation !== 'v1' && V1_ONLY_TABLES.includes(table) ? 'v1Tables' : undefined
}

/** A run of a table's rows, in the order in which they lie in the file. */
export interface Slice extends KeyedTable {
  first: number
  last: number
  /** The sessions whose rows are passed over. */
  except: string[]
}

const SLICE_BYTES = 8 * 1024 * 1024

/** Cuts a table whose values come to `bytes` into slices; into none if it holds no bulk. */
export function bulkSlices(store: Store, { table, column }: KeyedTable, bytes: number, except: string[]): Slice[] {
  if (Object.keys(bulkSql(store, table)).length === 0) return []
  const end = (which: 'min' | 'max'): number =>
    number(internals(store).db.value(`SELECT ${which}(rowid) FROM ${table}`))
  const [start, count] = [end('min'), Math.ceil(bytes / SLICE_BYTES)]
  const width = Math.ceil((end('max') - start + 1) / count)
  return Array.from({ length: count }, (_, index) => {
    const first = start + index * width
    return { table, column, first, last: first + width - 1, except }
  })
}

/** How much of a slice is each kind of bulk. */
export function readBulk(store: Store, { table, column, first, last, except }: Slice): Bulk & { table: string } {
  const { db } = internals(store)
  const inSlice = `${table}.rowid BETWEEN ? AND ? AND ${column} NOT IN ${JSON_LIST}`
  const parameters = [first, last, JSON.stringify(except)]
  const sums = Object.entries(bulkSql(store, table)).map(([kind, sql]) => `total(${sql}) AS ${kind}`)
  const rows = table === 'session_message' ? `${table} ${EACH_ITEM}` : table
  const isJson = table in JSON_BULK
  const readable = isJson ? `AND CASE WHEN octet_length(data) <= ${MESSAGE_LIMIT} THEN json_valid(data) END` : ''
  const total = db.get(`SELECT ${sums.join(', ')} FROM ${rows} WHERE ${inSlice} ${readable}`, ...parameters)
  const bulk = { toolOutput: number(total?.toolOutput), images: number(total?.images), diffs: number(total?.diffs) }

  const oversized = `SELECT rowid AS row, octet_length(data) AS bytes FROM ${table} WHERE bytes > ${MESSAGE_LIMIT} AND ${inSlice}`
  for (const { row, bytes } of isJson ? db.all(oversized, ...parameters) : []) {
    const kind = guessKind(store, table, number(row))
    if (kind) bulk[kind] += number(bytes)
  }
  return { table, ...bulk }
}

const TELLTALE_KEYS = [
  ['diffs', '"diffs":'],
  ['toolOutput', '"type":"tool"'],
  ['images', '"mime":'],
] as const

/** Parsing takes three times a row's size, so one over the limit counts whole as the first kind whose key it contains. */
function guessKind(store: Store, table: string, rowid: number): keyof Bulk | undefined {
  const contains = `SELECT instr(data, ?) FROM ${table} WHERE rowid = ?`
  return TELLTALE_KEYS.find(([, key]) => internals(store).db.value(contains, key, rowid))?.[0]
}
