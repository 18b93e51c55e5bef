import type { SessionFilter } from '../model/filter.ts'
import { listSessions } from '../opencode/sessions/listing.ts'
import { type Store, withStore } from '../opencode/store.ts'
import { errorCode, isSqliteFault } from '../support/errors.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { Finder, type Finished } from './finder.ts'
import { groupsOf } from './groups.ts'
import { withIndex } from './index/file.ts'
import { lookUp } from './index/lookup.ts'
import { catchUp } from './index/update.ts'
import { bestFirst, Ranking } from './ranking.ts'
import type { SearchRequest, SearchResult } from './request.ts'

export interface Search {
  store: Store
  finder: Finder
  filter: SessionFilter
  ranking: Ranking<Finished>
  task: Task
}

export type Coverage = Pick<SearchResult, 'unindexed' | 'skipped'>

/** With `regex` or `toolOutput`, each group is also given to `task.emit` as soon as it is known. */
export async function search(request: SearchRequest, task: Task = UNWATCHED): Promise<SearchResult> {
  const finder = new Finder(request)
  return withStore(request.store, async (store) => {
    const filter = { project: request.project, tree: request.session }
    const job: Search = { store, finder, filter, ranking: new Ranking(store, request), task }
    const coverage =
      request.regex || request.toolOutput
        ? await (await import('./waves.ts')).scanInWaves(job)
        : await searchIndexed(job)
    const more = job.ranking.surplus !== undefined
    return { groups: groupsOf(store, job.ranking), more, toolOutput: request.toolOutput === true, ...coverage }
  })
}

async function searchIndexed(job: Search): Promise<Coverage> {
  const { store, finder, filter, ranking, task } = job
  const indexed = await withIndex(store, (index) => {
    const unindexed = catchUp(store, index)
    return { unindexed, ...lookUp({ ...job, index, unindexed }) }
  }).catch((error) => {
    // On a full or read-only disk there is no index, and everything is scanned.
    if (
      errorCode(error)?.match(/^E[A-Z]+$/) ||
      isSqliteFault(error, 'busy', 'full', 'readOnly', 'io', 'cannotOpen', 'generic')
    )
      return undefined
    throw error
  })

  let hits = indexed?.hits.map((hit) => finder.finish(hit)) ?? []
  let skipped = indexed?.skipped ?? []
  const isCovered = indexed && (finder.request.indexedOnly || indexed.unindexed.length === 0)
  const uncovered = isCovered
    ? []
    : listSessions(store, { ...filter, ids: indexed?.unindexed, subagents: true }).sessions
  if (uncovered.length > 0) {
    const scan = new (await import('./scan.ts')).Scan(store, finder.request)
    const report = (done: number): void => task.progress('Scanning what is not indexed yet', done, uncovered.length)
    const scanned = await scan.run(uncovered, report).finally(() => scan.stop())
    hits = hits.concat(scanned.hits)
    skipped = skipped.concat(scanned.skipped)
  }
  for (const hit of hits.sort(bestFirst)) ranking.add(hit)
  return { unindexed: indexed?.unindexed.length ?? 0, skipped }
}
