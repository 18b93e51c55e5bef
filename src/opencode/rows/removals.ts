// Which rows a reclaim leaves out. Only tables whose use by OpenCode is known lose any.

import { columnList, quote } from '../../sqlite/sql.ts'
import { strings } from '../../support/narrow.ts'
import { ADAPTERS, GENERATIONS } from '../adapter.ts'
import { CATALOGUE } from '../catalogue.ts'
import { migrationStart } from '../convert/migration.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'
import { mediaLinks, readBlobs } from './blobs.ts'
import { SESSION_TABLES, V1_ONLY_TABLES } from './ownership.ts'
import { bytesByKey, type KeyedTable, sessionKeyedTables } from './sizes.ts'

/** `leftovers` are rows of sessions that no longer exist, and images that nothing uses. */
export type Cause = 'leftovers' | 'events' | 'v1Tables'

export interface KeySize {
  key: string
  /** The bytes of its rows' values. */
  bytes: number
  /** Why it could go. Null for what always stays. */
  cause: Cause | null
}

export interface SizedTable extends KeyedTable {
  keys: KeySize[]
}

/** Sizes each session's rows in each table, and says which could go. Nothing of the `spared` sessions can. */
export function sizeTables(store: Store, spared: readonly string[]): SizedTable[] {
  const { db, schema, generation, migrated } = internals(store)
  const tables = sessionKeyedTables(store)
  const kept = new Set([
    ...spared,
    ...misfiledPartKeys(store),
    ...tables.flatMap((keyed) => keysUsedElsewhere(store, keyed, tables)),
  ])
  const sessionsOf = new Map(
    GENERATIONS.filter((one) => schema.has(ADAPTERS[one].tables.sessions, 'id')).map((one) => [
      one,
      new Set(db.column(`SELECT id FROM ${ADAPTERS[one].tables.sessions}`)),
    ]),
  )
  // A row belongs to a session of its table's own generation. v1 also writes to some tables that v2 took over.
  // A later generation needs a rule of its own: its rows in a table that it takes over would count as leftovers.
  const current = generation satisfies 'v1' | 'v2'
  const hasOwner = (table: string, id: string): boolean =>
    (sessionsOf.get(CATALOGUE[table]?.generation ?? current) ?? sessionsOf.get(current))?.has(id) === true
  const v1IsOver = current === 'v2' && migrated && migrationStart(store) !== null

  const causeOf = (table: string, id: string): Cause | null => {
    if (kept.has(id)) return null
    if (CATALOGUE[table]?.kind !== 'events') {
      if (!hasOwner(table, id)) return 'leftovers'
      return v1IsOver && V1_ONLY_TABLES.includes(table) ? 'v1Tables' : null
    }
    // Projects have events too.
    if (!id.startsWith('ses')) return null
    if (!sessionsOf.values().some((ids) => ids.has(id))) return 'leftovers'
    // The counter stays with the session: the host numbers its next message by it.
    return table === 'event' ? 'events' : null
  }

  const sized = tables.map((keyed) => ({
    ...keyed,
    keys: Array.from(bytesByKey(store, keyed), ([key, bytes]) => ({
      key,
      bytes,
      cause: key ? causeOf(keyed.table, key) : null,
    })),
  }))
  if (!schema.has('blob', 'hash')) return sized
  return [...sized, sizeBlobs(store, tables, (id) => hasOwner('blob', id) || kept.has(id))]
}

/** v1 finds a part by its message, so one is still read whatever session it names. */
function misfiledPartKeys(store: Store): string[] {
  const { db, schema } = internals(store)
  if (!schema.has('part', 'session_id') || !schema.has('session')) return []
  const strays = 'SELECT DISTINCT session_id AS stray FROM part WHERE session_id NOT IN (SELECT id FROM session)'
  const isRead = `SELECT 1 FROM part JOIN message ON message.id = part.message_id
    WHERE part.session_id = stray AND message.session_id IN (SELECT id FROM session)`
  return strings(db.column(`SELECT stray FROM (${strays}) WHERE EXISTS (${isRead})`))
}

function sizeBlobs(store: Store, known: KeyedTable[], stays: (sessionId: string) => boolean): SizedTable {
  const keyed = { table: 'blob', column: 'hash' }
  const blobs = readBlobs(store)
  const unused = new Set(blobs.filter(({ sessionIds }) => !sessionIds.some(stays)).map(({ hash }) => hash))
  for (const hash of keysUsedElsewhere(store, keyed, known)) unused.delete(hash)
  // The host's export follows a message's link to a blob even where no reference is on record.
  if (unused.size > 0) for (const { sessionId, hash } of mediaLinks(store)) if (stays(sessionId)) unused.delete(hash)
  return {
    ...keyed,
    keys: blobs.map(({ hash, bytes }) => ({ key: hash, bytes, cause: unused.has(hash) ? 'leftovers' : null })),
  }
}

/** Keys whose rows a foreign key points at from a table that is not `known`, and which therefore keeps all its rows. */
function keysUsedElsewhere(store: Store, { table, column }: KeyedTable, known: KeyedTable[]): string[] {
  const { db, schema } = internals(store)
  // A reclaim never removes these sessions' own rows, so a key that points at one need not spare its events.
  if (SESSION_TABLES.includes(table) && !V1_ONLY_TABLES.includes(table)) return []
  const others = schema.tables.filter((name) => !known.some((keyed) => keyed.table === name))
  return others.flatMap((other) =>
    schema
      .foreignKeys(other)
      .filter(({ parent }) => parent === table)
      .flatMap(({ columns, parentColumns }) => {
        const pointedAt = `(${columnList(parentColumns)}) IN (SELECT ${columnList(columns)} FROM main.${quote(other)})`
        return strings(db.column(`SELECT DISTINCT ${column} FROM main.${table} WHERE ${pointedAt}`))
      }),
  )
}

/** A query of each session's count of messages in an attached file, which no reclaim may change. */
export function messageCountsIn(store: Store, file: string): string {
  const {
    reader: { sessionTable, messageTable },
  } = internals(store)
  return `SELECT id, (SELECT count(*) FROM ${file}.${messageTable} WHERE session_id = s.id) FROM ${file}.${sessionTable} s`
}
