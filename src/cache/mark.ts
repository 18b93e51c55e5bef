// A store's state in a few kilobytes. Two marks narrow down which sessions changed between them.

import { countSessions } from '../opencode/sessions/lookup.ts'
import { keepsCounters, STAMPED_COLUMNS } from '../opencode/sessions/versions.ts'
import { type Store, settledStamp, stampOf } from '../opencode/store.ts'
import { checksum } from '../support/checksum.ts'
import { fields, list, number, optionalText, parseJson, strings } from '../support/narrow.ts'
import { undoPath } from '../support/paths.ts'

/** Sums are taken over blocks of this many rowids. */
const BLOCK = 64
/** The host counts its writes, so other sessions' rows are read only after a change that it does not count. */
const NEWEST_SESSIONS = 1024

export interface Mark {
  /** The file's stamp, if it had settled. */
  file: string | null
  /** Differs after changes that may have left the counters alone. */
  uncounted: string | null
  sessions: number
  /** By block: a sum of the host's counters of writes, and a checksum of the sessions' rows. */
  counters: unknown[]
  rows: unknown[]
}

export function parseMark(json: unknown): Mark | undefined {
  const { file, uncounted, sessions, counters, rows } = fields(parseJson(json))
  if (!Array.isArray(counters) || !Array.isArray(rows)) return undefined
  return { file: optionalText(file), uncounted: optionalText(uncounted), sessions: number(sessions), counters, rows }
}

export interface Comparison {
  mark: Mark
  /** Every session that may have changed; undefined where any may have. */
  suspects?: string[]
}

/** Call it in a transaction, with the stamp that the file had before. */
export function compareWithMark(store: Store, file: string | null, earlier: Mark | undefined): Comparison {
  const sessions = countSessions(store)
  if (!countsWrites(store)) return { mark: { file, uncounted: null, sessions, counters: [], rows: [] } }
  const { sessionTable } = store.reader
  const uncounted = uncountedChanges(store)
  const counters = counterSums(store)
  const counted = idsInBlocks(
    store,
    'event_sequence',
    'aggregate_id',
    differing(counters, earlier?.counters ?? counters),
  )
  const trusted = uncounted !== null && uncounted === earlier?.uncounted ? earlier.rows : []
  const rows = rowSums(store, trusted)

  const mark = { file, uncounted, sessions, counters, rows }
  if (!earlier?.rows.length) return { mark }
  return { mark, suspects: [...counted, ...idsInBlocks(store, sessionTable, 'id', differing(rows, earlier.rows))] }
}

/** Some releases of OpenCode 1 have the table but do not keep it. */
function countsWrites(store: Store): boolean {
  const { db, reader } = store
  const newest = `SELECT id FROM ${reader.sessionTable} ORDER BY rowid DESC LIMIT 1`
  return keepsCounters(store) && !!db.get(`SELECT 1 FROM event_sequence WHERE aggregate_id = (${newest})`)
}

/**
 * Each change of ours ends with a write to the undo file, and the host touches a project when it regroups one. The main
 * file changes when a backup takes its place, and at each checkpoint, so what another program wrote is not missed for long.
 * A migration, or a restore through SQLite, changes the schema's version.
 */
function uncountedChanges({ db, schema, path }: Store): string | null {
  const ours = settledStamp(undoPath(path))
  const ownCounters = 'SELECT total(seq) FROM event_sequence WHERE aggregate_id IN (SELECT id FROM project)'
  const projects = schema.has('project', 'time_updated')
    ? db.value(`SELECT count(*) || '/' || total(time_updated % 4294967296) || '/' || (${ownCounters}) FROM project`)
    : ''
  return ours === null ? null : `${ours} ${projects} ${stampOf(path)} ${db.value('PRAGMA schema_version')}`
}

function blockCount({ db }: Store, table: string): number {
  return Math.floor(number(db.value(`SELECT max(rowid) FROM ${table}`)) / BLOCK) + 1
}

const inBlock = (block: string): string => `rowid BETWEEN ${block} * ${BLOCK} AND ${block} * ${BLOCK} + ${BLOCK - 1}`

/** Counters only rise, so only a row that is gone, which the count shows, could hide a write. */
function counterSums(store: Store): unknown[] {
  const sums = store.db.value(
    `WITH RECURSIVE blocks(block) AS (VALUES (0) UNION ALL SELECT block + 1 FROM blocks WHERE block + 1 < ?)
     SELECT json_group_array((SELECT CAST(total(seq) AS INTEGER) * 100 + count(*) FROM event_sequence
                              WHERE ${inBlock('block')})) FROM blocks`,
    blockCount(store, 'event_sequence'),
  )
  return list(parseJson(sums))
}

function rowSums(store: Store, trusted: unknown[]): unknown[] {
  const { db, schema, reader } = store
  const row = STAMPED_COLUMNS.map((name) => `coalesce(${schema.columnOrNull(reader.sessionTable, name)}, '')`)
  const sql = `SELECT CAST(group_concat(${row.join(` || ':' || `)}) AS BLOB) FROM ${reader.sessionTable} WHERE ${inBlock('?1')}`
  const length = blockCount(store, reader.sessionTable)
  const kept = Math.min(length, trusted.length) - NEWEST_SESSIONS / BLOCK
  return Array.from({ length }, (_, block) => {
    if (block < kept) return trusted[block]
    const bytes = db.value(sql, block)
    return bytes instanceof Uint8Array ? checksum(bytes) : 0
  })
}

function differing(sums: unknown[], earlier: unknown[]): number[] {
  return [...sums.keys()].filter((block) => sums[block] !== earlier[block])
}

function idsInBlocks({ db }: Store, table: string, column: string, blocks: number[]): string[] {
  return blocks.flatMap((block) => strings(db.column(`SELECT ${column} FROM ${table} WHERE ${inBlock('?1')}`, block)))
}
