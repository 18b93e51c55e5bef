// What a cache of ours has to read again in order to match the store.

import { type SessionVersion, sessionVersions } from '../opencode/sessions/versions.ts'
import { type Store, settledStamp } from '../opencode/store.ts'
import type { Database } from '../sqlite/database.ts'
import { JSON_LIST, notBlob } from '../sqlite/sql.ts'
import { list, parseJson, strings, text } from '../support/narrow.ts'
import { compareWithMark, type Mark } from './mark.ts'

/** A cache's record of what it holds: a table with a `session` id and its `stamp`, which is null while unfinished. */
export interface Ledger {
  db: Database
  table: string
  /** The store's mark when the cache last matched it. Without one, every session is compared. */
  mark?: Mark
}

export interface Backlog {
  /** New or changed, in the order in which they were stored. */
  stale: SessionVersion[]
  gone: string[]
  /** For the cache to keep once it has caught up. */
  mark: Mark
}

export function readBacklog(store: Store, ledger: Ledger): Backlog {
  const file = settledStamp(store.path)
  if (file !== null && ledger.mark?.file === file) return { stale: [], gone: [], mark: ledger.mark }

  return store.transaction(() => {
    const { mark, suspects } = compareWithMark(store, file, ledger.mark)
    const stamps = recordedStamps(ledger, suspects)
    const stale = sessionVersions(store, suspects).filter(({ id, stamp }) => stamps.get(id) !== stamp)
    const added = stale.filter(({ id }) => !stamps.has(id)).length
    if ((ledger.mark?.sessions ?? stamps.size) + added === mark.sessions) return { stale, gone: [], mark }

    const present = new Set(allIds(store.db, store.reader.sessionTable, 'id'))
    const known = new Set([...allIds(ledger.db, ledger.table, 'session'), ...stale.map(({ id }) => id)])
    const overlooked = sessionVersions(store, [...present.difference(known)])
    return { stale: stale.concat(overlooked), gone: [...known.difference(present)], mark }
  })
}

export function recordedStamps({ db, table }: Ledger, ids?: readonly string[]): Map<string, unknown> {
  const select = `SELECT json_group_array(json_array(session, stamp)) FROM ${table}`
  const pairs = ids ? db.value(`${select} WHERE session IN ${JSON_LIST}`, JSON.stringify(ids)) : db.value(select)
  return new Map(
    list(parseJson(pairs))
      .map(list)
      .map(([id, stamp]) => [text(id), stamp]),
  )
}

function allIds(db: Database, table: string, column: string): string[] {
  return strings(parseJson(db.value(`SELECT json_group_array(${notBlob(column)}) FROM ${table}`)))
}
