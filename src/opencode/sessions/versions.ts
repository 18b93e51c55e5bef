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
import { realTitle } from './lookup.ts'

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

/**
 * These sessions, or all, in the order in which they were stored. OpenCode's counter of writes tells that a
 * conversation changed. `thorough` visits every message's row as well, and so notices other programs' edits to them.
 */
export function sessionVersions(
  store: Store,
  ids?: readonly string[],
  { thorough = false, wanted }: VersionOptions = {},
): SessionVersion[] {
  const { db, schema, generation, adapter, reader } = internals(store)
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
  const state = [rows, writes, newest, ...todos, ...reader.queue.idsSql('s.id'), `'${generation}'`]
  const chosen = ids ? `WHERE rowid IN (SELECT rowid FROM ${reader.sessionTable} WHERE id IN ${JSON_LIST})` : ''
  // One text crosses from SQLite several times faster than thousands of rows do.
  const read = (values: string[], where: string, among?: readonly string[]): SessionVersion[] => {
    const sql = `SELECT group_concat(json_array(${values.join(', ')}), char(10)) FROM ${reader.sessionTable} s ${where}`
    const lines = db.value(sql, ...(among ? [JSON.stringify(among)] : []))
    return typeof lines === 'string' ? lines.split('\n').flatMap((line) => parseVersion(line, wanted)) : []
  }
  // One session on a damaged page must not hide the others. It goes by its own row alone.
  const oneByOne = (): SessionVersion[] =>
    ids?.length === 1
      ? read(columns, chosen, ids)
      : (ids ?? sessionIds(store)).flatMap((id) => sessionVersions(store, [id], { thorough, wanted }))
  return unlessDamaged(() => read([...columns, ...state], chosen, ids), oneByOne)
}

function parseVersion(line: string, wanted: VersionOptions['wanted']): SessionVersion | [] {
  const version = crc32(line)
  // Nearly every line is of an unchanged session, and is ruled out by its id without being parsed.
  const key = /^\["([^"\\]*)"/.exec(line)?.[1] ?? list(parseJson(line))[0]
  if (typeof key !== 'string' || wanted?.(key, version) === false) return []
  const [, project, parent, directory, path, title, created, updated, archived, , rows] = list(parseJson(line))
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
    rows: number(rows),
    version,
  }
}
