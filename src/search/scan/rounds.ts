// The order in which the store itself is read, on all cores.
import { inBatches, type Job, spread } from '../../cache/threads.ts'
import { listSessions } from '../../opencode/sessions/listing.ts'
import { headFinder } from '../../opencode/sessions/tree.ts'
import { type SessionVersion, sessionVersions } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import type { Task } from '../../support/task.ts'
import type { SearchRequest } from '../query/request.ts'

const MOST_THREADS = 16
/** Results are ranked and handed over after this many sessions, so that the newest show while the scan goes on. */
const SESSIONS_PER_ROUND = 1000

export interface Batch {
  request: SearchRequest
  sessions: SessionVersion[]
}

/** The sessions that a request covers, of `ids` or of all, the last used first. */
export function sessionsToScan(
  store: Store,
  { project, session, tagged }: SearchRequest,
  ids?: string[],
): SessionVersion[] {
  const { sessions } = listSessions(store, { project, tree: session, ids, subagents: true })
  return sessionVersions(
    store,
    sessions.map(({ id }) => id).filter((id) => tagged?.has(id) ?? true),
  ).sort((a, b) => b.updated - a.updated)
}

/** A session is never parted from its sub-agents, so a group of hits is whole when its round ends. */
export function inRounds(store: Store, sessions: SessionVersion[]): SessionVersion[][] {
  const headOf = headFinder(store, sessions)
  const rounds: SessionVersion[][] = [[]]
  for (const family of Map.groupBy(sessions, ({ id }) => headOf(id)).values()) {
    if ((rounds.at(-1)?.length ?? 0) >= SESSIONS_PER_ROUND) rounds.push([])
    for (const session of family) rounds.at(-1)?.push(session)
  }
  return rounds
}

/** Gives the result of each batch of sessions, in order. `done` and `total` are for the progress that is shown. */
export async function* scan<Result>(
  store: Store,
  job: Job<Batch, Result>,
  { request, sessions }: Batch,
  { task, done, total }: { task: Task; done: number; total: number },
): AsyncGenerator<Result> {
  const batches = inBatches(sessions, ({ rows }) => rows).map((some) => ({ request, sessions: some }))
  const report = (): void => task.progress('Scanning', done, total)
  let position = 0
  for await (const result of spread(store, { ...job, mostThreads: MOST_THREADS }, batches, report)) {
    done += batches[position++]?.sessions.length ?? 0
    yield result
  }
}
