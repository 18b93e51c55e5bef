import { isCacheUnavailable, withCache } from '../cache/cache.ts'
import { catchUp } from '../cache/catch-up.ts'
import { checkPeriod } from '../model/filter.ts'
import { hostStores, realPaths } from '../opencode/locate.ts'
import { treeIds } from '../opencode/sessions/tree.ts'
import { type Store, withStore } from '../opencode/store.ts'
import type { Database } from '../sqlite/database.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { groupsOf } from './groups.ts'
import { markBuilt, SEARCH_INDEX } from './index/writer.ts'
import { queryOf } from './query/query.ts'
import type { Finding, Group, SearchRequest, SearchResult } from './query/request.ts'
import { type Ranked, type RankJob, rank } from './rank/rank.ts'
import type { Source } from './rank/scope.ts'

/** What takes longer is left to a build in the background, and scanned meanwhile. */
const CATCH_UP_MS = 150

type Coverage = Pick<SearchResult, 'more' | 'skipped'> & { unindexed?: number }

/** With `regex` or `toolOutput`, each group is also given to `task.emit` as soon as it is known. */
export async function search(asked: SearchRequest, task: Task = UNWATCHED): Promise<SearchResult> {
  checkPeriod(asked)
  const query = asked.regex ? undefined : queryOf(asked)
  const toolOutput = asked.toolOutput === true
  return withStore(asked.store, async (store) => {
    const request = { ...asked, tagged: await taggedTrees(store, asked) }
    const grouped = (findings: Finding[]): Group[] => {
      const groups = groupsOf(store, findings)
      return request.sort === 'recent' ? groups.sort((a, b) => b.session.updated - a.session.updated) : groups
    }
    const result = (groups: Group[], { more, skipped, unindexed = 0 }: Coverage): SearchResult => {
      const isSettled = (request.session ?? request.tag) !== undefined || groups.some(({ match }) => match === 'exact')
      return { groups, more, toolOutput, unindexed, skipped, otherStores: isSettled ? [] : storesBeside(store.path) }
    }
    if (query && !toolOutput) {
      const { findings, ...coverage } = await searchIndexed({ store, request, query, task })
      return result(grouped(findings), coverage)
    }

    const groups: Group[] = []
    const handOver = (findings: Finding[]): void => {
      for (const group of grouped(findings)) {
        groups.push(group)
        task.emit(group)
      }
    }
    const coverage = query
      ? await (await import('./scan/output.ts')).searchWithOutput({ store, request, query, task }, handOver)
      : await (await import('./scan/pattern.ts')).searchPattern({ store, request, task }, handOver)
    return result(groups, coverage)
  })
}

async function taggedTrees(store: Store, { tag }: SearchRequest): Promise<Set<string> | undefined> {
  if (tag === undefined) return undefined
  const [{ idsTagged }, { readTags }] = await Promise.all([import('../model/tags.ts'), import('../state/tags.ts')])
  return new Set(idsTagged(readTags(store), tag).flatMap((id) => treeIds(store, id)))
}

function storesBeside(path: string): string[] {
  const [own] = realPaths([path])
  return [...new Set(realPaths(hostStores()))].filter((other) => other !== own)
}

async function searchIndexed(job: RankJob): Promise<Ranked & Coverage> {
  const { store, request } = job
  // One session is read whole, in a time that does not grow with the store.
  if (request.session !== undefined) return rankWithScan(job)
  try {
    return await withCache(store, SEARCH_INDEX, async (index) => {
      const outdated = await catchUp(store, index, SEARCH_INDEX, { withinMs: CATCH_UP_MS })
      if (outdated.length === 0) finishBuild(store, index)
      const source = { index, outdated }
      const ranked =
        outdated.length === 0 || request.indexedOnly ? rank(job, [source]) : await rankWithScan(job, source)
      return { ...ranked, unindexed: outdated.length }
    })
  } catch (error) {
    // On a full or read-only disk there is no index, and everything is scanned.
    if (!isCacheUnavailable(error, store)) throw error
    return rankWithScan(job)
  }
}

/** Where the builder is doing the same just now, or the disk is full, the index serves as it is. */
function finishBuild(store: Store, index: Database): void {
  try {
    markBuilt(index)
  } catch (error) {
    if (!isCacheUnavailable(error, store)) throw error
  }
}

/** Scans whatever `source` does not cover. */
async function rankWithScan(job: RankJob, source?: Source & { outdated: string[] }): Promise<Ranked> {
  const { store, request, task } = job
  const [{ withExcerpt }, { sessionsToScan }] = await Promise.all([
    import('./scan/excerpt.ts'),
    import('./scan/rounds.ts'),
  ])
  const sessions = sessionsToScan(store, request, source?.outdated)
  const progress = { task, done: 0, total: sessions.length }
  return withExcerpt(store, { request, sessions }, progress, (index) =>
    rank(job, [{ index }, ...(source ? [source] : [])]),
  )
}
