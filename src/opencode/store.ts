import { dirname } from 'node:path'
import type { Generation } from '../model/session.ts'
import { type Access, Database } from '../sqlite/database.ts'
import { Schema } from '../sqlite/schema.ts'
import { fs } from '../support/builtins.ts'
import { UserError } from '../support/errors.ts'
import { isWritable } from '../support/private-files.ts'
import { refuseHardLink } from './hard-links.ts'
import type { Reader } from './reader.ts'
import { v1Reader } from './v1/reader.ts'
import { v2Reader } from './v2/reader.ts'

export interface Store {
  /** The real path, with links resolved. */
  readonly path: string
  /** The path that it was opened by. */
  readonly name: string
  readonly db: Database
  readonly schema: Schema
  readonly generation: Generation
  /** Whether it holds both sets of tables. */
  readonly migrated: boolean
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
    // Most pages are read once, and reusing a little memory is quicker than having the system hand out more.
    if (options.access !== 'write') db.exec('PRAGMA cache_size = 128')
    return { ...storeOn(db, new Schema(db), path, options.generation), name: file }
  } catch (error) {
    db.close()
    throw error
  }
}

/** Reads the tables of an open database as a store: those of its newest generation, unless another is asked for. */
export function storeOn(db: Database, schema: Schema, path: string, wanted?: Generation): Store {
  const holds = (sessions: string, ...tables: string[]): boolean =>
    SESSION_COLUMNS.every((column) => schema.has(sessions, column)) && tables.every((table) => schema.has(table))
  const found = { v2: holds('session_v2', 'session_message'), v1: holds('session', 'message', 'part') }
  const generation = wanted ?? (schema.has('session_v2') ? 'v2' : 'v1')
  if (!found[generation]) {
    throw new UserError(
      `${path} is not an OpenCode store, as it has no session tables; point --db or OPENCODE_DB at one.`,
    )
  }
  const reader = generation === 'v2' ? v2Reader(db, schema) : v1Reader(db, schema)
  if (found.v1 && generation === 'v2') reader.claimedIds = claimsOfEither(reader, v1Reader(db, schema))
  return {
    path,
    name: path,
    db,
    schema,
    generation,
    migrated: found.v1 && found.v2,
    reader,
    transaction: (work) => db.transaction(work),
    close: () => db.close(),
  }
}

/** Each set of session tables in the store's file, the newest first. They share its connection. */
export function generationsOf(store: Store): Store[] {
  if (!store.migrated) return [store]
  const { db, schema, path } = store
  return (['v2', 'v1'] as const).map((one) => (one === store.generation ? store : storeOn(db, schema, path, one)))
}

/** OpenCode 1 can still run on a migrated store, and a delete takes its rows too. */
function claimsOfEither({ claimedIds: v2 }: Reader, { claimedIds: v1 }: Reader): Reader['claimedIds'] {
  return (among) => [...new Set([...v2(among), ...v1(among)])]
}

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
export function fileStamp(path: string): string {
  return `${stampOf(path)}/${stampOf(`${path}-wal`)}`
}

/** Of the one file, without its write-ahead log. */
export function stampOf(file: string): string {
  const stats = fs.statSync(file, { throwIfNoEntry: false, bigint: true })
  return stats?.size ? `${stats.ino}:${stats.size}:${stats.mtimeNs}` : ''
}

/** A file's time is too coarse to tell apart writes that come soon after it was read. */
const SETTLED_MS = 1000

/** The file's stamp, or null while it is too fresh to prove, later, that nothing was written in between. */
export function settledStamp(path: string): string | null {
  const stamp = fileStamp(path)
  const written = [path, `${path}-wal`].map((file) => fs.statSync(file, { throwIfNoEntry: false }))
  return written.every((stats) => !stats?.size || Date.now() - stats.mtimeMs > SETTLED_MS) ? stamp : null
}
