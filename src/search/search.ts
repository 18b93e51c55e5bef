import { isCacheUnavailable, withCache } from '../cache/cache.ts'
import { catchUp } from '../cache/catch-up.ts'
import type { SessionFilter } from '../model/filter.ts'
import type { Session } from '../model/session.ts'
import { listSessions } from '../opencode/sessions/listing.ts'
import { type Store, withStore } from '../opencode/store.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { Finder, type Finished } from './finder.ts'
import { groupsOf } from './groups.ts'
import { markBuilt } from './index/file.ts'
import { lookUp } from './index/lookup.ts'
import { SEARCH_INDEX } from './index/writer.ts'
import { bestFirst, Ranking } from './ranking.ts'
import type { SearchRequest, SearchResult } from './request.ts'
import { scan } from './scan.ts'

interface Search {
  store: Store
  finder: Finder
  filter: SessionFilter
  ranking: Ranking<Finished>
  task: Task
}

type Coverage = Pick<SearchResult, 'unindexed' | 'skipped'>

/** With `regex` or `toolOutput`, each group is also given to `task.emit` as soon as it is known. */
export async function search(request: SearchRequest, task: Task = UNWATCHED): Promise<SearchResult> {
  const finder = new Finder(request)
  return withStore(request.store, async (store) => {
    const filter = { project: request.project, tree: request.session }
    const job: Search = { store, finder, filter, ranking: new Ranking(store, request), task }
    const coverage = request.regex || request.toolOutput ? await scanAll(job) : await searchIndexed(job)
    const more = job.ranking.surplus !== undefined
    return { groups: groupsOf(store, job.ranking), more, toolOutput: request.toolOutput === true, ...coverage }
  })
}

/** What takes longer is left to a build in the background, and scanned meanwhile. */
const CATCH_UP_MS = 150

async function searchIndexed(job: Search): Promise<Coverage> {
  const { store, finder, filter, ranking, task } = job
  const indexed = await withCache(store, SEARCH_INDEX, async (index) => {
    const unindexed = await catchUp(store, index, SEARCH_INDEX, { withinMs: CATCH_UP_MS })
    if (unindexed.length === 0) markBuilt(index)
    return { unindexed, ...lookUp({ ...job, index, unindexed }) }
  }).catch((error) => {
    // On a full or read-only disk there is no index, and everything is scanned.
    if (isCacheUnavailable(error, store)) return undefined
    throw error
  })

  let hits = indexed?.hits.map((hit) => finder.finish(hit)) ?? []
  let skipped = indexed?.skipped ?? []
  const isCovered = indexed && (finder.request.indexedOnly || indexed.unindexed.length === 0)
  const uncovered = isCovered
    ? []
    : listSessions(store, { ...filter, ids: indexed?.unindexed, subagents: true }).sessions
  const report = (done: number): void => task.progress('Scanning what is not indexed yet', done, uncovered.length)
  for await (const scanned of scan(store, finder.request, [uncovered], report)) {
    hits = hits.concat(scanned.hits)
    skipped = skipped.concat(scanned.skipped)
  }
  for (const hit of hits.sort(bestFirst)) ranking.add(hit)
  return { unindexed: indexed?.unindexed.length ?? 0, skipped }
}

/** Hits are ranked and handed over after this many sessions, so that the newest show while the scan goes on. */
const SESSIONS_PER_ROUND = 1000

async function scanAll({ store, finder, filter, ranking, task }: Search): Promise<Coverage> {
  const { sessions } = listSessions(store, { ...filter, subagents: true })
  // A session is never parted from its sub-agents, so a group of hits is whole when its round ends.
  const rounds: Session[][] = [[]]
  for (const tree of Map.groupBy(sessions, ({ id }) => ranking.rootOf(id)).values()) {
    if ((rounds.at(-1)?.length ?? 0) >= SESSIONS_PER_ROUND) rounds.push([])
    for (const session of tree) rounds.at(-1)?.push(session)
  }

  let skipped: string[] = []
  const report = (done: number): void => task.progress('Scanning', done, sessions.length)
  for await (const scanned of scan(store, finder.request, rounds, report)) {
    const known = ranking.groups.size
    for (const hit of scanned.hits.sort(bestFirst)) ranking.add(hit)
    for (const group of groupsOf(store, ranking, known)) task.emit(group)
    skipped = skipped.concat(scanned.skipped)
    if (ranking.surplus) break
  }
  return { unindexed: 0, skipped }
}
