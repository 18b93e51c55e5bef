// Asks the index which messages may match. It never misses one, and may name some that do not.
import type { Database, SqlValue } from '../../sqlite/database.ts'
import { JSON_LIST } from '../../sqlite/sql.ts'
import { number, text } from '../../support/narrow.ts'
import { blockOf, type IndexedSource, TEXT_TABLES, TITLE_ROLE } from './file.ts'

/** A condition in SQL on `m`, the row of `indexed_message`, and `s`, its `cached_session`. */
export type Condition = [sql: string, ...parameters: SqlValue[]]

export interface Candidate {
  rowid: number
  messageId: string
  sessionId: string
  time: number
}

/** More trigrams than this narrow the candidates no further than they cost. */
const MOST_TRIGRAMS = 32
/** A short term in more messages than this is so common that reading the newest ones finds it sooner. */
const COMMON = 10_000
const MOST_TERMS_CHECKED = 8
const LAST_CHARACTER = '\u{10ffff}'

function trigramQuery(terms: string[]): string {
  const trigrams = new Set(
    terms.flatMap((term) => {
      const characters = [...term]
      return characters.slice(2).map((_, start) => characters.slice(start, start + 3).join(''))
    }),
  )
  const stride = Math.ceil(trigrams.size / MOST_TRIGRAMS)
  return [...trigrams]
    .filter((_, position) => position % stride === 0)
    .map((trigram) => `"${trigram.replaceAll('"', '""')}"`)
    .join(' ')
}

/** The messages that have every uncommon term of one or two characters; undefined if there is no such term. */
function shortTermRows(index: Database, table: string, terms: string[]): number[] | undefined {
  let rows: Set<number> | undefined
  for (const term of terms.filter((candidate) => [...candidate].length < 3).slice(0, 3)) {
    const starting = `SELECT doc FROM ${table}_trigram WHERE term >= ? AND term <= ? LIMIT ${COMMON}`
    const found = index.get(
      `SELECT count(*) AS count, json_group_array(doc) AS docs FROM (${starting})`,
      term,
      term + LAST_CHARACTER,
    )
    if (number(found?.count) === COMMON) continue
    const docs = new Set<number>(JSON.parse(text(found?.docs)))
    rows = rows?.intersection(docs) ?? docs
  }
  return rows && [...rows]
}

/** Returns a function that gives the next candidates after a rowid, in rowid order and so roughly newest first. */
export function candidatePages(
  index: Database,
  source: IndexedSource,
  terms: string[],
  conditions: Condition[],
  lastRowid: number,
): (after: number, count: number, exceptSessions: string[]) => Candidate[] {
  const table = TEXT_TABLES[source]
  const trigrams = trigramQuery(terms)
  const shortRows = shortTermRows(index, table, terms)
  const all: Condition[] = [...conditions, [`m.role ${source === 'title' ? '=' : '!='} ?`, TITLE_ROLE]]
  if (trigrams) all.push([`${table} MATCH ?`, trigrams])
  if (shortRows) all.push([`${trigrams ? '+' : ''}m.id IN ${JSON_LIST}`, JSON.stringify(shortRows)])

  const rowid = trigrams ? 't.rowid' : 'm.id'
  all.push([`${rowid} <= CAST(? AS INTEGER)`, lastRowid])
  const checked = terms.slice(0, MOST_TERMS_CHECKED)
  all.push([`coalesce(${checked.map(() => 'instr(kept.text, ?)').join(' AND ')}, 1)`, ...checked])
  const withText = `LEFT JOIN ${table}_kept kept ON kept.id = ${rowid}`
  const messages = trigrams
    ? `${table} t ${withText} CROSS JOIN indexed_message m ON m.id = t.rowid`
    : `indexed_message m NOT INDEXED ${withText}`
  const sql = `SELECT m.id, m.message, s.id AS session, m.time FROM ${messages} CROSS JOIN cached_session s ON s.key = m.session
    WHERE ${rowid} > CAST(? AS INTEGER) AND m.session NOT IN (SELECT key FROM cached_session WHERE id IN ${JSON_LIST})
    ${all.map(([condition]) => `AND ${condition}`).join(' ')} ORDER BY ${rowid} LIMIT ?`
  const parameters = all.flatMap(([, ...values]) => values)

  return (after, count, exceptSessions) =>
    index.all(sql, after, JSON.stringify(exceptSessions), ...parameters, count).map((row) => ({
      rowid: number(row.id),
      messageId: text(row.message),
      sessionId: text(row.session),
      time: number(row.time),
    }))
}

/** No message after this rowid is newer than the time returned. */
export function newestAfter(index: Database, rowid: number): number {
  const time = index.value('SELECT max(newest) FROM indexed_block WHERE id >= ?', blockOf(rowid))
  return typeof time === 'number' ? time : -Infinity
}
