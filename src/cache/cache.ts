// A cache is a private SQLite file of rows derived from sessions. Processes share it, and it can always be built again.
import { join } from 'node:path'
import { type SessionVersion, sessionVersions } from '../opencode/sessions/versions.ts'
import type { Store } from '../opencode/store.ts'
import { Database } from '../sqlite/database.ts'
import { JSON_LIST } from '../sqlite/sql.ts'
import { fs } from '../support/builtins.ts'
import { errorCode, isBlamedOn, isSqliteFault } from '../support/errors.ts'
import { number, text } from '../support/narrow.ts'
import { cacheDir, cacheRoot } from '../support/paths.ts'
import { listFolder, removeDatabase } from '../support/private-files.ts'

export interface Derived<Rows> {
  /** The session's key in `cached_session`, by which the cache's own tables refer to it. */
  key: number
  session: SessionVersion
  rows: Rows
}

export interface Cache<Rows = unknown, Held = unknown> {
  file: string
  /** Raise it whenever a session would give other rows. A file of another format is built anew. */
  format: number
  /** SQL that creates its tables. */
  tables: string
  /** SQL that creates, where they are missing, the indexes that only readers use. It runs once the cache is full. */
  indexes?: string
  /** What progress is shown as. */
  activity: string
  /** The URL of a module that exports `derive` under its own name, since it runs on other threads too. */
  module: string
  derive(store: Store, session: SessionVersion, held?: Held): Rows
  /** What the cache has of a session that has changed, for a `derive` that can then read less of it. */
  held?(db: Database, id: string): Held
  /** Replaces the rows of these sessions. */
  save(db: Database, batch: Derived<Rows>[], store: Store): void
  remove(db: Database, key: number): void
  /** Clears what removed rows leave behind in a table, as they do in a full-text index. */
  purge?(db: Database): void
}

/** `cache_state` has the version of the store's file and the mark of its messages when the cache last matched all of it. */
const COMMON_TABLES = `
  CREATE TABLE cached_session (
    key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, version INTEGER NOT NULL, project TEXT NOT NULL, directory TEXT NOT NULL);
  CREATE TABLE cache_state (store_version TEXT, messages_mark TEXT);
  INSERT INTO cache_state VALUES (NULL, NULL)`

/** Thrown for a file that cannot serve, though SQLite raised no error, to have it built anew. */
export class UnusableCache extends Error {}

export function cachePath(storePath: string, { file }: Pick<Cache, 'file'>): string {
  return join(cacheDir(storePath), file)
}

const formatOf = (db: Database): unknown => db.value('PRAGMA user_version')

function prepare(db: Database, { tables, format }: Cache): void {
  db.exec('PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON')
  if (formatOf(db) === 0) {
    db.exec('PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL')
    db.write(() => formatOf(db) === 0 && db.exec(`${COMMON_TABLES}; ${tables}; PRAGMA user_version = ${format}`))
  }
  if (formatOf(db) !== format) throw new UnusableCache()
}

type Use<Result> = (db: Database) => Result | Promise<Result>

async function useAndClose<Result>(db: Database, cache: Cache, work: Use<Result>): Promise<Result> {
  try {
    prepare(db, cache)
    return await work(db)
  } finally {
    db.close()
  }
}

/** Runs `work` on the cache as it is. A missing one is created, and a damaged one is started afresh. */
export async function withCache<Result>(store: Store, cache: Cache, work: Use<Result>): Promise<Result> {
  const path = cachePath(store.path, cache)
  try {
    return await useAndClose(Database.own(path), cache, work)
  } catch (error) {
    const isDamaged = error instanceof UnusableCache || isSqliteFault(error, 'corrupt', 'notADatabase', 'generic')
    if (!isDamaged || isBlamedOn(error, store.path)) throw error
    removeDatabase(path)
    return useAndClose(Database.own(path), cache, work)
  }
}

export function withCacheInMemory<Result>(cache: Cache, work: Use<Result>): Promise<Result> {
  const db = new Database(':memory:', 'write')
  // It stands in where there is no room on the disk, so a large sort must not go there either.
  db.exec('PRAGMA temp_store = MEMORY')
  return useAndClose(db, cache, work)
}

/** Whether work failed only for want of a cache, as on a full or read-only disk, and can be done without one. */
export function isCacheUnavailable(error: unknown, store: Store): boolean {
  if (isBlamedOn(error, store.path)) return false
  const isSystemError = /^E[A-Z]+$/.test(errorCode(error) ?? '')
  return isSystemError || isSqliteFault(error, 'busy', 'locked', 'full', 'readOnly', 'io', 'cannotOpen', 'generic')
}

/** Call it in a write transaction. Gives how many of the sessions the cache held. */
export function removeSessions(db: Database, cache: Cache, ids: readonly string[]): number {
  const keys = db.column(`DELETE FROM cached_session WHERE id IN ${JSON_LIST} RETURNING key`, JSON.stringify(ids))
  for (const key of keys) cache.remove(db, number(key))
  db.run('UPDATE cache_state SET store_version = NULL, messages_mark = NULL')
  return keys.length
}

/** Gives free pages back to the system, and empties the write-ahead log. */
export function shrinkFile(db: Database): void {
  db.all('PRAGMA incremental_vacuum')
  db.exec('PRAGMA wal_checkpoint(TRUNCATE)')
}

/** What earlier releases kept in a cache folder. */
const RETIRED_FILES = ['last-reports', 'todo-counts.json']

/** Overwrites all that is cached of these sessions, in every folder: any file ever passed to `--db` has one. */
export function forgetSessions(caches: readonly Cache[], storePath: string, ids: readonly string[]): void {
  for (const folder of listFolder(cacheRoot())) {
    const files = listFolder(folder)
    for (const name of RETIRED_FILES)
      if (files.includes(join(folder, name))) fs.rmSync(join(folder, name), { recursive: true, force: true })
    for (const cache of caches) {
      const path = join(folder, cache.file)
      // What cannot be edited goes whole, as does a file of another format.
      if (files.includes(path) && !forgetIn(path, cache, ids, folder === cacheDir(storePath))) removeDatabase(path)
    }
  }
}

/** The sessions of which a cache holds an earlier state, and so perhaps text that the store no longer has. */
export function staleSessionIds(caches: readonly Cache[], store: Store): string[] {
  const current = new Map(sessionVersions(store).map(({ id, version }) => [id, version]))
  const paths = caches.map((cache) => cachePath(store.path, cache)).filter((path) => fs.existsSync(path))
  return paths.flatMap((path) => {
    let db: Database | undefined
    try {
      db = Database.own(path)
      const cached = db.all('SELECT id, version FROM cached_session')
      return cached.flatMap(({ id, version }) => (current.get(text(id)) === version ? [] : text(id)))
    } catch {
      // `forgetSessions` removes a file that it cannot use.
      return []
    } finally {
      db?.close()
    }
  })
}

/** The store's own cache may have dropped the sessions while they were in the trash, and still hold traces of them. */
function forgetIn(path: string, cache: Cache, ids: readonly string[], isOwn: boolean): boolean {
  try {
    const db = Database.own(path)
    try {
      prepare(db, cache)
      if (db.write(() => removeSessions(db, cache, ids)) === 0 && !isOwn) return true
      cache.purge?.(db)
      shrinkFile(db)
      return true
    } finally {
      db.close()
    }
  } catch {
    return false
  }
}
