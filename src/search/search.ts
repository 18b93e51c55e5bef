import { readOutline, revertedMessageId } from '../store/conversation.ts'
import { listSessions } from '../store/listing.ts'
import type { Session } from '../store/model.ts'
import { findSession } from '../store/sessions.ts'
import { type Store, withStore } from '../store/store.ts'
import { errorCode, isSqliteFault } from '../support/errors.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { Finder, type Finished } from './finder.ts'
import { withIndex } from './index/file.ts'
import { lookUp } from './index/lookup.ts'
import { catchUp } from './index/update.ts'
import { bestFirst, Ranking } from './ranking.ts'
import { type Reach, reachOf } from './reach.ts'
import type { Group, SearchRequest, SearchResult } from './request.ts'

/** A scan ranks and hands over its hits after this many sessions, so that the newest show while it goes on. */
const SESSIONS_PER_WAVE = 1000

interface Search {
  store: Store
  finder: Finder
  reach: Reach
  ranking: Ranking<Finished>
  task: Task
}

type Coverage = Pick<SearchResult, 'unindexed' | 'skipped'>

/** With `regex` or `toolOutput`, each group is also given to `task.emit` as soon as it is known. */
export async function search(request: SearchRequest, task: Task = UNWATCHED): Promise<SearchResult> {
  const finder = new Finder(request)
  return withStore(request.store, async (store) => {
    const job: Search = { store, finder, reach: reachOf(store, request), ranking: new Ranking(store, request), task }
    const coverage = request.regex || request.toolOutput ? await scanInWaves(job) : await searchIndexed(job)
    const more = job.ranking.surplus !== undefined
    return { groups: groupsOf(job), more, toolOutput: request.toolOutput === true, ...coverage }
  })
}

function sessionsInReach({ store, reach }: Search, ids = reach.tree): Session[] {
  const sessions =
    ids?.flatMap((id) => findSession(store, id) ?? []) ?? listSessions(store, { subagents: true }).sessions
  const tree = reach.tree && new Set(reach.tree)
  return sessions.filter((session) => (reach.place?.(session) ?? true) && (tree?.has(session.id) ?? true))
}

async function searchIndexed(job: Search): Promise<Coverage> {
  const { store, finder, ranking, task } = job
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
  const uncovered = indexed && finder.request.indexedOnly ? [] : sessionsInReach(job, indexed?.unindexed)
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

async function scanInWaves(job: Search): Promise<Coverage> {
  const { store, finder, ranking, task } = job
  const sessions = sessionsInReach(job)
  const scan = new (await import('./scan.ts')).Scan(store, finder.request)
  let skipped: string[] = []
  try {
    for (const wave of waves(job, sessions)) {
      const report = (done: number): void => task.progress('Scanning', wave.start + done, sessions.length)
      const scanned = await scan.run(wave.sessions, report)
      const known = ranking.groups.size
      for (const hit of scanned.hits.sort(bestFirst)) ranking.add(hit)
      for (const group of groupsOf(job, known)) task.emit(group)
      skipped = skipped.concat(scanned.skipped)
      if (ranking.surplus) break
    }
  } finally {
    scan.stop()
  }
  return { unindexed: 0, skipped }
}

/** Last used first. A session is never parted from its sub-agents, so a group is whole when its wave ends. */
function* waves({ ranking }: Search, sessions: Session[]): Generator<{ start: number; sessions: Session[] }> {
  let wave = { start: 0, sessions: [] as Session[] }
  for (const tree of Map.groupBy(sessions, ({ id }) => ranking.rootOf(id)).values()) {
    for (const session of tree) wave.sessions.push(session)
    if (wave.sessions.length < SESSIONS_PER_WAVE) continue
    yield wave
    wave = { start: wave.start + wave.sessions.length, sessions: [] }
  }
  if (wave.sessions.length > 0) yield wave
}

function groupsOf({ store, ranking }: Search, from = 0): Group[] {
  return [...ranking.groups].slice(from).flatMap(([rootId, hits]) => {
    const session = findSession(store, rootId)
    if (!session) return []
    const holders = [...new Set(hits.map(({ sessionId }) => sessionId))]
    const reverted = new Set(holders.flatMap((id) => revertedIds(store, id)))
    return {
      session,
      hits: hits.map(({ position: _, ...hit }) => ({ ...hit, reverted: reverted.has(hit.messageId ?? '') })),
      subagents: holders.flatMap((id) => (id === rootId ? [] : (findSession(store, id) ?? []))),
    }
  })
}

function revertedIds(store: Store, sessionId: string): string[] {
  if (revertedMessageId(store, sessionId) === null) return []
  const { ids, revertedFrom } = readOutline(store, sessionId)
  return ids.slice(revertedFrom)
}
