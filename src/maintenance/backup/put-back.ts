// Notices that an older copy of a store has been put in its place. What it then lacks was not removed by the user.

import { describeFormat } from '../../opencode/describe.ts'
import { writeCounters } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import type { Catalogue } from '../../state/backup/catalogue.ts'
import { treeChangedSince } from '../../state/history.ts'
import { withTilde } from '../../support/paths.ts'

/**
 * OpenCode's count of a session's writes never falls, not even when a turn is taken back. It starts anew only where
 * the session comes in again. `db` has the undo file attached, if there is one.
 */
export function isPutBack(
  store: Store,
  own: Catalogue,
  db: Database | undefined,
  counters = writeCounters(store),
): boolean {
  const { generation } = describeFormat(store)
  return counters.entries().some(([id, writes]) => {
    const { time = 0, content } = own.latest(id) ?? {}
    if (content?.generation !== generation || content.parent !== null || writes >= content.writes) return false
    return !db || !treeChangedSince(db, id, time)
  })
}

/** Ask for it before the older state is backed up. */
export function putBackNote(own: Catalogue, folder: string): string {
  const time = new Date(own.lastWritten()).toISOString()
  return `The store is older than its last backup, as when a copy has been put back. To get what it lacks, run opencode-session recover --all --from ${withTilde(folder)} --as-of ${time}`
}
