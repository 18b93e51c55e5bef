// Sizes, counts and files, added up from the facts.

import { type Counts, type FileUse, MEASURES, noCounts } from '../model/counts.ts'
import type { Placed } from '../opencode/projects/projects.ts'
import type { Store } from '../opencode/store.ts'
import type { Database } from '../sqlite/database.ts'
import { list, number, optionalText, parseJson, text } from '../support/narrow.ts'
import type { Task } from '../support/task.ts'
import { readCache } from './catch-up.ts'
import { FACTS } from './facts.ts'

/** One session's own, without its sub-agents. */
export interface SessionTotals {
  id: string
  parentId: string | null
  archived: boolean
  bytes: number
  messages: number
  cost: number
}

export function sessionTotals(db: Database): SessionTotals[] {
  const sql =
    'SELECT id, parent, archived, bytes, messages, cost FROM cached_session JOIN totals ON session = key ORDER BY id'
  return db.all(sql).map((row) => ({
    id: text(row.id),
    parentId: optionalText(row.parent),
    archived: row.archived === 1,
    bytes: number(row.bytes),
    messages: number(row.messages),
    cost: number(row.cost),
  }))
}

/** Gives a function that finds the size in bytes, or the cost, of a session together with its sub-agents. */
export async function treeWeigher(
  store: Store,
  measure: 'size' | 'cost',
  task?: Task,
): Promise<(id: string) => number> {
  // Three lists cross from SQLite several times faster than thousands of rows do.
  const sql = `SELECT json_array(json_group_array(id), json_group_array(parent), json_group_array(${measure === 'size' ? 'bytes' : 'cost'}))
    FROM cached_session JOIN totals ON session = key`
  const columns = await readCache(store, FACTS, { task }, (db) => list(parseJson(db.value(sql))))
  const [ids = [], parents = [], weights = []] = columns.map(list)
  const places = new Map<unknown, number>()
  for (const id of ids) places.set(id, places.size)
  const children = Map.groupBy(parents.keys(), (place) => parents[place])
  return (id) => {
    const tree = new Set([places.get(id) ?? -1])
    let sum = 0
    for (const member of tree) {
      sum += number(weights[member])
      for (const child of children.get(ids[member]) ?? []) tree.add(child)
    }
    return sum
  }
}

export function totalCounts(db: Database): Counts {
  const counts = noCounts()
  const sql = 'SELECT name, total(count) AS count FROM tally WHERE measure = ? GROUP BY name'
  for (const measure of MEASURES)
    for (const row of db.all(sql, measure)) counts[measure].set(text(row.name), number(row.count))
  return counts
}

export function busiestFiles(db: Database, limit: number): { files: FileUse[]; fileCount: number } {
  // A path has one name, and the index is in the order of both.
  const files = 'SELECT path, total(reads) AS reads, total(changes) AS changes FROM file_use GROUP BY name, path'
  return {
    files: db
      .all(`${files} ORDER BY total(reads) + total(changes) DESC, path LIMIT ?`, limit)
      .map((row) => ({ path: text(row.path), reads: number(row.reads), changes: number(row.changes) })),
    fileCount: number(db.value('SELECT count(*) FROM (SELECT DISTINCT name, path FROM file_use)')),
  }
}

/** Why messages could not be counted. */
export function readProblems(db: Database, place: (placed: Placed) => boolean = () => true): string[] {
  return db
    .all('SELECT problem, project, directory FROM problem JOIN cached_session ON key = session ORDER BY problem')
    .filter((row) => place({ projectId: text(row.project), directory: text(row.directory) }))
    .map((row) => text(row.problem))
}

/** From the first session to the last message. */
export function readSpan(db: Database): { first: number; last: number } | null {
  const { first, last } = db.get('SELECT min(first) AS first, max(last) AS last FROM totals') ?? {}
  return first === null ? null : { first: number(first), last: number(last) }
}
