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

type SessionRow = [
  number: number,
  id: string,
  parent: string | null,
  passages: number,
  first: number,
  last: number,
  updated: number,
]

function sessionRows(store: Store, { index, outdated = [] }: Source, { project, tagged }: SearchRequest): SessionRow[] {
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
  // One text crosses from SQLite several times faster than thousands of rows do.
  const sql = `SELECT json_group_array(json_array(number, id, parent, passages, first, last, updated))
    FROM indexed_session WHERE ${['1', ...conditions.map(([condition]) => condition)].join(' AND ')}`
  return JSON.parse(text(index.value(sql, ...conditions.map(([, values]) => JSON.stringify(values)))))
}

const MOST_LEVELS = 100

/** The top-level session above one, unless a parent is unknown or the parents may go in a circle. */
function plainHead(parents: Map<string, string | null>, id: string, depth = 0): string | undefined {
  const parent = parents.get(id)
  if (parent === null) return id
  return parent === undefined || depth > MOST_LEVELS ? undefined : plainHead(parents, parent, depth + 1)
}

export function readScope(store: Store, sources: Source[], request: SearchRequest): Scope {
  const rows = ([] as SessionRow[]).concat(...sources.map((source) => sessionRows(store, source, request)))
  const byHead = new Map<string, Family>()
  const bySession = new Map<number, Family>()
  const parents = new Map<string, string | null>()
  for (const row of rows) parents.set(row[1], row[2])
  const headOf = headFinder(store)
  for (const row of rows) {
    const head = request.session ?? plainHead(parents, row[1]) ?? headOf(row[1])
    let family = byHead.get(head)
    if (!family) {
      family = { head, sessions: [], passages: 0, first: Infinity, last: 0, updated: 0 }
      byHead.set(head, family)
    }
    family.sessions.push(row[0])
    family.passages += row[3]
    family.first = Math.min(family.first, row[4])
    family.last = Math.max(family.last, row[5])
    family.updated = Math.max(family.updated, row[6])
    bySession.set(row[0], family)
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
