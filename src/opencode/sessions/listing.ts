import { conditionsIn, type FilterLookups, type SessionFilter, type State, sessionTest } from '../../model/filter.ts'
import type { Session } from '../../model/session.ts'
import { idsTagged, type Tags } from '../../model/tags.ts'
import { JSON_LIST } from '../../sqlite/sql.ts'
import { internals } from '../internals.ts'
import { inScope, projectMatcher, readProjects, scopeOf } from '../projects/projects.ts'
import type { Store } from '../store.ts'
import { requireSession, selectSessions } from './lookup.ts'
import { detachedIds, treeIds } from './tree.ts'

export const SORT_KEYS = ['updated', 'created', 'name', 'size', 'cost'] as const
export type SortKey = (typeof SORT_KEYS)[number]

export interface ListQuery extends SessionFilter {
  sort?: SortKey
  /** A session's size or cost, which those two sorts need. */
  weigh?: (id: string) => number
  /** They are not in the store, and a filter by tag needs them. */
  tags?: Tags
  limit?: number
  /** Lists sub-agents too, instead of folding them under their parents. */
  subagents?: boolean
  idPrefix?: string
  /** Ids that come before all others, whatever the sort. */
  first?: ReadonlySet<string>
}

export interface SessionList {
  sessions: Session[]
  /** How many match, whatever the limit. */
  total: number
}

const STATE_TESTS: Record<State, (column: string) => string> = {
  working: (column) => `${column} IS NULL`,
  archived: (column) => `${column} IS NOT NULL`,
  all: () => '1',
}

/** A condition on the session table, and the values that it binds. */
type Condition = [sql: string, ...parameters: string[]]

export function filterLookups(store: Store, tags?: Tags): FilterLookups {
  return {
    inProject(project) {
      if (typeof project === 'string') return projectMatcher(store, project)
      const scope = scopeOf(readProjects(store), project)
      return (session) => inScope(scope, session)
    },
    treeIds: (id) => treeIds(store, requireSession(store, id).id),
    taggedIds(tag) {
      if (!tags) throw new TypeError('A filter by tag needs `tags`.')
      return idsTagged(tags, tag)
    },
  }
}

/** The rows worth reading. With ids or a tree they are few, however large the store. */
function conditionOf(store: Store, { state = 'all', subagents, idPrefix, tree, ...query }: ListQuery): Condition {
  const { schema, reader } = internals(store)
  const ids = query.ids ?? (tree === undefined ? undefined : treeIds(store, tree))
  const column = (name: string): string => schema.columnOrNull(reader.sessionTable, name)
  const detached = subagents ? [] : detachedIds(store)
  const conditions: Condition[] = [[STATE_TESTS[state](column('time_archived'))]]
  if (detached.length > 0) conditions.push([`(parent_id IS NULL OR id IN ${JSON_LIST})`, JSON.stringify(detached)])
  else if (!subagents) conditions.push([`${column('parent_id')} IS NULL`])
  if (ids) conditions.push([`id IN ${JSON_LIST}`, JSON.stringify(ids)])
  if (idPrefix) conditions.push(['id BETWEEN ? AND ?', idPrefix, `${idPrefix}\u{10ffff}`])
  return [conditions.map(([sql]) => sql).join(' AND '), ...conditions.flatMap(([, ...values]) => values)]
}

/** Only times are sorted, and the last stored go in first, so that few rows displace another. */
function latest(store: Store, [where, ...values]: Condition, time: string, limit: number, visited = -1): Session[] {
  const times = `SELECT rowid AS place, id, ${time} FROM ${internals(store).reader.sessionTable} WHERE ${where} ORDER BY rowid DESC LIMIT ${visited}`
  const places = `SELECT place FROM (${times}) ORDER BY ${time} DESC, id LIMIT ?`
  return selectSessions(store, `WHERE rowid IN (${places}) ORDER BY ${time} DESC, id`, ...values, limit)
}

function unweighed(): never {
  throw new TypeError('Sorting by size or cost needs `weigh`.')
}

export function listSessions(store: Store, query: ListQuery = {}): SessionList {
  const { sort = 'updated', limit = Infinity, first = new Set(), weigh = unweighed } = query
  const { db, reader } = internals(store)

  return db.transaction(() => {
    const condition = conditionOf(store, query)
    const [where, ...values] = condition

    const settledBySql = conditionsIn(query).every((key) => key === 'state')
    if (settledBySql && Number.isFinite(limit) && (sort === 'updated' || sort === 'created')) {
      const time = `time_${sort}`
      const amongFirst = `WHERE id IN ${JSON_LIST} AND ${where} ORDER BY ${time} DESC, id`
      const leading = first.size > 0 ? selectSessions(store, amongFirst, JSON.stringify([...first]), ...values) : []
      const rest = latest(store, condition, time, limit).filter(({ id }) => !first.has(id))
      const sessions = leading.concat(rest).slice(0, limit)
      const count = (): number =>
        Number(db.value(`SELECT count(*) FROM ${reader.sessionTable} WHERE ${where}`, ...values))
      return { sessions, total: sessions.length < limit ? sessions.length : count() }
    }

    const matches = selectSessions(store, `WHERE ${where}`, ...values).filter(
      sessionTest(query, filterLookups(store, query.tags)),
    )
    const sorted = sortSessions(matches, sort, ({ id }) => weigh(id)).sort(
      (a, b) => Number(first.has(b.id)) - Number(first.has(a.id)),
    )
    return { sessions: sorted.slice(0, limit), total: matches.length }
  })
}

type Sortable = Pick<Session, 'id' | 'label' | 'created' | 'updated'>

/** Names ascending, the rest descending. `weigh` gives a session's size or cost, and is called only for those sorts. */
export function sortSessions<Item extends Sortable>(
  items: readonly Item[],
  sort: SortKey,
  weigh: (item: Item) => number,
): Item[] {
  const byId = (a: Item, b: Item): number => (a.id < b.id ? -1 : 1)
  if (sort === 'name') {
    const { compare } = new Intl.Collator(undefined, { numeric: true, sensitivity: 'base' })
    return items.toSorted((a, b) => compare(a.label, b.label) || b.updated - a.updated || byId(a, b))
  }
  if (sort === 'updated' || sort === 'created') return items.toSorted((a, b) => b[sort] - a[sort] || byId(a, b))
  return items
    .map((item) => ({ item, weight: weigh(item) }))
    .sort((a, b) => b.weight - a.weight || b.item.updated - a.item.updated || byId(a.item, b.item))
    .map(({ item }) => item)
}

const HELD_AT_ONCE = 50

/**
 * Visits, in no order and without holding them all, the sessions that a list shows at its top level, or all sub-agents.
 */
export function forEachSession(store: Store, level: 'top' | 'subagents', visit: (session: Session) => void): void {
  const { db, schema, reader } = internals(store)
  const parent = schema.columnOrNull(reader.sessionTable, 'parent_id')
  db.transaction(() => {
    const [where, ...values] = level === 'top' ? conditionOf(store, {}) : [`${parent} IS NOT NULL`]
    const rowids = db.column(`SELECT rowid FROM ${reader.sessionTable} WHERE ${where}`, ...values)
    for (let start = 0; start < rowids.length; start += HELD_AT_ONCE) {
      const some = JSON.stringify(rowids.slice(start, start + HELD_AT_ONCE))
      for (const session of selectSessions(store, `WHERE rowid IN ${JSON_LIST}`, some)) visit(session)
    }
  })
}

/** Visiting this many rows takes a millisecond or two. */
const MOST_VISITED = 5000
const LAST_STORED = 50

/**
 * The latest top-level sessions, in a time that does not grow with the store. No index holds the times, so in a table
 * that is too large to visit, these are only the latest of those that were stored last.
 */
export function newestSessions(store: Store, archived: boolean, by: 'updated' | 'created', limit: number): Session[] {
  const { db, reader } = internals(store)
  const large = db.column(`SELECT 1 FROM ${reader.sessionTable} LIMIT 1 OFFSET ?`, MOST_VISITED).length > 0
  const state = STATE_TESTS[archived ? 'archived' : 'working']('time_archived')
  return latest(
    store,
    [`parent_id IS NULL AND ${state}`],
    `time_${by}`,
    limit,
    large ? Math.max(limit, LAST_STORED) : -1,
  )
}
