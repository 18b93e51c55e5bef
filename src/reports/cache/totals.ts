// What reports read from a cache that is up to date.
import type { Database } from '../../sqlite/database.ts'
import { JSON_LIST } from '../../sqlite/sql.ts'
import { number, parseJson, strings, text } from '../../support/narrow.ts'
import { type Counts, MEASURES, type Measure, noCounts } from '../counts.ts'
import { SPEND_COLUMNS } from './file.ts'
import { decodeProblems, decodeSpend, type PlacedProblem, type PlacedSpend, parseFigures } from './share.ts'
import { AXES, type Cell } from './tally.ts'

/** The names with the highest counts. */
export function highest(cache: Database, measure: Measure, limit: number): string[] {
  const sql = 'SELECT name FROM total WHERE measure = ? AND count > 0 ORDER BY count DESC, name LIMIT ?'
  return strings(cache.column(sql, measure, limit))
}

export function nameCount(cache: Database, measure: Measure): number {
  return number(cache.value('SELECT count(*) FROM total WHERE measure = ?', measure))
}

/** The measures of files and of families have very many names, so they are read only for those given. */
export function readCounts(cache: Database, { files, families }: Record<'files' | 'families', string[]>): Counts {
  const counts = noCounts()
  for (const measure of MEASURES) {
    const names = measure.startsWith('file') ? files : measure.startsWith('family') ? families : undefined
    const select = 'SELECT name, count FROM total WHERE measure = ?'
    const rows = names
      ? cache.all(`${select} AND name IN ${JSON_LIST}`, measure, JSON.stringify(names))
      : cache.all(select, measure)
    for (const row of rows) counts[measure].set(text(row.name), number(row.count))
  }
  return counts
}

export function readCells(cache: Database): Cell[] {
  const sql = `SELECT key, project, directory, ${SPEND_COLUMNS.join(', ')} FROM spend WHERE axis = ?`
  return AXES.flatMap((axis) =>
    cache.all(sql, axis).map((row) => ({
      axis,
      key: text(row.key),
      projectId: text(row.project),
      directory: text(row.directory),
      ...parseFigures(SPEND_COLUMNS.map((name) => row[name])),
    })),
  )
}

/** The bundles that have a message from then on. */
export function bundlesSince(cache: Database, since: number): { sessions: string[]; spend: PlacedSpend[] }[] {
  return cache
    .all('SELECT sessions, spend FROM bundle WHERE last >= ?', since)
    .map((row) => ({ sessions: strings(parseJson(row.sessions)), spend: decodeSpend(row.spend) }))
}

export function readProblems(cache: Database): PlacedProblem[] {
  const problems = cache.column('SELECT problems FROM bundle WHERE problems IS NOT NULL').flatMap(decodeProblems)
  return problems.sort((a, b) => (a.problem < b.problem ? -1 : 1))
}

/** From the first session to the last message. */
export function readSpan(cache: Database): { first: number; last: number } | null {
  const { first, last } = cache.get('SELECT min(first) AS first, max(last) AS last FROM bundle') ?? {}
  return first === null ? null : { first: number(first), last: number(last) }
}
