// Each session's digest, and their counts added up, in a SQLite file that any number of processes may share.

import { join } from 'node:path'
import { Database } from '../store/driver.ts'
import { JSON_LIST } from '../store/sql.ts'
import { fs } from '../support/builtins.ts'
import { UserError } from '../support/errors.ts'
import { fields, isFields, list, number, parseJson, text } from '../support/narrow.ts'
import { cacheDir } from '../support/paths.ts'
import { add, type Counts, MEASURES, noCounts } from './counts.ts'
import type { Digest } from './digest.ts'
import { forgetReports } from './remembered.ts'

/** Raise this whenever a digest would come out differently. */
const FORMAT = 3

const DAMAGED = 'The report cache is damaged.'

const TABLES = `
  CREATE TABLE summary (id TEXT PRIMARY KEY, data TEXT NOT NULL);
  CREATE TABLE share (id TEXT PRIMARY KEY, counts TEXT NOT NULL);
  CREATE TABLE total (measure TEXT, name TEXT, count INTEGER NOT NULL, PRIMARY KEY (measure, name)) WITHOUT ROWID;
  PRAGMA user_version = ${FORMAT}`

export function reportCachePath(storePath: string): string {
  return join(cacheDir(storePath), 'reports.db')
}

export type CachedSummary = Omit<Digest, 'counts'>

export class ReportCache {
  readonly #db: Database

  constructor(db: Database) {
    this.#db = db
    try {
      db.exec('PRAGMA secure_delete = ON')
      const format = (): unknown => db.value('PRAGMA user_version')
      if (format() === 0) db.write(() => format() === 0 && db.exec(TABLES))
      if (format() !== FORMAT) throw new UserError('The report cache is of another version.')
    } catch (error) {
      db.close()
      throw error
    }
  }

  summaries(): Map<string, CachedSummary> {
    const all = decodeList(this.#db.value(`SELECT '[' || coalesce(group_concat(data), '') || ']' FROM summary`))
    if (!all.every(isCachedSummary)) throw new UserError(DAMAGED)
    return new Map(all.map((cached) => [cached.id, cached]))
  }

  /** The counts of all sessions together, with only the most touched files. */
  totals(fileLimit: number): { counts: Counts; fileCount: number } {
    const db = this.#db
    const counts = noCounts()
    return db.transaction(() => {
      const busiest = `SELECT name FROM total WHERE measure = 'fileTouch' ORDER BY count DESC, name LIMIT ?`
      const files = JSON.stringify(db.column(busiest, fileLimit))
      for (const measure of MEASURES) {
        const select = 'SELECT name, count FROM total WHERE measure = ?'
        const rows = measure.startsWith('file')
          ? db.all(`${select} AND name IN ${JSON_LIST}`, measure, files)
          : db.all(select, measure)
        for (const row of rows) counts[measure].set(text(row.name), number(row.count))
      }
      return { counts, fileCount: number(db.value(`SELECT count(*) FROM total WHERE measure = 'fileTouch'`)) }
    })
  }

  /** Drops sessions and saves digests. `digests` is called under the write lock, so no `forgetSessions` can come between. */
  update(dropped: readonly string[], digests: () => Digest[] = () => []): void {
    const db = this.#db
    db.write(() => {
      const saved = digests()
      const change = noCounts()
      const ids = JSON.stringify([...dropped, ...saved.map(({ id }) => id)])
      for (const share of db.column(`DELETE FROM share WHERE id IN ${JSON_LIST} RETURNING counts`, ids)) {
        addCounts(change, decodeCounts(share), -1)
      }
      db.run(`DELETE FROM summary WHERE id IN ${JSON_LIST}`, ids)

      for (const { id, stamp, summary, counts } of saved) {
        db.run('INSERT INTO summary VALUES (?, ?)', id, JSON.stringify({ id, stamp, summary }))
        db.run('INSERT INTO share VALUES (?, ?)', id, JSON.stringify(MEASURES.map((measure) => [...counts[measure]])))
        addCounts(change, counts, 1)
      }
      this.#changeTotals(change)
    })
  }

  close(): void {
    this.#db.close()
  }

  #changeTotals(change: Counts): void {
    const upsert = 'INSERT INTO total VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count'
    for (const measure of MEASURES) {
      for (const [name, amount] of change[measure]) {
        if (amount !== 0) this.#db.run(upsert, measure, name, amount)
        if (amount < 0) this.#db.run('DELETE FROM total WHERE measure = ? AND name = ? AND count <= 0', measure, name)
      }
    }
  }
}

function addCounts(sum: Counts, counts: Counts, sign: number): void {
  for (const measure of MEASURES) for (const [name, count] of counts[measure]) add(sum[measure], name, sign * count)
}

function decodeList(json: unknown): unknown[] {
  const value = parseJson(json)
  if (!Array.isArray(value)) throw new UserError(DAMAGED)
  return value
}

function decodeCounts(json: unknown): Counts {
  const counts = noCounts()
  const stored = decodeList(json)
  for (const [index, measure] of MEASURES.entries()) {
    for (const [name, count] of list(stored[index]).map(list)) counts[measure].set(text(name), number(count))
  }
  return counts
}

/** Checks the outline only: the file is ours, and every report passes every summary through here. */
function isCachedSummary(value: unknown): value is CachedSummary {
  const { spend, problems } = fields(fields(value).summary)
  return Array.isArray(problems) && Array.isArray(spend) && spend.every((entry) => isFields(fields(entry).tokens))
}

export function removeReportCache(storePath: string): void {
  forgetReports(storePath)
  const path = reportCachePath(storePath)
  for (const file of [`${path}-journal`, path]) fs.rmSync(file, { force: true })
}

/** Erases all that the cache holds of these sessions. `storePath` is the store's real path. */
export function forgetSessions(storePath: string, ids: readonly string[]): void {
  forgetReports(storePath)
  const path = reportCachePath(storePath)
  if (!fs.existsSync(path)) return
  let cache: ReportCache | undefined
  try {
    cache = new ReportCache(Database.own(path))
    cache.update(ids)
  } catch {
    // What cannot be edited goes whole; the next report builds it again.
    removeReportCache(storePath)
  } finally {
    cache?.close()
  }
}
