// Every lookup in the index. Each sees only the passages that the request may see.
import type { MessageAddress } from '../../opencode/reader.ts'
import type { Database, SqlValue } from '../../sqlite/database.ts'
import { number, optionalText, strings, text } from '../../support/narrow.ts'
import { idRanges, inSession, KINDS, roleNumber, SESSION_SHIFT, sessionOf } from '../index/schema.ts'
import { Vocabulary } from '../index/vocabulary.ts'
import type { SearchRequest } from '../query/request.ts'
import type { Family, Scope } from './scope.ts'

/** No lookup for the rank gives more rows, which keeps a search of common words from growing with the store. */
const MOST_ROWS = 10_000

/** The ids of passages. */
export interface Sample {
  ids: number[]
  /** Where there were too many and only the newest were taken: the FTS5 expression that finds them all. */
  rest?: string
}

export interface Address {
  sessionId: string
  /** Null for a title. */
  messageId: string | null
  position: number
}

/** Words hold no quotes, so this is all the escaping that FTS5 needs. */
export const phrase = (words: string): string => `"${words}"`

export class Postings {
  readonly vocabulary: Vocabulary
  readonly scope: Scope
  readonly #indexes: Database[]
  /** SQL conditions on a passage whose id is `$id`, and their values. */
  readonly #conditions: string
  readonly #values: SqlValue[]
  readonly #samples = new Map<string, Sample>()

  constructor(indexes: Database[], scope: Scope, request: SearchRequest) {
    this.#indexes = indexes
    this.scope = scope
    this.vocabulary = new Vocabulary(indexes)
    const sessions = scope.narrowed ? JSON.stringify(scope.families.flatMap(({ sessions }) => sessions)) : undefined
    for (const index of sessions ? indexes : []) {
      index.exec('DROP TABLE IF EXISTS temp.in_scope; CREATE TEMP TABLE in_scope (number INTEGER PRIMARY KEY)')
      index.run('INSERT INTO in_scope SELECT value FROM json_each(?)', sessions ?? '')
    }

    const { since, until, role, tool, matchMasked, skipSearchCalls, skipMessage } = request
    const skippedIds = skipMessage ? this.#passagesOf(skipMessage) : []
    const facts = Object.entries({
      'time >= ?': since,
      'time < ?': until,
      'role = ?': role ? roleNumber(role) : undefined,
      'tool = ? COLLATE NOCASE': tool || undefined,
    }).flatMap(([sql, value]) => (value === undefined ? [] : { sql, value }))
    this.#values = facts.map(({ value }) => value)
    this.#conditions = [
      '1',
      sessions && `$id >> ${SESSION_SHIFT} IN in_scope`,
      matchMasked && `$id & 7 != ${KINDS.secret}`,
      skipSearchCalls && `$id & 7 != ${KINDS.searchCall}`,
      skippedIds.length > 0 && `+$id NOT IN (${skippedIds})`,
      facts.length > 0 &&
        `EXISTS (SELECT 1 FROM passage p JOIN indexed_message m ON m.key = p.message
                 WHERE p.id = $id AND ${facts.map(({ sql }) => sql).join(' AND ')})`,
    ]
      .filter(Boolean)
      .join(' AND ')
  }

  familyOf(id: number): Family | undefined {
    return this.scope.bySession.get(sessionOf(id))
  }

  /** A passage once for each time that it has one of the words; undefined if that is too often. */
  allUses(words: string[]): number[] | undefined {
    if (words.length === 0) return []
    const from = 'json_each(?) j CROSS JOIN occurrence WHERE term = j.value'
    const ids = this.#ids('doc', from, [JSON.stringify(words)], MOST_ROWS)
    return ids.length < MOST_ROWS ? ids : undefined
  }

  uses(word: string): Sample {
    const ids = this.allUses([word])
    return ids ? { ids } : this.matching(phrase(word))
  }

  matching(expression: string): Sample {
    const known = this.#samples.get(expression)
    if (known) return known
    const ids = this.#ids('posting.rowid', 'posting WHERE posting MATCH ?', [expression], MOST_ROWS)
    const sample = ids.length < MOST_ROWS ? { ids } : { ids, rest: expression }
    this.#samples.set(expression, sample)
    return sample
  }

  /** A family's passages that have these words in a row. */
  withPhrase(family: Family, words: string): number[] {
    // Asked about one session, FTS5 still reads on to the next match, which for a rare phrase is the whole index.
    const { ids, rest } = this.matching(phrase(words))
    return rest ? this.within([family], rest) : ids.filter((id) => family.sessions.includes(sessionOf(id)))
  }

  /** Every passage that has one of the phrases. */
  withAny(phrases: string[]): number[] {
    const from = 'json_each(?) j CROSS JOIN posting WHERE posting MATCH j.value'
    return this.#ids('posting.rowid', from, [JSON.stringify(phrases.map(phrase))])
  }

  /** Every passage of these families, or those that match; or at most so many from each index. */
  within(families: Family[], expression?: string, most?: number): number[] {
    const ranges = JSON.stringify(idRanges(families.flatMap(({ sessions }) => sessions)))
    const inRange = 'BETWEEN j.value ->> 0 AND j.value ->> 1'
    if (expression === undefined)
      return this.#ids('q.id', `json_each(?) j CROSS JOIN passage q WHERE q.id ${inRange}`, [ranges], most)
    const from = `json_each(?) j CROSS JOIN posting WHERE posting MATCH ? AND posting.rowid ${inRange}`
    return this.#ids('posting.rowid', from, [ranges, expression], most)
  }

  addressOf(id: number): Address | undefined {
    const sql = `SELECT s.id AS session, m.id AS message, position FROM passage p
      JOIN indexed_message m ON m.key = p.message JOIN indexed_session s ON s.number = m.session WHERE p.id = ?`
    const [row] = this.#indexes.flatMap((index) => index.all(sql, id))
    return row && { sessionId: text(row.session), messageId: optionalText(row.message), position: number(row.position) }
  }

  /** Messages that could not be indexed. */
  skipped(): string[] {
    const sql = `SELECT id FROM indexed_message WHERE skipped ${this.scope.narrowed ? 'AND +session IN in_scope' : ''}`
    return this.#indexes.flatMap((index) => strings(index.column(sql))).sort()
  }

  #passagesOf({ sessionId, messageId }: MessageAddress): number[] {
    const sql = `SELECT p.id FROM cached_session c JOIN indexed_session s ON s.key = c.key
      CROSS JOIN passage p ON ${inSession('p.id', 's.number')} CROSS JOIN indexed_message m ON m.key = p.message
      WHERE c.id = ? AND m.id = ?`
    return this.#indexes.flatMap((index) => index.column(sql, sessionId, messageId).map(number))
  }

  #ids(id: string, from: string, values: SqlValue[], limit = -1): number[] {
    const rows = `SELECT ${id} AS id FROM ${from} AND ${this.#conditions.replaceAll('$id', id)} LIMIT ${limit}`
    const sql = `SELECT json_group_array(id) FROM (${rows})`
    const lists = this.#indexes.map((index): number[] => JSON.parse(text(index.value(sql, ...values, ...this.#values))))
    return ([] as number[]).concat(...lists)
  }
}
