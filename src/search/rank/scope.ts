// The sessions that a search covers. Every count that a rank depends on is taken from these alone.
import { filterLookups } from '../../opencode/sessions/listing.ts'
import { headFinder } from '../../opencode/sessions/tree.ts'
import type { Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { JSON_LIST } from '../../sqlite/sql.ts'
import { list, parseJson, text } from '../../support/narrow.ts'
import { wantedNames } from '../query/filters.ts'
import type { SearchRequest } from '../query/request.ts'

/** An index to search. */
export interface Source {
  index: Database
  /** Sessions whose rows in it are out of date. */
  outdated?: readonly string[]
}

/** A top-level session with its sub-agents. */
export interface Family {
  head: string
  /** The numbers of its sessions, lowest first. */
  sessions: number[]
  passages: number
  /** When it began, when its last message came, and when its row last changed. */
  first: number
  last: number
  updated: number
}

export interface Scope {
  families: Family[]
  bySession: Map<number, Family>
  /** Whether it leaves out any session of an index. */
  narrowed: boolean
}

/** An index's sessions, as a list for each column, in the order of their numbers. */
interface SessionColumns {
  numbers: number[]
  /** A top-level session's own id, and any other's parent by its number, or null if the index lacks it. */
  links: (string | number | null)[]
  passages: number[]
  first: number[]
  last: number[]
  updated: number[]
}

function readColumns(
  store: Store,
  { index, outdated = [] }: Source,
  { project, tagged }: SearchRequest,
): SessionColumns {
  const conditions: [sql: string, list: readonly unknown[]][] = []
  if (outdated.length > 0) conditions.push([`id NOT IN ${JSON_LIST}`, outdated])
  if (tagged) conditions.push([`id IN ${JSON_LIST}`, [...tagged]])
  if (project !== undefined) {
    const inProject = filterLookups(store).inProject(project)
    const keys = index
      .all('SELECT project, directory, json_group_array(key) AS keys FROM cached_session GROUP BY project, directory')
      .filter((row) => inProject({ projectId: text(row.project), directory: text(row.directory) }))
      .flatMap((row) => list(parseJson(row.keys)))
    conditions.push([`+key IN ${JSON_LIST}`, keys])
  }
  // A few lists, mostly of numbers, cross from SQLite many times faster than thousands of rows do.
  const sql = `SELECT json_group_array(number) AS numbers, json_group_array(iif(parent IS NULL, id, parent_number)) AS links,
      ${['passages', 'first', 'last', 'updated'].map((column) => `json_group_array(${column}) AS ${column}`)}
    FROM indexed_session WHERE ${['1', ...conditions.map(([condition]) => condition)].join(' AND ')}`
  const row = index.get(sql, ...conditions.map(([, values]) => JSON.stringify(values)))
  const column = <Value>(name: keyof SessionColumns): Value[] => JSON.parse(text(row?.[name]))
  return {
    numbers: column('numbers'),
    links: column('links'),
    passages: column('passages'),
    first: column('first'),
    last: column('last'),
    updated: column('updated'),
  }
}

const MOST_LEVELS = 100

/** The top-level session above one, unless a parent is unknown or the parents may go in a circle. */
function plainHead(linkOf: (session: number) => unknown, session: number): string | undefined {
  let link = linkOf(session)
  for (let depth = 0; typeof link === 'number' && depth < MOST_LEVELS; depth++) link = linkOf(link)
  return typeof link === 'string' ? link : undefined
}

export function readScope(store: Store, sources: Source[], request: SearchRequest): Scope {
  const byHead = new Map<string, Family>()
  const bySession = new Map<number, Family>()
  const headOf = headFinder(store)
  for (const source of sources) {
    const { numbers, links, passages, first, last, updated } = readColumns(store, source, request)
    const lowest = numbers[0] ?? 0
    const linksByNumber: unknown[] = new Array((numbers.at(-1) ?? 0) - lowest + 1)
    numbers.forEach((session, at) => {
      linksByNumber[session - lowest] = links[at]
    })
    const linkOf = (session: number): unknown => linksByNumber[session - lowest]
    const idOf = (session: number): string =>
      text(source.index.value('SELECT id FROM indexed_session WHERE number = ?', session))

    numbers.forEach((session, at) => {
      const head = request.session ?? plainHead(linkOf, session) ?? headOf(idOf(session))
      let family = byHead.get(head)
      if (!family) {
        family = { head, sessions: [], passages: 0, first: Infinity, last: 0, updated: 0 }
        byHead.set(head, family)
      }
      family.sessions.push(session)
      family.passages += passages[at] ?? 0
      family.first = Math.min(family.first, first[at] ?? 0)
      family.last = Math.max(family.last, last[at] ?? 0)
      family.updated = Math.max(family.updated, updated[at] ?? 0)
      bySession.set(session, family)
    })
  }

  let families = [...byHead.values()]
  const { path, model } = wantedNames(request)
  for (const [column, wanted] of Object.entries({ paths: path, models: model })) {
    if (wanted === '') continue
    const sql = `SELECT session FROM indexed_names WHERE instr(${column}, ?)`
    const having = new Set(sources.flatMap(({ index }) => index.column(sql, wanted)))
    families = families.filter(({ sessions }) => sessions.some((session) => having.has(session)))
  }
  const narrowed =
    (request.project ?? request.tagged) !== undefined ||
    path + model !== '' ||
    sources.some(({ outdated }) => outdated?.length)
  return { families, bySession, narrowed }
}
