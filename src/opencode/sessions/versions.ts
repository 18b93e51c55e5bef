// The one answer to "which sessions changed?". It reads no message's text.

import { crc32 } from 'node:zlib'
import type { Session } from '../../model/session.ts'
import { unlessDamaged } from '../../sqlite/soundness.ts'
import { JSON_LIST, notBlob } from '../../sqlite/sql.ts'
import { list, number, optionalText, parseJson, strings, text } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import { ROW_VERSION } from '../messages/parse.ts'
import type { Store } from '../store.ts'
import { rootAbove } from './activity.ts'
import { missingIds, realTitle } from './lookup.ts'

/** The columns of a session's row that our caches depend on. */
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
  'cost',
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
  /** Is asked once about each session. */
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

/** SQL for the values of the session `s` that its version is made of. */
function versionedValues(store: Store, thorough: boolean): Record<'columns' | 'stamp' | 'messages', string[]> {
  const { schema, generation, adapter, reader } = internals(store)
  const columns = VERSIONED_COLUMNS.map((name) => notBlob(schema.columnOrNull(reader.sessionTable, name)))
  const rows = `(SELECT count(*) FROM ${reader.messageTable} WHERE session_id = s.id)`
  const counter = adapter.tables.countsWrites(schema)
    ? `(SELECT ${notBlob('seq')} FROM event_sequence WHERE aggregate_id = s.id)`
    : 'NULL'
  // Releases before the event log keep no counter of writes, and change a part without touching its message.
  const versions = [adapter.tables.messages, adapter.tables.parts]
    .filter((table) => schema.has(table))
    .map((table) => `(SELECT total(${ROW_VERSION}) FROM ${table} WHERE session_id = s.id)`)
  const writes = `${thorough ? 'json_array' : 'coalesce'}(${counter}, ${versions.join(' + ')})`
  // After a backup is put back, a counter can reach the same number again, but with other messages.
  const newest = `(SELECT ${notBlob('id')} FROM ${reader.messageTable} WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 1)`
  // Todos and queued prompts can change while the counter of writes stays the same.
  const todos = schema.has('todo', 'status') ? ['(SELECT group_concat(status) FROM todo WHERE session_id = s.id)'] : []
  const stamp = [...columns, writes, ...todos, ...reader.queue.idsSql('s.id'), `'${generation}'`]
  return { columns, stamp, messages: [rows, newest] }
}

/** A line for each session, of JSON lists with tabs between them. One text crosses from SQLite faster than many rows do. */
function readLines(store: Store, lists: string[][], ids?: readonly string[]): string[] {
  const { db, reader } = internals(store)
  const line = lists.map((values) => `json_array(${values.join(', ')})`).join(' || char(9) || ')
  const chosen = ids ? `WHERE rowid IN (SELECT rowid FROM ${reader.sessionTable} WHERE id IN ${JSON_LIST})` : ''
  const sql = `SELECT group_concat(${line}, char(10)) FROM ${reader.sessionTable} s ${chosen}`
  const lines = db.value(sql, ...(ids ? [JSON.stringify(ids)] : []))
  return typeof lines === 'string' ? lines.split('\n') : []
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
  const { columns, stamp, messages } = versionedValues(store, thorough)
  const read = (...lists: string[][]): SessionVersion[] =>
    readLines(store, lists, ids).flatMap((line) => parseVersion(line, wanted))
  // One session on a damaged page must not hide the others. It goes by its own row alone.
  const oneByOne = (): SessionVersion[] =>
    ids?.length === 1
      ? read(columns)
      : (ids ?? sessionIds(store)).flatMap((id) => sessionVersions(store, [id], { thorough, wanted }))
  return unlessDamaged(() => read(stamp, messages), oneByOne)
}

/** A version's lower bits stand for the number of its messages and the newest of them, and its upper bits for all else. */
const MESSAGE_STATES = 2 ** 21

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

/**
 * The sessions whose versions may differ from the `known` ones, which all held at the mark `then`; `now` is today's.
 * This spares counting each session's messages, and so has no answer unless messages have only been added since.
 */
export function suspectsSince(
  store: Store,
  known: ReadonlyMap<string, number>,
  { then, now }: Record<'then' | 'now', string>,
): string[] | undefined {
  const { db, reader } = internals(store)
  const [[rowid, id, countThen], [, , countNow]] = [list(parseJson(then)), list(parseJson(now))]
  const find = (): string[] | undefined => {
    if (db.value(`SELECT hex(id) FROM ${reader.messageTable} WHERE rowid = ?`, number(rowid)) !== id) return undefined
    const added = db.column(`SELECT session_id FROM ${reader.messageTable} WHERE rowid > ?`, number(rowid))
    if (number(countThen) + added.length !== countNow) return undefined

    const suspects = new Set(strings(added))
    let stillThere = 0
    for (const line of readLines(store, [versionedValues(store, false).stamp])) {
      const key = idIn(line)
      if (typeof key !== 'string') continue
      const version = known.get(key)
      if (version !== undefined) stillThere++
      if (version === undefined || Math.floor(version / MESSAGE_STATES) !== crc32(line)) suspects.add(key)
    }
    // An id that is not valid text cannot be looked up.
    return stillThere === known.size && missingIds(store, [...suspects]).length === 0 ? [...suspects] : undefined
  }
  return unlessDamaged(find, () => undefined)
}

function parseVersion(line: string, wanted: VersionOptions['wanted']): SessionVersion | [] {
  const [stamp = '', messages = ''] = line.split('\t')
  const version = crc32(stamp) * MESSAGE_STATES + (crc32(messages) % MESSAGE_STATES)
  const key = idIn(stamp)
  if (typeof key !== 'string' || wanted?.(key, version) === false) return []
  const [, project, parent, directory, path, title, created, updated, archived] = list(parseJson(stamp))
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
