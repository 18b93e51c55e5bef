import { newestSessions, type SortKey, sortSessions } from '../../src/opencode/sessions/listing.ts'
import { openStore } from '../../src/opencode/store.ts'
import { describeError } from '../../src/support/errors.ts'
import { toItem } from '../jobs/item.ts'
import type { StoreFacts } from './facts.ts'
import type { WindowState } from './state.ts'

/** As many as the window has room for when it opens. */
const ROWS = 13
/** Names are sorted here, and so only if there are fewer than this. */
const MOST_BY_NAME = 50

/**
 * The only read on GTK's thread: rows for the first frame, before a worker could even start. Pins and statuses
 * move rows only with the whole list, a moment later.
 */
function readFirstScreen(db: string, sort: SortKey): Pick<StoreFacts, 'listing' | 'messageCounts'> {
  const store = openStore(db)
  try {
    const pick = (archived: boolean) => {
      if (sort === 'updated' || sort === 'created') return newestSessions(store, archived, sort, ROWS)
      if (sort !== 'name') return undefined
      const some = newestSessions(store, archived, 'updated', MOST_BY_NAME)
      return some.length < MOST_BY_NAME ? sortSessions(some, sort, () => 0) : undefined
    }
    const working = pick(false)
    const archived = working && working.length < ROWS ? pick(true) : undefined
    const sessions = [...(working ?? []), ...(archived ?? [])].slice(0, ROWS)
    return {
      listing: { items: sessions.map(toItem), children: new Map() },
      messageCounts: new Map(sessions.map(({ id }) => [id, store.reader.messageCount(id)])),
    }
  } finally {
    store.close()
  }
}

/** Gives the state its first rows, now and whenever it goes to another store. */
export function showFirstScreens(state: WindowState): void {
  state.watch(['db'], ({ db, sort }) => {
    try {
      state.learn(db, readFirstScreen(db, sort))
    } catch (error) {
      state.learn(db, { error: describeError(error, db) })
    }
  })
}
