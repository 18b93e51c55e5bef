// Puts bundles into the cache and takes them out, keeping the totals their exact sum. Use it in a write transaction.

import { messagesIn } from '../../opencode/sessions/versions.ts'
import type { Database } from '../../sqlite/database.ts'
import { JSON_LIST } from '../../sqlite/sql.ts'
import { number, parseJson, strings } from '../../support/narrow.ts'
import { MEASURES, noCounts } from '../counts.ts'
import type { Digest } from './digest.ts'
import { SPEND_COLUMNS } from './file.ts'
import { addEncodedCounts, decodeSpend, spendFigures } from './share.ts'
import { Tally } from './tally.ts'

const BUNDLES_OF = `SELECT bundle FROM member WHERE session IN ${JSON_LIST}`

/** These sessions' fellows, which have to be read again with them. */
export function bundledWith(cache: Database, ids: readonly string[]): string[] {
  const lists = cache.column(`SELECT sessions FROM bundle WHERE id IN (${BUNDLES_OF})`, JSON.stringify(ids))
  return lists.flatMap((json) => strings(parseJson(json)))
}

/** Drops every bundle that holds one of these sessions or of the digests', and saves the digests. */
export function replaceBundles(cache: Database, dropped: readonly string[], digests: readonly Digest[] = []): void {
  const change = new Change()
  const ids = dropped.concat(digests.flatMap(({ sessions }) => sessions.map(({ id }) => id)))
  const drop = `DELETE FROM bundle WHERE id IN (${BUNDLES_OF}) RETURNING sessions, counts, spend`
  for (const row of cache.all(drop, JSON.stringify(ids))) {
    cache.run(`DELETE FROM member WHERE session IN ${JSON_LIST}`, String(row.sessions))
    change.add(row, -1)
  }
  for (const digest of digests) {
    saveBundle(cache, digest)
    change.add(digest, 1)
  }
  cache.run('UPDATE state SET mark = NULL')
  if (change.isExact() && isInThisZone(cache)) change.apply(cache)
  else addUpAgain(cache)
}

function saveBundle(cache: Database, { sessions, first, last, problems, spend, counts }: Digest): void {
  const ids = JSON.stringify(sessions.map(({ id }) => id))
  const values = [first, last, messagesIn(sessions), problems, ids, spend, counts]
  const bundle = cache.run('INSERT INTO bundle VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)', ...values).rowid
  for (const { id, stamp, rows } of sessions)
    cache.run('INSERT INTO member VALUES (?, ?, ?, ?)', id, stamp, rows, bundle)
}

/** Days are local, so the totals hold for one time zone. */
function timeZone(): string {
  const offsets = [0, 6].map((month) => new Date(new Date().getFullYear(), month).getTimezoneOffset())
  return `${process.env.TZ}/${offsets}`
}

export function isInThisZone(cache: Database): boolean {
  return cache.value('SELECT zone FROM state') === timeZone()
}

function addUpAgain(cache: Database): void {
  const all = new Change()
  for (const row of cache.iterate('SELECT counts, spend FROM bundle')) all.add(row, 1)
  cache.exec('DELETE FROM total; DELETE FROM spend')
  cache.run('UPDATE state SET zone = ?', timeZone())
  all.apply(cache)
}

const ADD_TO_TOTAL = `INSERT INTO total SELECT ?, key, value FROM json_each(?) WHERE value != 0 ORDER BY key
  ON CONFLICT DO UPDATE SET count = count + excluded.count`

const ADD_TO_SPEND = `INSERT INTO spend VALUES (?, ?, ?, ?, ${SPEND_COLUMNS.map(() => '?').join(', ')})
  ON CONFLICT DO UPDATE SET ${SPEND_COLUMNS.map((name) => `${name} = ${name} + excluded.${name}`).join(', ')}`

class Change {
  readonly #counts = noCounts()
  readonly #tally = new Tally()

  add({ counts, spend }: { counts?: unknown; spend?: unknown }, sign: number): void {
    addEncodedCounts(this.#counts, counts, sign)
    for (const entry of decodeSpend(spend)) this.#tally.add(entry, sign)
  }

  /** An absurd figure in one message swallows the others in its total, and taking it out does not bring them back. */
  isExact(): boolean {
    const counted = MEASURES.flatMap((measure) => [...this.#counts[measure].values()])
    return counted.concat(this.#tally.cells().flatMap(spendFigures)).every((amount) => amount > -(2 ** 53))
  }

  apply(cache: Database): void {
    for (const measure of MEASURES) {
      const amounts = [...this.#counts[measure]]
      cache.run(ADD_TO_TOTAL, measure, jsonObject(amounts))
      const lowered = JSON.stringify(amounts.filter(([, amount]) => amount < 0).map(([name]) => name))
      cache.run(`DELETE FROM total WHERE measure = ? AND name IN ${JSON_LIST} AND count = 0`, measure, lowered)
    }
    for (const cell of this.#tally.cells()) {
      const key = [cell.axis, cell.key, cell.projectId, cell.directory]
      cache.run(ADD_TO_SPEND, ...key, ...spendFigures(cell))
      if (cell.steps < 0)
        cache.run('DELETE FROM spend WHERE (axis, key, project, directory) = (?, ?, ?, ?) AND steps = 0', ...key)
    }
  }
}

/** Without the cost of making an object with so many keys first. */
function jsonObject(amounts: [string, number][]): string {
  return `{${amounts.map(([name, amount]) => `${JSON.stringify(name)}:${number(amount)}`).join(',')}}`
}
