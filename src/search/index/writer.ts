import type { Cache, Derived } from '../../cache/cache.ts'
import type { Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { number, text } from '../../support/narrow.ts'
import { type Extract, extractSession } from './extract.ts'
import { blockOf, INDEX_FILE, INDEXED_SOURCES, mergeSegments, TABLES, TEXT_TABLES } from './file.ts'
import { shortestKept } from './kept-text.ts'

/**
 * Rowids rise with age, so that a search meets the newest matches first and can stop early. The first build counts up
 * from here as it goes back in time, and what is written later counts down.
 */
const FIRST_ROWID = 2 ** 30

/** Lets a term of one or two characters at the very end start a trigram too. */
const PADDING = '  '

const FACT_TABLES = ['indexed_message', 'indexed_files']
const MESSAGE_TABLES = [...FACT_TABLES, ...Object.values(TEXT_TABLES).flatMap((table) => [table, `${table}_kept`])]

interface Entry {
  rowid: number
  texts: string[]
}

function removeMessages(index: Database, rowids: readonly unknown[], tables = MESSAGE_TABLES): void {
  for (const rowid of rowids.map(number))
    for (const table of tables) index.run(`DELETE FROM ${table} WHERE rowid = ?`, rowid)
}

export const SEARCH_INDEX: Cache<Extract[]> = {
  file: INDEX_FILE,
  format: 4,
  tables: TABLES,
  activity: 'Indexing sessions',
  module: new URL('./extract.ts', import.meta.url).href,
  derive: extractSession,
  save(index, batch, store) {
    const writer = new IndexWriter(store, index)
    for (const derived of batch) writer.update(derived)
    writer.flush()
  },
  remove: (index, key) => removeMessages(index, index.column('SELECT id FROM indexed_message WHERE session = ?', key)),
  purge: mergeSegments,
}

/** Brings sessions up to date within one write transaction of the index. */
class IndexWriter {
  readonly #store: Store
  readonly #index: Database
  readonly #newestIn = new Map<number, number>()
  readonly #entries: Entry[] = []
  /** Sessions last used before this belong to the first build. */
  readonly #oldBefore: number
  #newest: number
  #oldest: number

  constructor(store: Store, index: Database) {
    this.#store = store
    this.#index = index
    this.#oldBefore = number(index.value('SELECT CASE WHEN built THEN -1e18 ELSE started END FROM index_state'))
    this.#newest = number(index.value('SELECT coalesce(min(id), ?) FROM indexed_message', FIRST_ROWID))
    this.#oldest = number(index.value('SELECT coalesce(max(id), ?) FROM indexed_message', FIRST_ROWID))
  }

  /** Indexes the messages that differ. */
  update({ key, session, rows: messages }: Derived<Extract[]>): void {
    const index = this.#index
    const rows = index.all('SELECT message, id, version, digest FROM indexed_message WHERE session = ?', key)
    const indexed = new Map(rows.map((row) => [text(row.message), row]))

    const old = session.updated < this.#oldBefore
    const unseen = old ? 0 : messages.filter(({ id }) => !indexed.has(id)).length
    this.#newest -= unseen
    let nextNew = this.#newest

    for (const message of messages) {
      const row = indexed.get(message.id)
      indexed.delete(message.id)
      if (row?.version === message.version && row.digest === message.digest) continue
      const rowid = row ? number(row.id) : old ? ++this.#oldest : nextNew++
      this.#saveMessage(rowid, key, message, row?.digest)
    }

    removeMessages(
      index,
      Array.from(indexed.values(), (row) => row.id),
    )
  }

  /** Call it once, before the transaction ends. FTS5 writes a new segment whenever a rowid falls, so they go in sorted. */
  flush(): void {
    const index = this.#index
    const keptFrom = this.#entries.length > 0 ? shortestKept(this.#store, index) : Infinity
    this.#entries.sort((a, b) => a.rowid - b.rowid)
    for (const [column, source] of INDEXED_SOURCES.entries()) {
      const insert = `INSERT INTO ${TEXT_TABLES[source]} (rowid, text) VALUES (?, ?)`
      const keep = `INSERT INTO ${TEXT_TABLES[source]}_kept VALUES (?, ?)`
      for (const { rowid, texts } of this.#entries) {
        const text = texts[column]
        if (text) index.run(insert, rowid, text + PADDING)
        if (text && (text.length >= keptFrom || source === 'title')) index.run(keep, rowid, text)
      }
    }
    for (const [block, time] of this.#newestIn) {
      index.run(
        'INSERT INTO indexed_block VALUES (?, ?) ON CONFLICT DO UPDATE SET newest = max(newest, excluded.newest)',
        block,
        time,
      )
    }
  }

  #saveMessage(rowid: number, session: number, message: Extract, oldDigest: unknown): void {
    const { id, time, role, tools, skipped, version, digest, texts, paths } = message
    const index = this.#index
    this.#newestIn.set(blockOf(rowid), Math.max(time, this.#newestIn.get(blockOf(rowid)) ?? time))
    if (oldDigest !== undefined) removeMessages(index, [rowid], digest === oldDigest ? FACT_TABLES : MESSAGE_TABLES)
    if (digest !== oldDigest) this.#entries.push({ rowid, texts })
    const row = [rowid, session, id, time, role, tools, Number(skipped), version, digest]
    index.run('INSERT OR FAIL INTO indexed_message VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)', ...row)
    if (paths) index.run('INSERT OR FAIL INTO indexed_files VALUES (?, ?, ?)', rowid, session, paths)
  }
}
