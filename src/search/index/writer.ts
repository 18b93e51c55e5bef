import { hasSession } from '../../opencode/sessions/lookup.ts'
import type { SessionVersion } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { number, text } from '../../support/narrow.ts'
import { type Extract, readExtract, versionsOf } from './extract.ts'
import { blockOf, INDEXED_SOURCES, TEXT_TABLES } from './file.ts'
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

export interface WriteOptions {
  /** Does not trust the messages' versions, and so also catches edits by other programs. */
  reread?: boolean
  /** Sessions that are already read, by id. One that has changed since has another stamp, and so stays stale. */
  readAhead?: Map<string, Extract[]>
}

interface Entry {
  rowid: number
  texts: string[]
}

function removeMessages(index: Database, rowids: readonly unknown[], tables = MESSAGE_TABLES): void {
  for (const rowid of rowids.map(number))
    for (const table of tables) index.run(`DELETE FROM ${table} WHERE rowid = ?`, rowid)
}

export function removeSession(index: Database, sessionId: string): void {
  const id = index.value('DELETE FROM indexed_session WHERE session = ? RETURNING id', sessionId)
  if (id !== undefined)
    removeMessages(index, index.column('SELECT id FROM indexed_message WHERE session = ?', number(id)))
}

/** Brings sessions up to date within one write transaction of the index. */
export class IndexWriter {
  readonly #store: Store
  readonly #index: Database
  readonly #options: WriteOptions
  readonly #newestIn = new Map<number, number>()
  readonly #entries: Entry[] = []
  /** Sessions last used before this belong to the first build. */
  readonly #oldBefore: number
  #newest: number
  #oldest: number

  constructor(store: Store, index: Database, options: WriteOptions) {
    this.#options = options
    this.#store = store
    this.#index = index
    this.#oldBefore = number(index.value('SELECT CASE WHEN built THEN -1e18 ELSE started END FROM index_state'))
    this.#newest = number(index.value('SELECT coalesce(min(id), ?) FROM indexed_message', FIRST_ROWID))
    this.#oldest = number(index.value('SELECT coalesce(max(id), ?) FROM indexed_message', FIRST_ROWID))
  }

  /** Indexes the messages that differ, and returns false if `deadline` came first. */
  update(session: SessionVersion, deadline: number): boolean {
    const index = this.#index
    const { id, stamp } = session
    // A session that was erased since it was read must not come back.
    if (!hasSession(this.#store, id)) {
      removeSession(index, id)
      return true
    }

    const key = this.#saveSession(session)
    const rows = index.all('SELECT message, id, version, digest FROM indexed_message WHERE session = ?', key)
    const indexed = new Map(rows.map((row) => [text(row.message), row]))
    const ahead = this.#options.readAhead?.get(id)
    const versions = ahead ?? versionsOf(this.#store, session)

    const old = session.updated < this.#oldBefore
    const unseen = old ? 0 : versions.filter((version) => !indexed.has(version.id)).length
    this.#newest -= unseen
    let nextNew = this.#newest

    let worked = false
    for (const [position, { id: messageId, version }] of versions.entries()) {
      const row = indexed.get(messageId)
      indexed.delete(messageId)
      if (row?.version === version && !this.#options.reread) continue
      if (worked && Date.now() > deadline) return false
      worked = true
      const message = ahead?.[position] ?? readExtract(this.#store, session, { id: messageId, version })
      const rowid = row ? number(row.id) : old ? ++this.#oldest : nextNew++
      if (message) this.#saveMessage(rowid, key, message, row?.digest)
    }

    removeMessages(
      index,
      Array.from(indexed.values(), (row) => row.id),
    )
    index.run('UPDATE indexed_session SET stamp = ? WHERE id = ?', stamp, key)
    return true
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

  #saveSession({ id, projectId, directory }: SessionVersion): number {
    const index = this.#index
    const place =
      index.value('SELECT id FROM indexed_place WHERE project = ? AND directory = ?', projectId, directory) ??
      index.run('INSERT INTO indexed_place (project, directory) VALUES (?, ?)', projectId, directory).rowid
    const key = index.value('SELECT id FROM indexed_session WHERE session = ?', id)
    if (key === undefined)
      return index.run('INSERT INTO indexed_session (session, place) VALUES (?, ?)', id, number(place)).rowid
    index.run('UPDATE indexed_session SET place = ?, stamp = NULL WHERE id = ?', number(place), number(key))
    return number(key)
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
