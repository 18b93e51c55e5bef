import { listSessions, type SortKey } from '../../src/store/listing.ts'
import { openStore } from '../../src/store/store.ts'
import { type Item, toItem } from './item.ts'

export interface FirstScreen {
  items: Item[]
  messageCounts: Map<string, number>
}

const ROWS = 16

/** The only read on GTK's thread: enough rows for the first frame, before a worker could even start. */
export function readFirstScreen(db: string, sort: SortKey): FirstScreen {
  const store = openStore(db)
  try {
    // These orders are known only after a scan.
    if (sort === 'size' || sort === 'cost') return { items: [], messageCounts: new Map() }
    const { sessions } = listSessions(store, { state: 'working', sort, limit: ROWS })
    if (sessions.length < ROWS) {
      sessions.push(...listSessions(store, { state: 'archived', sort, limit: ROWS - sessions.length }).sessions)
    }
    return {
      items: sessions.map(toItem),
      messageCounts: new Map(sessions.map(({ id }) => [id, store.dialect.messageCount(id)])),
    }
  } finally {
    store.close()
  }
}
