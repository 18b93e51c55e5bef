// Spend, added up from the facts.
import { isCopy, QUARTER, type SpendRow, spendOf } from '../model/spend.ts'
import { readMessages } from '../opencode/messages/conversation.ts'
import type { Placed } from '../opencode/projects/projects.ts'
import { messageIdsBetween } from '../opencode/sessions/activity.ts'
import type { Store } from '../opencode/store.ts'
import type { Database, Row } from '../sqlite/database.ts'
import { JSON_LIST } from '../sqlite/sql.ts'
import { list, number, parseJson, text } from '../support/narrow.ts'
import { insertRows, SPEND_FIGURES, spendRow } from './facts.ts'

const DAY_KEY = `date(time / 1000, 'unixepoch', 'localtime')`
const SESSION_KEY = '(SELECT id FROM cached_session WHERE key = session)'
const KEYS = {
  day: DAY_KEY,
  agent: 'agent',
  session: SESSION_KEY,
  /** `placeOf` reads it. */
  place: '(SELECT json_array(project, directory) FROM cached_session WHERE key = session)',
  /** The day, a space and the session's id. */
  sessionDay: `${DAY_KEY} || ' ' || ${SESSION_KEY}`,
}
export type SpendKey = keyof typeof KEYS

export function placeOf(key: string): Placed {
  const [project, directory] = list(parseJson(key))
  return { projectId: text(project), directory: text(directory) }
}

export interface SpendFilter {
  since?: number
  /** The first moment that is left out. */
  until?: number
  place?: (placed: Placed) => boolean
}

/** What one model did for one key. Either all of its steps were paid for, or none was. */
export interface SpendCell extends SpendRow {
  model: string
  compaction: boolean
}

/** Gives a function that groups the chosen spend. */
export function selectSpend(
  store: Store,
  db: Database,
  { since = -Infinity, until = Infinity, place }: SpendFilter = {},
): (key: SpendKey) => SpendCell[] {
  readCutQuarters(store, db, since, until)
  const inPlace = place ? `WHERE session IN ${JSON_LIST}` : ''
  const sessions = place ? [JSON.stringify(sessionKeys(db, place))] : []
  // Rounding keeps a sum from depending on the order in which sessions were read.
  const sums = SPEND_FIGURES.map((name) => `round(total(${name}), 12) AS ${name}`).join(', ')
  const rows = `SELECT * FROM spend WHERE time >= ? AND time + ${QUARTER} <= ? UNION ALL SELECT * FROM cut_spend`
  return (key) => {
    const sql = `SELECT ${KEYS[key]} AS name, model, compaction, ${sums} FROM (${rows}) ${inPlace}
      GROUP BY name, model, compaction, cost = 0`
    return db.all(sql, since, until, ...sessions).map(parseSpend)
  }
}

function sessionKeys(db: Database, place: (placed: Placed) => boolean): unknown[] {
  return db
    .all('SELECT project, directory, json_group_array(key) AS keys FROM cached_session GROUP BY project, directory')
    .filter((row) => place({ projectId: text(row.project), directory: text(row.directory) }))
    .flatMap((row) => list(parseJson(row.keys)))
}

/** A quarter of an hour that either end of the range cuts through is read again, message by message. */
function readCutQuarters(store: Store, db: Database, since: number, until: number): void {
  db.exec('DROP TABLE IF EXISTS temp.cut_spend; CREATE TEMP TABLE cut_spend AS SELECT * FROM spend LIMIT 0')
  const cut = `SELECT DISTINCT key, id, first, time FROM spend JOIN totals USING (session) JOIN cached_session ON key = session
    WHERE (time < ?1 AND ?1 < time + ${QUARTER}) OR (time < ?2 AND ?2 < time + ${QUARTER})`
  for (const row of db.all(cut, since, until)) {
    const start = number(row.time)
    const ids = messageIdsBetween(store, text(row.id), Math.max(since, start), Math.min(until, start + QUARTER))
    for (const message of readMessages(store, ids)) {
      const entry = spendOf(message)
      if (entry && !isCopy(message, { created: number(row.first) }))
        insertRows(db, 'cut_spend', number(row.key), [spendRow(entry)])
    }
  }
}

function parseSpend(row: Row): SpendCell {
  const tokens = {
    input: number(row.input),
    output: number(row.output),
    reasoning: number(row.reasoning),
    cacheRead: number(row.cache_read),
    cacheWrite: number(row.cache_write),
  }
  const kind = { model: text(row.model), compaction: row.compaction === 1 }
  return { key: text(row.name), ...kind, steps: number(row.steps), cost: number(row.cost), tokens }
}
