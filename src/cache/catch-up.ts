// Brings a cache up to date with its store.
import { missingIds } from '../opencode/sessions/lookup.ts'
import {
  type KnownVersions,
  messagesMark,
  type SessionVersion,
  sessionIds,
  sessionVersions,
  suspectsSince,
} from '../opencode/sessions/versions.ts'
import { type Store, settledFileVersion } from '../opencode/store.ts'
import type { Database } from '../sqlite/database.ts'
import { JSON_LIST } from '../sqlite/sql.ts'
import { list, number, optionalText, parseJson, text } from '../support/narrow.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { type Cache, isCacheUnavailable, removeSessions, withCache, withCacheInMemory } from './cache.ts'
import { inBatches, spread } from './threads.ts'

export interface CatchUpOptions {
  task?: Task
  /** Leaves all other sessions as they are. */
  only?: readonly string[]
  /** Reads unchanged sessions too, which catches what another program did to their messages. */
  reread?: boolean
  /** Stops after about this long, and at once if the cache cannot be written just now. */
  withinMs?: number
}

export interface Changes {
  /** New or changed, the last used first. */
  changed: SessionVersion[]
  gone: string[]
  /** Where the store's messages ended, if all sessions were compared. */
  mark: string | null
}

function cachedVersions(db: Database, only?: readonly string[]): Map<string, number> {
  const select = 'SELECT json_group_array(id) AS ids, json_group_array(version) AS versions FROM cached_session'
  const row = only ? db.get(`${select} WHERE id IN ${JSON_LIST}`, JSON.stringify(only)) : db.get(select)
  const versions = list(parseJson(row?.versions))
  const cached = new Map<string, number>()
  for (const id of list(parseJson(row?.ids))) cached.set(text(id), number(versions[cached.size]))
  return cached
}

function knownVersions(db: Database): KnownVersions {
  return {
    versions: list(parseJson(db.value('SELECT json_group_array(version) FROM cached_session'))).map(number),
    countOf: (ids) => cachedVersions(db, ids).size,
  }
}

/** How the store differs from what the cache holds. */
export function changesSince(store: Store, db: Database, { only, reread }: CatchUpOptions = {}): Changes {
  const compare = (): Changes => {
    const then = optionalText(db.value('SELECT messages_mark FROM cache_state'))
    const now = only ? null : messagesMark(store)
    const suspects = then && now && !reread ? suspectsSince(store, knownVersions(db), { then, now }) : undefined
    const cached = cachedVersions(db, suspects ?? only)
    const unseen = new Set(cached.keys())
    const changed = sessionVersions(store, suspects ?? only, {
      wanted(id, version) {
        unseen.delete(id)
        return reread === true || cached.get(id) !== version
      },
    })
    changed.sort((a, b) => b.updated - a.updated)
    return { changed, gone: suspects ? [] : [...unseen], mark: now }
  }
  return db.transaction(() => store.transaction(compare))
}

interface Batch {
  module: string
  name: string
  sessions: SessionVersion[]
  held: unknown[]
}

/** What each thread runs. */
export async function deriveBatch(store: Store, { module, name, sessions, held }: Batch, tick: () => void) {
  const derive: Cache['derive'] = (await import(module))[name]
  return sessions.map((session, at) => {
    tick()
    return { session, rows: store.transaction(() => derive(store, session, held[at])) }
  })
}

const SAVE_SESSION = `INSERT INTO cached_session VALUES (NULL, ?, ?, ?, ?) ON CONFLICT DO UPDATE
  SET version = excluded.version, project = excluded.project, directory = excluded.directory RETURNING key`

function saveBatch(store: Store, db: Database, cache: Cache, batch: Awaited<ReturnType<typeof deriveBatch>>): void {
  db.write(() => {
    // A session that was erased while it was being read must not come back into the cache.
    const missing = new Set(
      missingIds(
        store,
        batch.map(({ session }) => session.id),
      ),
    )
    // An id that is not valid text cannot be looked up, but is among all ids.
    const gone = missing.size > 0 ? missing.difference(new Set(sessionIds(store))) : missing
    removeSessions(db, cache, [...gone])
    const derived = batch
      .filter(({ session }) => !gone.has(session.id))
      .map(({ session, rows }) => {
        const key = number(db.value(SAVE_SESSION, session.id, session.version, session.projectId, session.directory))
        return { key, session, rows }
      })
    cache.save(db, derived, store)
  })
}

const SHORT_LOCK_WAIT_MS = 30

/** Each batch is committed, so work that is stopped resumes. Gives the sessions that are still out of date. */
export async function catchUp(
  store: Store,
  db: Database,
  cache: Cache,
  options: CatchUpOptions = {},
): Promise<string[]> {
  const { task = UNWATCHED, only, reread, withinMs = Infinity } = options
  const storeVersion = settledFileVersion(store.path)
  if (!reread && storeVersion !== null && storeVersion === db.value('SELECT store_version FROM cache_state')) return []

  const writesByOthers = db.dataVersion()
  const { changed, gone, mark } = changesSince(store, db, options)
  const isHurried = withinMs < Infinity
  const deadline = Date.now() + withinMs
  const job = { module: import.meta.url, work: deriveBatch, mostThreads: isHurried ? 1 : undefined }
  const { module, derive } = cache
  const batches = inBatches(changed, ({ rows }) => rows).map((sessions) => ({
    module,
    name: derive.name,
    sessions,
    held: reread ? [] : sessions.map(({ id }) => cache.held?.(db, id)),
  }))
  let done = 0
  const report = (): void => task.progress(cache.activity, done, changed.length)
  try {
    if (isHurried) db.exec(`PRAGMA busy_timeout = ${SHORT_LOCK_WAIT_MS}`)
    if (gone.length > 0) db.write(() => removeSessions(db, cache, gone))
    for await (const batch of spread(store, job, batches, report)) {
      saveBatch(store, db, cache, batch)
      done += batch.length
      report()
      if (Date.now() > deadline) break
    }
    const state = [storeVersion, mark]
    const isNoted = db.get('SELECT 1 FROM cache_state WHERE store_version IS ? AND messages_mark IS ?', ...state)
    // Another process may have saved an older state of a session meanwhile.
    if (done === changed.length && !only && !isNoted)
      db.write(() => {
        if (cache.indexes) db.exec(cache.indexes)
        if (db.dataVersion() === writesByOthers)
          db.run('UPDATE cache_state SET store_version = ?, messages_mark = ?', ...state)
      })
  } catch (error) {
    if (!isHurried || !isCacheUnavailable(error, store)) throw error
  }
  return changed.slice(done).map(({ id }) => id)
}

/** Reads a cache that is up to date. Where none can be kept on disk, one is built in memory. */
export function readCache<Result>(
  store: Store,
  cache: Cache,
  options: Pick<CatchUpOptions, 'task' | 'only'>,
  read: (db: Database) => Result,
): Promise<Result> {
  const work = async (db: Database): Promise<Result> => {
    await catchUp(store, db, cache, options)
    return db.transaction(() => read(db))
  }
  return withCache(store, cache, work).catch((error) => {
    if (!isCacheUnavailable(error, store)) throw error
    return withCacheInMemory(cache, work)
  })
}
