// Plain rows of facts about each session, which reports add up. They hold figures and names, but no conversation.
import { basename } from 'node:path'
import { countKinds, countTools, filesOf, MEASURES, noCounts, problemsOf } from '../model/counts.ts'
import { addSpend, isCopy, type SpendEntry, spendOf } from '../model/spend.ts'
import { ownCost } from '../opencode/sessions/cost.ts'
import type { SessionVersion } from '../opencode/sessions/versions.ts'
import type { Store } from '../opencode/store.ts'
import type { Database, SqlValue } from '../sqlite/database.ts'
import type { Cache } from './cache.ts'

export const SPEND_FIGURES = ['steps', 'cost', 'input', 'output', 'reasoning', 'cache_read', 'cache_write']

// `session` is a key of `cached_session`, which has its id, project and directory. A row of `spend` covers the quarter
// of an hour that begins at its `time`, and a row of `file_use` one message. A fork's copies count for nothing,
// but `copied_change` has the files that they changed, since blame needs them once the source is gone.
const TABLES = `
  CREATE TABLE totals (session INTEGER PRIMARY KEY, parent TEXT, archived, first, last, bytes, messages, cost);
  CREATE TABLE spend (session INTEGER, time, model TEXT, agent TEXT, compaction, ${SPEND_FIGURES.join(', ')});
  CREATE TABLE tally (session INTEGER, measure TEXT, name TEXT, count, PRIMARY KEY (session, measure, name)) WITHOUT ROWID;
  CREATE TABLE file_use (session INTEGER, path TEXT, name TEXT, time, reads, changes);
  CREATE TABLE copied_change (session INTEGER, path TEXT, time, PRIMARY KEY (session, path, time)) WITHOUT ROWID;
  CREATE TABLE problem (session INTEGER, problem TEXT);
  CREATE INDEX spend_session ON spend (session);
  CREATE INDEX file_use_session ON file_use (session);
  CREATE INDEX problem_session ON problem (session)`

// Each new session adds to these all over, so keeping them up while the cache fills would double the time that takes.
const INDEXES = `
  CREATE INDEX IF NOT EXISTS tally_name ON tally (measure, name, count);
  CREATE INDEX IF NOT EXISTS file_use_name ON file_use (name, path, reads, changes)`

const TABLE_NAMES = ['totals', 'spend', 'tally', 'file_use', 'copied_change', 'problem'] as const

/** Each table's rows, without their first column. */
type Facts = Record<(typeof TABLE_NAMES)[number], SqlValue[][]>

export function spendRow({ time, model, agent, compaction, steps, cost, tokens }: SpendEntry): SqlValue[] {
  const { input, output, reasoning, cacheRead, cacheWrite } = tokens
  return [time, model, agent, Number(compaction), steps, cost, input, output, reasoning, cacheRead, cacheWrite]
}

export function deriveFacts(store: Store, session: SessionVersion): Facts {
  const counts = noCounts()
  const spend = new Map<string, SpendEntry>()
  const facts: Facts = { totals: [], spend: [], tally: [], file_use: [], copied_change: [], problem: [] }
  let [bytes, messages, last] = [0, 0, session.created]

  for (const message of store.reader.messagesForCounting(session.id)) {
    bytes += message.bytes
    if (message.role === 'idle') continue
    messages++
    last = Math.max(last, message.created)
    for (const problem of problemsOf(message)) facts.problem.push([problem])
    countKinds(counts, message)
    const files = filesOf(message, session)
    if (isCopy(message, session)) {
      for (const { path, changes } of files) if (changes > 0) facts.copied_change.push([path, message.created])
      continue
    }
    countTools(counts, message)
    for (const { path, reads, changes } of files)
      facts.file_use.push([path, basename(path), message.created, reads, changes])

    const entry = spendOf(message)
    if (!entry) continue
    const key = [entry.time, entry.compaction, entry.model, entry.agent, entry.cost === 0].join('\n')
    const earlier = spend.get(key)
    if (earlier) addSpend(earlier, entry)
    else spend.set(key, entry)
  }

  const { id, parentId, archived, created } = session
  facts.totals = [[parentId, Number(archived), created, last, bytes, messages, ownCost(store, [id])]]
  facts.spend = Array.from(spend.values(), spendRow)
  facts.tally = MEASURES.flatMap((measure) => Array.from(counts[measure], (named) => [measure, ...named]))
  return facts
}

export function insertRows(db: Database, table: string, session: number, rows: SqlValue[][]): void {
  const sql = `REPLACE INTO ${table} VALUES (?${', ?'.repeat(rows[0]?.length ?? 0)})`
  for (const row of rows) db.run(sql, session, ...row)
}

export const FACTS: Cache<Facts> = {
  file: 'reports.db',
  format: 10,
  tables: TABLES,
  indexes: INDEXES,
  activity: 'Reading sessions',
  module: import.meta.url,
  derive: deriveFacts,
  save(db, batch) {
    for (const { key, rows } of batch) {
      FACTS.remove(db, key)
      for (const table of TABLE_NAMES) insertRows(db, table, key, rows[table])
    }
  },
  remove(db, key) {
    for (const table of TABLE_NAMES) db.run(`DELETE FROM ${table} WHERE session = ?`, key)
  },
}
