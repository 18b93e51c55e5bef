import { treeWeigher } from '../../src/cache/totals.ts'
import { forEachSession, type SortKey, sortSessions } from '../../src/opencode/sessions/listing.ts'
import { childSessions } from '../../src/opencode/sessions/lookup.ts'
import { withStore } from '../../src/opencode/store.ts'
import type { Task } from '../../src/support/task.ts'
import type { Item } from './item.ts'
import { itemMaker } from './stored-items.ts'

export interface Listing {
  /** The top-level sessions. */
  items: Item[]
  /** The order that they are in. The first screen, which is not the whole list, has none. */
  sort?: SortKey
  /** By id, the size or the cost, if that is the sort. */
  weights?: Map<string, number>
  /** The sub-agents of the sessions that are expanded. */
  children: Map<string, Item[]>
}

export function list(input: { db: string; sort: SortKey; expanded: string[] }, task: Task): Promise<Listing> {
  return withStore(input.db, async (store) => {
    const makeItem = itemMaker(store)
    const sessions: Item[] = []
    forEachSession(store, 'top', (session) => sessions.push(makeItem(session)))

    const weights = new Map<string, number>()
    if (input.sort === 'size' || input.sort === 'cost') {
      const weigh = await treeWeigher(store, input.sort, task)
      for (const { id } of sessions) weights.set(id, weigh(id))
    }

    const listed = new Set(sessions.map(({ id }) => id))
    // One member of a parent cycle is listed at the top, and must not come again under the others.
    const childrenOf = (id: string): Item[] =>
      childSessions(store, id)
        .filter((child) => !listed.has(child.id))
        .map(makeItem)
    const children = new Map(input.expanded.map((id) => [id, childrenOf(id)]))

    const items = sortSessions(sessions, input.sort, ({ id }) => weights.get(id) ?? 0)
    return { items, sort: input.sort, weights, children }
  })
}

export function countMessages({ db, ids }: { db: string; ids: string[] }): Promise<Map<string, number>> {
  return withStore(db, (store) => new Map(ids.map((id) => [id, store.reader.messageCount(id)])))
}
