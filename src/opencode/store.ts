import { dirname } from 'node:path'
import type { Generation } from '../model/session.ts'
import { type Access, Database } from '../sqlite/database.ts'
import { Schema } from '../sqlite/schema.ts'
import { fs } from '../support/builtins.ts'
import { UserError } from '../support/errors.ts'
import { isWritable } from '../support/private-files.ts'
import { ADAPTERS, GENERATIONS } from './adapter.ts'
import { HOST_TABLES } from './catalogue.ts'
import { coverDamagedTables, damagedStores, pastDamage } from './faults/reading.ts'
import { refuseHardLink } from './hard-links.ts'
import { internals, type StoreInternals } from './internals.ts'
import { withQueue } from './messages/queued.ts'
import type { Reader } from './reader.ts'

/** An open store, as the rest of the product sees it. `internals.ts` has what only this folder may use. */
export interface Store {
  /** The real path, with links resolved. */
  readonly path: string
  /** The path that it was opened by. */
  readonly name: string
  readonly reader: Reader
  /** Runs `work` on one consistent view of the store. */
  transaction<Result>(work: () => Result): Result
  close(): void
}

export interface OpenOptions {
  /** Only `changes/` and what builds on it opens a store for writing. */
  access?: Access
  /** `v1` reads the old tables of a migrated store. */
  generation?: Generation
}

const SESSION_COLUMNS = ['id', 'directory', 'time_created', 'time_updated']

/** The real path of a store that exists. Our state is filed under it. */
export function resolveStore(path: string): string {
  const stats = fs.statSync(path, { throwIfNoEntry: false })
  if (!stats) {
    throw new UserError(
      `There is no OpenCode store at ${path}; start OpenCode once, or point --db or OPENCODE_DB at its store.`,
    )
  }
  if (!stats.isFile())
    throw new UserError(`${path} is not a file; point --db or OPENCODE_DB at a file such as opencode.db.`)
  return fs.realpathSync(path)
}

/** Opens a store, read-only unless asked, and never creates one. */
export function openStore(file: string, options: OpenOptions = {}): Store {
  const path = resolveStore(file)
  if (options.access === 'write' && !(isWritable(path) && isWritable(dirname(path)))) {
    throw new UserError(`Cannot write: ${path} or its folder is read-only; make it writable and try again.`)
  }
  refuseHardLink(path, options.access ?? 'read')
  const db = new Database(path, options.access ?? 'read')
  try {
    if (options.access === 'write') return { ...storeOn(db, new Schema(db), path, options.generation), name: file }
    db.onDamage = () => coverDamagedTables(db)
    // Most pages are read once, and reusing a little memory is quicker than having the system hand out more.
    db.all('PRAGMA cache_size = 128')
    const store = storeOn(db, new Schema(db), path, options.generation)
    return { ...store, name: file, reader: pastDamage(db, store.reader) }
  } catch (error) {
    try {
      // Tables may only seem to be missing, since their definitions are damaged. SQLite then says so.
      if (damagedStores.has(path)) db.exec('PRAGMA writable_schema = RESET; SELECT 1 FROM sqlite_schema')
    } finally {
      db.close()
    }
    throw error
  }
}

/** A migration leaves the old tables behind, so they would show sessions as they once were, and a change would be lost. */
function refuseNewer(schema: Schema, path: string): void {
  const table = schema.tables.find((name) => /^session_v\d+$/.test(name) && !HOST_TABLES.includes(name))
  if (!table) return
  throw new UserError(
    `${path} is in the format of a newer OpenCode (it has a ${table} table), which this release cannot read; update opencode-list-sessions-plugin.`,
  )
}

/** The generations whose tables are all there, the newest first. */
function generationsIn(schema: Schema): Generation[] {
  return GENERATIONS.filter((generation) => {
    const { sessions, required } = ADAPTERS[generation].tables
    return SESSION_COLUMNS.every((column) => schema.has(sessions, column)) && required.every((one) => schema.has(one))
  })
}

/** Reads the tables of an open database as a store: those of its newest generation, unless another is asked for. */
export function storeOn(db: Database, schema: Schema, path: string, wanted?: Generation): StoreInternals {
  refuseNewer(schema, path)
  const found = generationsIn(schema)
  const generation = wanted ?? GENERATIONS.find((one) => schema.has(ADAPTERS[one].tables.sessions))
  if (!generation || !found.includes(generation)) {
    throw new UserError(
      `${path} is not an OpenCode store, as it has no session tables; point --db or OPENCODE_DB at one.`,
    )
  }
  const adapter = ADAPTERS[generation]
  const adapters = found.slice(found.indexOf(generation)).map((one) => ADAPTERS[one])
  const claimedIds: Reader['claimedIds'] = (among) => [
    ...new Set(adapters.flatMap(({ reader }) => reader(db, schema).claimedIds(among))),
  ]
  return {
    path,
    name: path,
    db,
    schema,
    generation,
    migrated: found.length > 1,
    adapter,
    adapters,
    reader: { ...withQueue(db, schema, adapter), claimedIds },
    transaction: (work) => db.transaction(work),
    close: () => db.close(),
  }
}

/** Each set of session tables in the store's file, the newest first. They share its connection. */
export function generationsOf(store: Store): Store[] {
  const { db, schema, path, generation } = internals(store)
  return generationsIn(schema).map((one) => (one === generation ? store : storeOn(db, schema, path, one)))
}

/** Whether another thread can open it by its path, which it cannot a scratch store or an entry of the trash. */
export const isOnDisk = (store: Store): boolean => internals(store).db.path === store.path

/** Our undo file is attached to the store's connection, so that one transaction covers both. Only for `undo.*` tables. */
export function undoConnection(store: Store): Database {
  const { db } = internals(store)
  return db
}

export const ownServerFlags = (store: Store): string[] => internals(store).adapter.ownServerFlags

/** Opens a store for the length of `work`, which may be asynchronous. */
export async function withStore<Result>(
  file: string,
  work: (store: Store) => Result | Promise<Result>,
  options?: OpenOptions,
): Promise<Result> {
  const store = openStore(file, options)
  try {
    return await work(store)
  } finally {
    store.close()
  }
}

/** Differs after any write to the file, and after the file is replaced. It needs no connection and takes no lock. */
export function fileVersion(path: string): string {
  const versions = [path, `${path}-wal`].map((file) => {
    const stats = fs.statSync(file, { throwIfNoEntry: false, bigint: true })
    return stats?.size ? `${stats.ino}:${stats.size}:${stats.mtimeNs}` : ''
  })
  return versions.join('/')
}

/** A file's time is too coarse to tell apart writes that come soon after it was read. */
const SETTLED_MS = 1000

/** A version to keep between runs, or null while the file is too fresh to prove, later, that nothing was written since. */
export function settledFileVersion(path: string): string | null {
  // A program that restores a file can set its time of modification back, but not its time of change.
  const version = `${fileVersion(path)}/${fs.statSync(path, { throwIfNoEntry: false })?.ctimeMs}`
  const written = [path, `${path}-wal`].map((file) => fs.statSync(file, { throwIfNoEntry: false }))
  return written.every((stats) => !stats?.size || Date.now() - stats.mtimeMs > SETTLED_MS) ? version : null
}
