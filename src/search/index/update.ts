import { blockSums, changedSince } from '../../store/block-sums.ts'
import type { Database } from '../../store/driver.ts'
import { fileStamp, type Store, settledStamp } from '../../store/store.ts'
import { isSqliteFault } from '../../support/errors.ts'
import { fields, parseJson } from '../../support/narrow.ts'
import { undoPath } from '../../support/paths.ts'
import { type Backlog, isClear, readBacklog } from './backlog.ts'
import { TEXT_TABLES } from './file.ts'
import { IndexWriter, removeSession, type WriteOptions } from './writer.ts'

/** Works off the front of a backlog, in one transaction, for about this long. */
export function workOff(
  store: Store,
  index: Database,
  backlog: Backlog,
  milliseconds: number,
  options: WriteOptions = {},
): void {
  const deadline = Date.now() + milliseconds
  const { stale, gone } = backlog
  let [removed, updated] = [0, 0]
  index.write(() => {
    index.run('UPDATE index_state SET current_at = NULL, sums = NULL')
    const writer = new IndexWriter(store, index, options)
    store.db.transaction(() => {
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
  const stamp = settledStamp(store.path)
  if (stamp !== null && index.value('SELECT current_at FROM index_state') === stamp) return []

  // Our own changes can escape the sums, but each of them writes to the undo file.
  const ownChanges = fileStamp(undoPath(store.path))
  const sums = store.db.transaction(() => blockSums(store))
  const earlier = fields(parseJson(index.value('SELECT sums FROM index_state')))
  const suspects = sums && earlier.ownChanges === ownChanges ? changedSince(earlier, sums) : undefined

  const backlog = readBacklog(store, index, { suspects })
  try {
    index.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}`)
    if (!isClear(backlog)) workOff(store, index, backlog, CATCH_UP_MS)
    if (isClear(backlog)) {
      index.write(() => {
        markBuilt(index)
        index.run('UPDATE index_state SET current_at = ?, sums = ?', stamp, JSON.stringify({ ...sums, ownChanges }))
      })
    }
  } catch (error) {
    // Another process is writing to the index, or no one can.
    if (!isSqliteFault(error, 'busy', 'locked', 'full', 'readOnly', 'io')) throw error
  }
  return backlog.stale.map(({ id }) => id)
}
