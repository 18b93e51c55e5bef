import type { Session } from '../store/model.ts'
import { findSession } from '../store/sessions.ts'
import type { Store } from '../store/store.ts'

type Member = Pick<Session, 'id' | 'parentId'>

/** Gives the id of the top-level session that each of these belongs to. */
export function headFinder(sessions: readonly Member[]): (id: string) => string {
  const parents = new Map(sessions.map(({ id, parentId }) => [id, parentId]))
  const heads = new Map<string, string>()
  return (id) => {
    const line = new Set<string>()
    let head = id
    while (!heads.has(head) && !line.has(head)) {
      line.add(head)
      const parent = parents.get(head)
      if (parent && parents.has(parent)) head = parent
    }
    head = heads.get(head) ?? head
    for (const member of line) heads.set(member, head)
    return head
  }
}

const RANKED = 10

/** The ten with the highest value, named. */
export function topSessions<Item extends { id: string }>(
  store: Store,
  items: readonly Item[],
  weigh: (item: Item) => number,
): (Item & { label: string })[] {
  return items
    .filter((item) => weigh(item) > 0)
    .sort((a, b) => weigh(b) - weigh(a) || (a.id < b.id ? -1 : 1))
    .slice(0, RANKED)
    .map((item) => ({ ...item, label: findSession(store, item.id)?.label ?? '' }))
}
