import { cachePath } from '../../cache/cache.ts'
import type { Database } from '../../sqlite/database.ts'

export const INDEX_FILE = 'search.db'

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
export const TABLES = `
  CREATE TABLE index_state (started INTEGER NOT NULL, built INTEGER NOT NULL);
  INSERT INTO index_state VALUES (unixepoch() * 1000, 0);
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
    .join('\n')}`

export function indexPath(storePath: string): string {
  return cachePath(storePath, { file: INDEX_FILE })
}

/** Whether the first build has ended. */
export function isBuilt(index: Database): boolean {
  return index.value('SELECT built FROM index_state') === 1
}

/** Merges each trigram table into one segment, which also drops every trace of removed messages. */
export function mergeSegments(index: Database): void {
  for (const table of Object.values(TEXT_TABLES)) index.exec(`INSERT INTO ${table} (${table}) VALUES ('optimize')`)
}

/** Ends the first build. From then on the trigram tables merge their segments as they grow. */
export function markBuilt(index: Database): void {
  if (isBuilt(index)) return
  index.run('UPDATE index_state SET built = 1')
  for (const table of Object.values(TEXT_TABLES))
    index.exec(`INSERT INTO ${table} (${table}, rank) VALUES ('automerge', 8)`)
}
