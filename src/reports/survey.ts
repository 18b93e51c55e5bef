// Brings the cache up to date with the store and hands over what it holds.
import { type SessionVersion, sessionVersions } from '../store/activity.ts'
import { Database } from '../store/driver.ts'
import { JSON_LIST } from '../store/sql.ts'
import type { Store } from '../store/store.ts'
import { os } from '../support/builtins.ts'
import { Cancelled, isSqliteFault } from '../support/errors.ts'
import type { Task } from '../support/task.ts'
import { ReportCache, removeReportCache, reportCachePath } from './cache.ts'
import type { Counts } from './counts.ts'
import { type Digest, type DigestQueue, digestBatches, type Summary } from './digest.ts'

export interface SurveyedSession {
  session: SessionVersion
  summary: Summary
}

export interface Survey {
  sessions: SurveyedSession[]
  /** Of all sessions together, with only the most touched files. */
  counts: Counts
  fileCount: number
}

const BUSIEST_FILES = 20
/** Fewer messages are read in less time than a thread takes to start. */
const MESSAGES_PER_THREAD = 4000
const MOST_THREADS = 4
const SESSIONS_PER_SAVE = 1000

export async function surveyStore(store: Store, task: Task): Promise<Survey> {
  const onDisk = (): Promise<Survey> => surveyWith(Database.own(reportCachePath(store.path)), store, task)
  const failIfNotOurs = (error: unknown): void => {
    const inStore = error instanceof Error && 'path' in error && error.path === store.path
    if (inStore || error instanceof Cancelled) throw error
  }
  const rebuilt = (error: unknown): Promise<Survey> => {
    if (isSqliteFault(error, 'busy', 'locked', 'full')) throw error
    failIfNotOurs(error)
    removeReportCache(store.path)
    return onDisk()
  }

  try {
    try {
      return await onDisk()
    } catch (error) {
      return await rebuilt(error)
    }
  } catch (error) {
    // A report must work on a full or read-only disk too.
    failIfNotOurs(error)
    return surveyWith(new Database(':memory:', 'write'), store, task)
  }
}

async function surveyWith(db: Database, store: Store, task: Task): Promise<Survey> {
  const cache = new ReportCache(db)
  try {
    const cached = cache.summaries()
    const versions = store.db.transaction(() => sessionVersions(store))
    const present = new Set(versions.map(({ id }) => id))
    const gone = [...cached.keys()].filter((id) => !present.has(id))
    if (gone.length > 0) cache.update(gone)

    const stale = versions.filter(({ id, stamp }) => cached.get(id)?.stamp !== stamp)
    const unsaved: Digest[] = []
    const save = (): void => cache.update([], () => stillPresent(store, unsaved.splice(0)))
    let done = 0
    for await (const batch of digestAll(store, stale)) {
      for (const digest of batch) {
        cached.set(digest.id, { id: digest.id, stamp: digest.stamp, summary: digest.summary })
        unsaved.push(digest)
      }
      if (unsaved.length >= SESSIONS_PER_SAVE) save()
      done += batch.length
      task.progress('Reading sessions', done, stale.length)
    }
    if (unsaved.length > 0) save()

    const sessions = versions.flatMap((session) => {
      const summary = cached.get(session.id)?.summary
      return summary ? [{ session, summary }] : []
    })
    return { sessions, ...cache.totals(BUSIEST_FILES) }
  } finally {
    cache.close()
  }
}

/** A session that was erased while it was being read must not come back into the cache. */
function stillPresent({ db, dialect }: Store, digests: Digest[]): Digest[] {
  const ids = JSON.stringify(digests.map(({ id }) => id))
  const present = new Set(db.column(`SELECT id FROM ${dialect.sessionTable} WHERE id IN ${JSON_LIST}`, ids))
  return digests.filter(({ id }) => present.has(id))
}

/** Digests sessions on this thread and, where there is much to read, on others beside it. */
async function* digestAll(store: Store, sessions: SessionVersion[]): AsyncGenerator<Digest[]> {
  const queue: DigestQueue = { store: store.path, sessions, next: new Int32Array(new SharedArrayBuffer(4)) }
  const messages = sessions.reduce((sum, { rows }) => sum + rows, 0)
  const threads = Math.min(
    os.availableParallelism(),
    MOST_THREADS,
    sessions.length,
    Math.floor(messages / MESSAGES_PER_THREAD),
  )
  if (threads < 2) return yield* digestBatches(store, queue)

  const { Background } = await import('../support/background.ts')
  const module = new URL('./digest.ts', import.meta.url)
  const helpers = Array.from({ length: threads - 1 }, () => new Background<typeof import('./digest.ts')>(module))
  const arrived: Digest[][] = []
  const onEmit = (batch: unknown): number => arrived.push(batch as Digest[])
  const finished = Promise.allSettled(helpers.map((helper) => helper.run('emitDigests', queue, { onEmit })))
  try {
    for (const batch of digestBatches(store, queue)) {
      yield batch
      await new Promise(setImmediate)
      yield* arrived.splice(0)
    }
    for (const outcome of await finished) if (outcome.status === 'rejected') throw outcome.reason
    yield* arrived
  } finally {
    for (const helper of helpers) helper.stop()
  }
}
