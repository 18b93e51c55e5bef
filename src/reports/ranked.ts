import { findSession } from '../opencode/sessions/lookup.ts'
import type { Store } from '../opencode/store.ts'

/** How many sessions a report ranks. */
export const RANKED = 10

export function labelled<Item extends { id: string }>(store: Store, items: Item[]): (Item & { label: string })[] {
  return items.map((item) => ({ ...item, label: findSession(store, item.id)?.label ?? '' }))
}
