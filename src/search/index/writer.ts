import type { Cache, Derived } from '../../cache/cache.ts'
import type { Database } from '../../sqlite/database.ts'
import { JSON_LIST } from '../../sqlite/sql.ts'
import { number, text } from '../../support/narrow.ts'
import { extractSession, type MessageExtract, type SessionExtract, type Versions } from './extract.ts'
import { INDEX_FILE, inSession, MIDDLE_NUMBER, passageId, roleNumber, TABLES } from './schema.ts'
import { addNewWords, isBuilt, listWords } from './vocabulary.ts'

export const SEARCH_INDEX: Cache<SessionExtract, Versions> = {
  file: INDEX_FILE,
  // What masking finds decides what is indexed as a secret, so a change to its rules needs a new format too.
  format: 16,
  tables: TABLES,
  activity: 'Indexing sessions',
  module: new URL('./extract.ts', import.meta.url).href,
  derive: extractSession,
  held: heldVersions,
  save: (index, batch) => saveSessions(index, batch, (updated) => freeNumber(index, updated)),
  remove: removeSession,
  purge: compact,
}

function heldVersions(index: Database, sessionId: string): Versions {
  const sql = `SELECT m.id, m.version FROM cached_session c JOIN indexed_session s ON s.key = c.key
    JOIN indexed_message m ON m.session = s.number WHERE c.id = ? AND m.id != ''`
  return new Map(index.all(sql, sessionId).map(({ id, version }) => [text(id), number(version)]))
}

function freeNumber(index: Database, updated: number): number {
  const isOld = updated < number(index.value('SELECT started FROM index_state'))
  const next = isOld ? 'max(number) + 1' : 'min(number) - 1'
  return number(index.value(`SELECT coalesce((SELECT ${next} FROM indexed_session), ${MIDDLE_NUMBER})`))
}

type Posting = [id: number, text: string]

/** Writes the messages that differ. `numberFor` numbers a session that is new to the index. */
export function saveSessions(
  index: Database,
  batch: Derived<SessionExtract>[],
  numberFor: (updated: number) => number,
): void {
  const added: Posting[] = []
  const removed: number[] = []
  for (const derived of batch) saveSession(index, derived, numberFor, { added, removed })

  addNewWords(
    index,
    added.map(([, words]) => words),
  )
  removePostings(index, removed)
  // FTS5 writes a new segment whenever an id falls, or another statement needs a savepoint, so these go last and in order.
  for (const [id, words] of added.sort((a, b) => a[0] - b[0]))
    index.run('INSERT INTO posting (rowid, text) VALUES (?, ?)', BigInt(id), words)
}

const NUMBER_OF = 'SELECT number FROM cached_session c JOIN indexed_session s ON s.key = c.key WHERE c.id = ?'
const LINK_CHILDREN = 'UPDATE OR FAIL indexed_session SET parent_number = ? WHERE parent = ?'

/** Writes all but the postings, of which it adds the changes to `postings`. */
function saveSession(
  index: Database,
  { key, session, rows }: Derived<SessionExtract>,
  numberFor: (updated: number) => number,
  postings: { added: Posting[]; removed: number[] },
): void {
  const known = index.get('SELECT number, next_ordinal FROM indexed_session WHERE key = ?', key)
  const own = known ? number(known.number) : numberFor(session.updated)
  const saved = index.all('SELECT key, id, time, passages, digest FROM indexed_message WHERE session = ?', own)
  const outdated = new Map(saved.map((row) => [text(row.id), row]))

  let { passages, last } = rows
  for (const id of rows.unchanged) {
    const row = outdated.get(id)
    // Another process has erased it since, so the session has to be read again.
    if (!outdated.delete(id)) index.run('UPDATE cached_session SET version = -1 WHERE key = ?', key)
    passages += number(row?.passages)
    last = Math.max(last, number(row?.time))
  }

  let ordinal = number(known?.next_ordinal)
  for (const message of rows.messages) {
    if (outdated.get(message.id)?.digest === message.digest) outdated.delete(message.id)
    else {
      for (const posting of saveMessage(index, own, ordinal, message)) postings.added.push(posting)
      ordinal += message.entries.length
    }
  }
  const keys = Array.from(outdated.values(), (row) => row.key)
  for (const id of removeMessages(index, own, keys)) postings.removed.push(id)

  const parent = index.value(NUMBER_OF, session.parentId)
  const links = [session.id, session.parentId, parent === undefined ? null : number(parent)]
  const facts = [session.rows, passages, session.created, last, session.updated, ordinal]
  index.run('REPLACE INTO indexed_session VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)', own, key, ...links, ...facts)
  if (!known) index.run(LINK_CHILDREN, own, session.id)
  saveNames(index, own, rows)
}

function saveNames(index: Database, session: number, { models, paths, unchanged }: SessionExtract): void {
  const earlier = unchanged.length > 0 ? index.get('SELECT * FROM indexed_names WHERE session = ?', session) : undefined
  const joined = (lines: string, others: unknown): string =>
    [...new Set(`${text(others)}\n${lines}`.split('\n'))].join('\n')
  index.run(
    'REPLACE INTO indexed_names VALUES (?, ?, ?)',
    session,
    joined(models, earlier?.models),
    joined(paths, earlier?.paths),
  )
}

function saveMessage(index: Database, session: number, ordinal: number, message: MessageExtract): Posting[] {
  const { id, time, role, skipped, passages, version, digest } = message
  const row = [session, id, time, roleNumber(role), Number(skipped), passages, version, digest]
  const { rowid } = index.run('INSERT OR FAIL INTO indexed_message VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)', ...row)
  return message.entries.map(({ position, kind, tool, length, text }, at) => {
    const id = passageId(session, ordinal + at, length, kind)
    index.run('INSERT OR FAIL INTO passage VALUES (?, ?, ?, ?)', id, rowid, position, tool)
    return [id, text]
  })
}

/** Gives the ids of their passages. */
function removeMessages(index: Database, session: number, keys: unknown[]): number[] {
  if (keys.length === 0) return []
  const list = JSON.stringify(keys)
  index.run(`DELETE FROM indexed_message WHERE key IN ${JSON_LIST}`, list)
  const sql = `DELETE FROM passage WHERE ${inSession('id', '?1')} AND message IN ${JSON_LIST} RETURNING id`
  return index.column(sql, session, list).map(number)
}

function removePostings(index: Database, ids: number[]): void {
  for (const id of ids.sort((a, b) => a - b)) index.run('DELETE FROM posting WHERE rowid = ?', BigInt(id))
}

function removeSession(index: Database, key: number): void {
  const row = index.get('DELETE FROM indexed_session WHERE key = ? RETURNING number, id', key)
  const session = number(row?.number)
  index.run(LINK_CHILDREN, null, text(row?.id))
  index.run('DELETE FROM indexed_names WHERE session = ?', session)
  const messages = index.column('SELECT key FROM indexed_message WHERE session = ?', session)
  removePostings(index, removeMessages(index, session, messages))
}

/** Merges the index into one segment and lists its words anew, which drops every trace of what was removed. */
export function compact(index: Database): void {
  index.write(() => {
    index.exec(`INSERT INTO posting (posting) VALUES ('optimize')`)
    listWords(index)
  })
}

/** Ends the first build. From then on the index merges its segments as it grows, and keeps its list of words. */
export function markBuilt(index: Database): void {
  if (isBuilt(index)) return
  index.write(() => {
    compact(index)
    index.exec(
      `UPDATE index_state SET built = 1; INSERT INTO posting (posting, rank) VALUES ('automerge', 4), ('crisismerge', 16)`,
    )
  })
}
