// The one answer to "which sessions changed?". It reads no message's text.

import { crc32 } from 'node:zlib'
import type { Session } from '../../model/session.ts'
import type { Row } from '../../sqlite/database.ts'
import { unlessDamaged } from '../../sqlite/soundness.ts'
import { JSON_LIST, notBlob } from '../../sqlite/sql.ts'
import { list, number, optionalNumber, optionalText, parseJson, strings, text } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import { ROW_VERSION } from '../messages/parse.ts'
import type { Store } from '../store.ts'
import { rootAbove } from './activity.ts'
import { missingIds, realTitle } from './lookup.ts'

/** The columns of a session's row that our caches depend on, besides its cost. */
const VERSIONED_COLUMNS = [
  'id',
  'project_id',
  'parent_id',
  'directory',
  'path',
  'title',
  'time_created',
  'time_updated',
  'time_archived',
]

export interface SessionVersion extends Omit<Session, 'label' | 'cost' | 'archived'> {
  archived: boolean
  /** The top of its checkout. */
  root: string
  /** Stored messages of every kind. */
  rows: number
  /** Changes with its messages, queued prompts, todos and cost, and with every other field of this type. */
  version: number
}

interface VersionOptions {
  thorough?: boolean
  /** Is asked about each session. */
  wanted?(id: string, version: number): boolean
}

export function sessionIds(store: Store): string[] {
  const { db, reader } = internals(store)
  return strings(db.column(`SELECT id FROM ${reader.sessionTable}`))
}

export function messageRowCount(store: Store): number {
  const { db, reader } = internals(store)
  return number(db.value(`SELECT count(*) FROM ${reader.messageTable}`))
}

/** By session, OpenCode's count of its writes to it. Empty for a release that keeps none. */
export function writeCounters(store: Store): Map<string, number> {
  const { db, schema, adapter, reader } = internals(store)
  const sql = `SELECT s.id, e.seq FROM ${reader.sessionTable} s JOIN event_sequence e ON e.aggregate_id = s.id`
  const rows = unlessDamaged(
    () => (adapter.tables.countsWrites(schema) ? db.all(sql) : []),
    () => [],
  )
  return new Map(rows.map(({ id, seq }) => [text(id), number(seq)]))
}

/**
 * SQL for the session `s`: its columns and the state of its messages as JSON, and its stamp, which is a text that changes
 * with all else. `rowStamp` reads no other table.
 */
function versionSql(store: Store, thorough: boolean): Record<'columns' | 'messages' | 'stamp' | 'rowStamp', string> {
  const { schema, generation, adapter, reader } = internals(store)
  const column = (name: string): string => schema.columnOrNull(reader.sessionTable, name)
  const rows = `(SELECT count(*) FROM ${reader.messageTable} WHERE session_id = s.id)`
  const isCounted = adapter.tables.countsWrites(schema)
  const counter = isCounted ? `(SELECT ${notBlob('seq')} FROM event_sequence WHERE aggregate_id = s.id)` : 'NULL'
  // Releases before the event log keep no counter of writes, and change a part without touching its message.
  const rowVersions = [adapter.tables.messages, adapter.tables.parts]
    .filter((table) => schema.has(table))
    .map((table) => `(SELECT total(${ROW_VERSION}) FROM ${table} WHERE session_id = s.id)`)
    .join(' + ')
  // A later release gives their sessions a counter with its first write, so a stamp need not visit their rows.
  const writes = thorough ? `json_array(${counter}, ${rowVersions})` : isCounted ? counter : rowVersions
  const uncounted =
    isCounted && !thorough ? ` || coalesce(CASE WHEN ${counter} IS NULL THEN ${rowVersions} END, '')` : ''
  // After a backup is put back, a counter can reach the same number again, but with other messages.
  const newest = `(SELECT ${notBlob('id')} FROM ${reader.messageTable} WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 1)`
  // Todos and queued prompts can change while the counter of writes stays the same.
  const todos = schema.has('todo', 'status') ? ['(SELECT group_concat(status) FROM todo WHERE session_id = s.id)'] : []
  // `printf` takes half the time of JSON, but stops at a NUL, which a title may have, and is slow with fractions.
  const own = VERSIONED_COLUMNS.map((name) =>
    name === 'title' ? `json_quote(${notBlob(column(name))})` : column(name),
  )
  const stampOf = (...others: string[]): string =>
    `printf('${generation}\t%d${'\t%s'.repeat(own.length + others.length)}', ${column('cost')} * 1e9, ${[...own, ...others]})`
  return {
    columns: `json_array(${VERSIONED_COLUMNS.map((name) => notBlob(column(name)))})`,
    messages: `json_array(${rows}, ${newest}${uncounted})`,
    stamp: stampOf(writes, ...todos, ...reader.queue.idsSql('s.id')),
    rowStamp: stampOf(),
  }
}

/** SQL for a text of every row, with NULs between them. One blob crosses from SQLite far faster than many rows do. */
const packed = (value: string): string => `CAST(group_concat(${value}, char(0)) AS BLOB)`

/** Of each text that was `packed`. */
function checksums(blob: unknown): number[] {
  if (!(blob instanceof Uint8Array)) return []
  const bytes = Buffer.from(blob.buffer, blob.byteOffset, blob.length)
  const found: number[] = []
  for (let start = 0; start < bytes.length; ) {
    const gap = bytes.indexOf(0, start)
    const end = gap < 0 ? bytes.length : gap
    found.push(crc32(blob.subarray(start, end)))
    start = end + 1
  }
  return found
}

/** With all of 50,000 sessions at once, the texts alone take 80 MB. */
const PAGE_ROWS = 2000

/** Selects aggregates of the sessions `s`, a page of them at a time, in the order in which they were stored. */
function* inPages(store: Store, aggregates: string): Generator<Row> {
  const { db, reader } = internals(store)
  const end = `SELECT rowid FROM ${reader.sessionTable} WHERE rowid > ? ORDER BY rowid LIMIT 1 OFFSET ${PAGE_ROWS - 1}`
  const page = `SELECT ${aggregates} FROM ${reader.sessionTable} s WHERE rowid > ? AND rowid <= ?`
  for (let after = -Infinity; after < Infinity; ) {
    const last = optionalNumber(db.value(end, after)) ?? Infinity
    yield* db.all(page, after, last)
    after = last
  }
}

/** Nearly every line is of an unchanged session, and is ruled out by its id without being parsed. */
const idIn = (line: string): unknown => /^\["([^"\\]*)"/.exec(line)?.[1] ?? list(parseJson(line))[0]

/**
 * These sessions, or all, in the order in which they were stored. OpenCode's counter of writes tells that a
 * conversation changed. `thorough` visits every message's row as well, and so notices other programs' edits to them.
 */
export function sessionVersions(
  store: Store,
  ids?: readonly string[],
  { thorough = false, wanted }: VersionOptions = {},
): SessionVersion[] {
  const { db, reader } = internals(store)
  const { columns, messages, stamp, rowStamp } = versionSql(store, thorough)
  const chosen = `WHERE rowid IN (SELECT rowid FROM ${reader.sessionTable} WHERE id IN ${JSON_LIST})`
  const parse = (row: Row): SessionVersion[] => {
    const lines = text(row.lines).split('\n')
    return checksums(row.stamps).flatMap((checksum, at) => parseVersion(lines[at] ?? '', checksum, wanted))
  }
  const read = (line: string, stamp: string): SessionVersion[] => {
    const aggregates = `group_concat(${line}, char(10)) AS lines, ${packed(stamp)} AS stamps`
    if (!ids) return store.transaction(() => inPages(store, aggregates).flatMap(parse).toArray())
    return db.all(`SELECT ${aggregates} FROM ${reader.sessionTable} s ${chosen}`, JSON.stringify(ids)).flatMap(parse)
  }
  // One session on a damaged page must not hide the others. It goes by its own row alone.
  const oneByOne = (): SessionVersion[] =>
    ids?.length === 1
      ? read(columns, rowStamp)
      : (ids ?? sessionIds(store)).flatMap((id) => sessionVersions(store, [id], { thorough, wanted }))
  return unlessDamaged(() => read(`${columns} || char(9) || ${messages}`, stamp), oneByOne)
}

/** A version's lower bits stand for what takes a look at its messages, and its upper bits for all else. */
const MESSAGE_STATES = 2 ** 21
const stampIn = (version: number): number => Math.floor(version / MESSAGE_STATES)

/** Where the table of messages ends: the rowid and id of its last row, and how many it has. Null if that is unknown. */
export function messagesMark(store: Store): string | null {
  const { db, reader } = internals(store)
  const sql = `SELECT json_array(rowid, hex(id), (SELECT count(*) FROM ${reader.messageTable}))
    FROM ${reader.messageTable} WHERE rowid = (SELECT max(rowid) FROM ${reader.messageTable})`
  return unlessDamaged(
    () => optionalText(db.value(sql)),
    () => null,
  )
}

/** The versions of all the sessions that a cache holds. */
export interface KnownVersions {
  versions: readonly number[]
  /** How many of these sessions are among them. */
  countOf(ids: string[]): number
}

/** The ids of the sessions whose stamps are not among those of these versions. A stamp includes its session's id. */
function withOtherStamps(store: Store, versions: readonly number[]): { ids: string[]; sessions: number } {
  const { db, reader } = internals(store)
  const { stamp } = versionSql(store, false)
  const rowids: unknown[] = []
  const stamps: number[] = []
  for (const page of inPages(store, `json_group_array(rowid) AS rowids, ${packed(stamp)} AS stamps`)) {
    rowids.push(...list(parseJson(page.rowids)))
    stamps.push(...checksums(page.stamps))
  }
  const [now, known] = [Uint32Array.from(stamps).sort(), new Uint32Array(versions.map(stampIn)).sort()]
  const odd = new Set<number>()
  for (let [at, other] = [0, 0]; at < now.length; at++) {
    const checksum = now[at] ?? 0
    while ((known[other] ?? Infinity) < checksum) other++
    // Of two sessions with one checksum, either may be the one that changed.
    if (known[other] !== checksum || now[at - 1] === checksum) odd.add(checksum)
  }
  const chosen = JSON.stringify(rowids.filter((_, at) => odd.has(stamps[at] ?? 0)))
  const ids = strings(db.column(`SELECT id FROM ${reader.sessionTable} WHERE rowid IN ${JSON_LIST}`, chosen))
  return { ids, sessions: rowids.length }
}

/**
 * The sessions whose versions may differ from the `known` ones, which all held at the mark `then`; `now` is today's.
 * This spares counting each session's messages, and so has no answer if a session or a message has gone since.
 */
export function suspectsSince(
  store: Store,
  known: KnownVersions,
  { then, now }: Record<'then' | 'now', string>,
): string[] | undefined {
  const { db, reader } = internals(store)
  const [[rowid, id, countThen], [, , countNow]] = [list(parseJson(then)), list(parseJson(now))]
  const find = (): string[] | undefined => {
    if (db.value(`SELECT hex(id) FROM ${reader.messageTable} WHERE rowid = ?`, number(rowid)) !== id) return undefined
    const added = db.column(`SELECT session_id FROM ${reader.messageTable} WHERE rowid > ?`, number(rowid))
    if (number(countThen) + added.length !== countNow) return undefined

    const { ids, sessions } = withOtherStamps(store, known.versions)
    const stillThere = sessions - ids.length + known.countOf(ids)
    const suspects = [...new Set([...strings(added), ...ids])]
    // An id that is not valid text cannot be looked up.
    return stillThere === known.versions.length && missingIds(store, suspects).length === 0 ? suspects : undefined
  }
  return unlessDamaged(find, () => undefined)
}

function parseVersion(line: string, stamp: number, wanted: VersionOptions['wanted']): SessionVersion | [] {
  const [columns = '', messages = ''] = line.split('\t')
  const version = stamp * MESSAGE_STATES + (crc32(messages) % MESSAGE_STATES)
  const key = idIn(columns)
  if (typeof key !== 'string' || wanted?.(key, version) === false) return []
  const [, project, parent, directory, path, title, created, updated, archived] = list(parseJson(columns))
  return {
    id: key,
    title: realTitle(title),
    projectId: text(project),
    parentId: optionalText(parent),
    directory: text(directory),
    root: rootAbove(text(directory), text(path)),
    created: number(created),
    updated: number(updated),
    archived: archived !== null,
    rows: number(list(parseJson(messages))[0]),
    version,
  }
}
