// Brings the cache up to date with the store and hands over what it holds.
import { type SessionVersion, sessionVersions } from '../store/activity.ts'
import { Database } from '../store/driver.ts'
import { JSON_LIST } from '../store/sql.ts'
import type { Store } from '../store/store.ts'
import { Cancelled, isSqliteFault } from '../support/errors.ts'
import type { Task } from '../support/task.ts'
import { ReportCache, removeReportCache, reportCachePath } from './cache.ts'
import type { Counts } from './counts.ts'
import { type Digest, digestAll, type Summary } from './digest.ts'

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
const SESSIONS_PER_SAVE = 1000

/** A cache that is damaged is built again, and one that cannot be written, as on a full disk, is done without. */
export async function surveyStore(store: Store, task: Task): Promise<Survey> {
  const isFinal = (error: unknown): boolean =>
    error instanceof Cancelled || (error instanceof Error && 'path' in error && error.path === store.path)

  for (const afresh of [false, true]) {
    try {
      if (afresh) removeReportCache(store.path)
      return await surveyWith(Database.own(reportCachePath(store.path)), store, task)
    } catch (error) {
      if (isFinal(error)) throw error
      if (isSqliteFault(error, 'busy', 'locked', 'full')) break
    }
  }
  return surveyWith(new Database(':memory:', 'write'), store, task)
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
