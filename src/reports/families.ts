import type { Session } from '../store/model.ts'
import { findSession } from '../store/sessions.ts'
import type { Store } from '../store/store.ts'

type Member = Pick<Session, 'id' | 'parentId'>

/** Gives the id of the top-level session that each of these belongs to. */
export function headFinder(sessions: readonly Member[]): (id: string) => string {
  const parents = new Map<string, string | null>()
  for (const { id, parentId } of sessions) parents.set(id, parentId)
  const heads = new Map<string, string>()
  return (id) => {
    const line: string[] = []
    let member = id
    // Each is its own head for now, which also ends the walk where parents form a circle.
    while (!heads.has(member)) {
      heads.set(member, member)
      line.push(member)
      const parent = parents.get(member)
      if (parent && parents.has(parent)) member = parent
    }
    const head = heads.get(member) ?? member
    for (const below of line) heads.set(below, head)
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
