import { isInStore } from '../jobs/item.ts'
import type { Entry } from './arrange.ts'
import type { Facts } from './facts.ts'

export interface Badge {
  text: string
  tone?: 'accent' | 'success' | 'warning' | 'danger'
}

/** The marks after a row's title, in order. Each gives those that it has for the row. */
const BADGES: ((entry: Entry, facts: Facts) => Badge | Badge[] | false)[] = [
  ({ item }, { current }) => isInStore(item) && item.id === current && { text: 'Current', tone: 'accent' },
  ({ item }, { standing }) => isInStore(item) && standing.running.has(item.id) && { text: 'Running', tone: 'success' },
  ({ item, depth, hit }) => item.place === 'archived' && (depth > 0 || hit !== undefined) && { text: 'Archived' },
  ({ item }) => item.pinned && { text: 'Pinned' },
  ({ item }) => item.folderMissing && { text: 'Folder missing', tone: 'warning' },
]

export function badgesOf(entry: Entry, facts: Facts): Badge[] {
  return BADGES.flatMap((badge) => badge(entry, facts) || [])
}
