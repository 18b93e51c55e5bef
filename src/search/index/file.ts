import { join } from 'node:path'
import type { Store } from '../../opencode/store.ts'
import { Database } from '../../sqlite/database.ts'
import { isBlamedOn, isSqliteFault } from '../../support/errors.ts'
import { cacheDir } from '../../support/paths.ts'
import { removeDatabase } from '../../support/private-files.ts'

/** Raise it whenever a message would be indexed differently. An index of another format is built anew. */
const FORMAT = 3

/**
 * Which messages have which runs of three characters, without positions. That is small, finds any part of a word in
 * any script, and leaves the last word on every hit to the store itself.
 */
const TRIGRAMS = `fts5(text, content = '', contentless_delete = 1, detail = none, tokenize = 'trigram case_sensitive 1')`

/** The trigram table for each source that is indexed. Their rowids are those of `indexed_message`. */
export const TEXT_TABLES = {
  title: 'title_text',
  conversation: 'conversation_text',
  'tool input': 'tool_text',
} as const
export type IndexedSource = keyof typeof TEXT_TABLES
export const INDEXED_SOURCES = Object.keys(TEXT_TABLES) as IndexedSource[]

/** In `indexed_message`, marks the row that stands for a session's title. */
export const TITLE_ROLE = 'title'

/** `indexed_block` has a time that no message in this run of rowids is newer than. */
export const blockOf = (rowid: number): number => Math.floor(rowid / 128)

// Segments are left unmerged during the first build, which ends by merging them all at once.
const TABLES = `
  CREATE TABLE index_state (generation TEXT NOT NULL, started INTEGER NOT NULL, built INTEGER NOT NULL, mark TEXT);
  CREATE TABLE indexed_place (id INTEGER PRIMARY KEY, project TEXT NOT NULL, directory TEXT NOT NULL, UNIQUE (project, directory));
  CREATE TABLE indexed_session (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL UNIQUE, place INTEGER, stamp INTEGER);
  CREATE TABLE indexed_message (
    id INTEGER PRIMARY KEY, session INTEGER NOT NULL, message TEXT NOT NULL, time INTEGER NOT NULL, role TEXT NOT NULL,
    tools TEXT, skipped INTEGER, version NOT NULL, digest INTEGER NOT NULL);
  CREATE INDEX indexed_message_session ON indexed_message (session);
  CREATE TABLE indexed_block (id INTEGER PRIMARY KEY, newest INTEGER NOT NULL);
  CREATE INDEX indexed_message_skipped ON indexed_message (session) WHERE skipped;
  CREATE TABLE indexed_files (message INTEGER PRIMARY KEY, session INTEGER NOT NULL, paths TEXT NOT NULL);
  ${Object.values(TEXT_TABLES)
    .map(
      (table) => `CREATE VIRTUAL TABLE ${table} USING ${TRIGRAMS};
      CREATE TABLE ${table}_kept (id INTEGER PRIMARY KEY, text TEXT NOT NULL);
      CREATE VIRTUAL TABLE ${table}_trigram USING fts5vocab(${table}, instance);
      INSERT INTO ${table} (${table}, rank) VALUES ('hashsize', 1000000), ('automerge', 0), ('crisismerge', 256);`,
    )
    .join('\n')}
  PRAGMA user_version = ${FORMAT}`

export function indexPath(storePath: string): string {
  return join(cacheDir(storePath), 'search.db')
}

/** Whether the first build has ended. */
export function isBuilt(index: Database): boolean {
  return index.value('SELECT built FROM index_state') === 1
}

/** Marks an index that cannot serve this store, though SQLite finds nothing wrong with it. */
export class OutdatedIndex extends Error {}

export function connectIndex(storePath: string): Database {
  const db = Database.own(indexPath(storePath))
  try {
    db.exec('PRAGMA synchronous = NORMAL; PRAGMA secure_delete = FAST; PRAGMA cache_size = -512')
    return db
  } catch (error) {
    db.close()
    throw error
  }
}

function prepare(db: Database, store: Store): void {
  const format = (): unknown => db.value('PRAGMA user_version')
  if (format() === 0) {
    db.exec('PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL')
    db.write(() => {
      if (format() !== 0) return
      db.exec(TABLES)
      db.run('INSERT INTO index_state VALUES (?, ?, 0, NULL)', store.generation, Date.now())
    })
  }
  if (format() !== FORMAT || db.value('SELECT generation FROM index_state') !== store.generation)
    throw new OutdatedIndex()
}

function needsRebuild(error: unknown, store: Store): boolean {
  if (error instanceof OutdatedIndex) return true
  return !isBlamedOn(error, store.path) && isSqliteFault(error, 'corrupt', 'notADatabase', 'generic')
}

/** Runs `work` on the store's index, which is created if missing, and started afresh if it turns out to be damaged. */
export async function withIndex<Result>(
  store: Store,
  work: (index: Database) => Result | Promise<Result>,
): Promise<Result> {
  const attempt = async (): Promise<Result> => {
    const index = connectIndex(store.path)
    try {
      prepare(index, store)
      return await work(index)
    } finally {
      index.close()
    }
  }
  return attempt().catch((error) => {
    if (!needsRebuild(error, store)) throw error
    removeDatabase(indexPath(store.path))
    return attempt()
  })
}

/** Merges each trigram table into one segment, which also drops every trace of removed messages. */
export function mergeSegments(index: Database): void {
  for (const table of Object.values(TEXT_TABLES)) index.exec(`INSERT INTO ${table} (${table}) VALUES ('optimize')`)
}

export function shrinkFile(index: Database): void {
  index.all('PRAGMA incremental_vacuum')
  index.exec('PRAGMA wal_checkpoint(TRUNCATE)')
}
