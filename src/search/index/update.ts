import { type Backlog, readBacklog } from '../../cache/backlog.ts'
import { type Mark, parseMark } from '../../cache/mark.ts'
import type { Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { isSqliteFault } from '../../support/errors.ts'
import { TEXT_TABLES } from './file.ts'
import { IndexWriter, removeSession, type WriteOptions } from './writer.ts'

export type Pending = Pick<Backlog, 'stale' | 'gone'>

export function isClear({ stale, gone }: Pending): boolean {
  return stale.length + gone.length === 0
}

export function savedMark(index: Database): Mark | undefined {
  return parseMark(index.value('SELECT mark FROM index_state'))
}

/** How the index differs from the store, with the last used sessions first. */
export function indexBacklog(store: Store, index: Database, mark?: Mark): Backlog {
  const backlog = index.transaction(() => readBacklog(store, { db: index, table: 'indexed_session', mark }))
  backlog.stale.sort((a, b) => b.updated - a.updated)
  return backlog
}

/** Works off the front of a backlog, in one transaction, for about this long. */
export function workOff(
  store: Store,
  index: Database,
  { stale, gone }: Pending,
  milliseconds: number,
  options: WriteOptions = {},
): void {
  const deadline = Date.now() + milliseconds
  let [removed, updated] = [0, 0]
  index.write(() => {
    index.run('UPDATE index_state SET mark = NULL')
    const writer = new IndexWriter(store, index, options)
    store.transaction(() => {
      for (const session of stale) {
        // Reading everything again cannot resume within a session, so there each is finished.
        if (!writer.update(session, options.reread ? Infinity : deadline)) break
        updated++
        if (Date.now() > deadline) break
      }
    })
    writer.flush()
    for (const id of gone) {
      if (Date.now() > deadline) break
      // It may have come back since the backlog was read; then it is indexed afresh.
      removeSession(index, id)
      removed++
    }
  })
  stale.splice(0, updated)
  gone.splice(0, removed)
}

/** Ends the first build. From then on the trigram tables merge their segments as they grow. */
export function markBuilt(index: Database): void {
  if (index.run('UPDATE index_state SET built = 1 WHERE NOT built').changes === 0) return
  for (const table of Object.values(TEXT_TABLES))
    index.exec(`INSERT INTO ${table} (${table}, rank) VALUES ('automerge', 8)`)
}

const CATCH_UP_MS = 150
const LOCK_WAIT_MS = 30

/** Indexes what has changed, as far as that is quick, and returns the sessions that the index still does not cover. */
export function catchUp(store: Store, index: Database): string[] {
  const writesByOthers = index.dataVersion()
  const earlier = savedMark(index)
  const backlog = indexBacklog(store, index, earlier)
  const mark = JSON.stringify(backlog.mark)
  if (isClear(backlog) && mark === JSON.stringify(earlier)) return []
  try {
    index.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}`)
    if (!isClear(backlog)) workOff(store, index, backlog, CATCH_UP_MS)
    if (isClear(backlog)) {
      index.write(() => {
        markBuilt(index)
        if (index.dataVersion() === writesByOthers) index.run('UPDATE index_state SET mark = ?', mark)
      })
    }
  } catch (error) {
    // Another process is writing to the index, or no one can.
    if (!isSqliteFault(error, 'busy', 'locked', 'full', 'readOnly', 'io')) throw error
  }
  return backlog.stale.map(({ id }) => id)
}
