import type { SessionFilter } from '../../model/filter.ts'
import { filterLookups } from '../../opencode/sessions/listing.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import type { Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { JSON_LIST } from '../../sqlite/sql.ts'
import { list, number, parseJson, strings, text } from '../../support/narrow.ts'
import type { Task } from '../../support/task.ts'
import type { Finder, Found } from '../finder.ts'
import { bestFirst, Ranking } from '../ranking.ts'
import { type Candidate, type Condition, candidatePages, newestAfter } from './candidates.ts'
import { INDEXED_SOURCES, type IndexedSource } from './file.ts'

const FIRST_PAGE = 32
const LARGEST_PAGE = 2048

export interface Lookup {
  store: Store
  index: Database
  finder: Finder
  filter: SessionFilter
  /** Sessions whose rows in the index are out of date. */
  unindexed: string[]
  task: Task
}

/** The rows of the index that a search may match. */
interface Scope {
  conditions: Condition[]
  first: number
  last: number
}

/** The best hits in the sessions that the index covers, with the first that there was no room for. */
export function lookUp(lookup: Lookup): { hits: Found[]; skipped: string[] } {
  const { store, index, finder, filter } = lookup
  const ranking = new Ranking<Found>(store, finder.request)
  return index.transaction(() =>
    store.transaction(() => {
      const tree = filter.tree === undefined ? undefined : filterLookups(store).treeIds(filter.tree)
      const sessions = sessionConditions(lookup, tree)
      const scope = { conditions: [...sessions, ...messageConditions(finder)], ...rowidsOf(index, tree) }
      for (const source of sourcesOf(finder)) {
        if (!ranking.surplus) rankMessages(lookup, source, scope, ranking)
      }
      const skipped = skippedMessages(index, sessions)
      return { hits: [...[...ranking.groups.values()].flat(), ...(ranking.surplus ? [ranking.surplus] : [])], skipped }
    }),
  )
}

function sourcesOf({ request, wantsTitles }: Finder): IndexedSource[] {
  return request.tool ? ['tool input'] : INDEXED_SOURCES.filter((source) => wantsTitles || source !== 'title')
}

function skippedMessages(index: Database, sessions: Condition[]): string[] {
  const sql = `SELECT m.message FROM indexed_message m CROSS JOIN cached_session s ON s.key = m.session
    WHERE m.skipped ${sessions.map(([condition]) => `AND ${condition}`).join(' ')}`
  return strings(index.column(sql, ...sessions.flatMap(([, ...values]) => values)))
}

function sessionConditions({ store, index, finder, filter, unindexed }: Lookup, tree?: readonly string[]): Condition[] {
  const conditions: Condition[] = []
  if (unindexed.length > 0) conditions.push([`s.id NOT IN ${JSON_LIST}`, JSON.stringify(unindexed)])
  if (tree) conditions.push([`+s.id IN ${JSON_LIST}`, JSON.stringify(tree)])
  if (filter.project !== undefined) {
    const inProject = filterLookups(store).inProject(filter.project)
    const places = index
      .all('SELECT project, directory, json_group_array(key) AS keys FROM cached_session GROUP BY project, directory')
      .filter((row) => inProject({ projectId: text(row.project), directory: text(row.directory) }))
    conditions.push([`+s.key IN ${JSON_LIST}`, JSON.stringify(places.flatMap((row) => list(parseJson(row.keys))))])
  }
  if (finder.file) {
    const touching = index.column('SELECT DISTINCT session FROM indexed_files WHERE instr(paths, ?)', finder.file)
    conditions.push([`+s.key IN ${JSON_LIST}`, JSON.stringify(touching)])
  }
  return conditions
}

function messageConditions({ request: { since, until, role, tool } }: Finder): Condition[] {
  const conditions: (Condition | false)[] = [
    since !== undefined && ['+m.time >= ?', since],
    until !== undefined && ['+m.time < ?', until],
    role !== undefined && ['m.role = ?', role],
    tool !== undefined && ['instr(m.tools, ?)', `\n${tool}\n`],
  ]
  return conditions.filter((condition) => condition !== false)
}

/** Keeps a search of one session from growing with the store. */
function rowidsOf(index: Database, tree?: readonly string[]): { first: number; last: number } {
  if (!tree) return { first: 1, last: Number.MAX_SAFE_INTEGER }
  const span = index.get(
    `SELECT min(id) AS first, max(id) AS last FROM indexed_message
     WHERE session IN (SELECT key FROM cached_session WHERE id IN ${JSON_LIST})`,
    JSON.stringify(tree),
  )
  return { first: number(span?.first), last: number(span?.last) }
}

function hitsIn({ store, finder }: Lookup, source: IndexedSource, { sessionId, messageId }: Candidate): Found[] {
  if (source === 'title') {
    const session = findSession(store, sessionId)
    return session ? finder.inTitle(session) : []
  }
  const message = store.reader.message(messageId)
  return message ? finder.inMessage(message).filter((hit) => hit.source === source) : []
}

/** Reads candidates from the store strictly newest first, and no more of them than the ranking needs. */
function rankMessages(lookup: Lookup, source: IndexedSource, scope: Scope, ranking: Ranking<Found>): void {
  const { index, finder, task } = lookup
  const { conditions, first, last } = scope
  const nextPage = candidatePages(index, source, finder.query.terms, conditions, last)
  const satisfied = new Set<string>()
  let waiting: Candidate[] = []
  let after = first - 1

  for (let count = FIRST_PAGE; ; count = Math.min(2 * count, LARGEST_PAGE)) {
    const page = nextPage(after, count, [...satisfied])
    after = page.at(-1)?.rowid ?? after
    const isLast = page.length < count
    const unread = isLast ? -Infinity : newestAfter(index, after)

    waiting = waiting.concat(page).sort((a, b) => b.time - a.time || (a.messageId < b.messageId ? 1 : -1))
    const ready = isLast ? waiting.length : waiting.findLastIndex(({ time }) => time > unread) + 1
    for (const candidate of waiting.splice(0, ready)) {
      task.progress('Searching', 0, 0)
      const { sessionId } = candidate
      if (!ranking.hasEnoughOf(sessionId))
        for (const hit of hitsIn(lookup, source, candidate).sort(bestFirst)) ranking.add(hit)
      if (ranking.surplus) return
      if (ranking.hasEnoughOf(sessionId)) satisfied.add(sessionId)
    }
    if (isLast || (unread < (finder.request.since ?? -Infinity) && waiting.length === 0)) return
  }
}
