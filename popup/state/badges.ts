import { describeStatus, needsUser, type Status } from '../../src/model/status.ts'
import { shownTag } from '../../src/model/tags.ts'
import { truncate } from '../../src/support/text.ts'
import { isInStore } from '../jobs/item.ts'
import type { Entry } from './arrange.ts'
import type { Facts } from './facts.ts'

export interface Badge {
  text: string
  tone?: 'accent' | 'success' | 'warning' | 'danger'
}

/** More would leave no room for the title. */
const MOST_TAGS = 2
const LONGEST_TAG = 16

function tagBadges(tags: readonly string[]): Badge[] {
  const badges = tags.slice(0, MOST_TAGS).map((tag) => ({ text: truncate(shownTag(tag), LONGEST_TAG) }))
  return tags.length > MOST_TAGS ? [...badges, { text: `+${tags.length - MOST_TAGS}` }] : badges
}

const STATUS_BADGES: Record<Status, Badge> = {
  waiting: { text: 'Waiting', tone: 'warning' },
  failed: { text: 'Failed', tone: 'danger' },
  unread: { text: 'Unread', tone: 'accent' },
  running: { text: 'Running', tone: 'success' },
}

/** The marks after a row's title, in order. Each gives those that it has for the row. */
const BADGES: ((entry: Entry, facts: Facts) => Badge | Badge[] | false)[] = [
  ({ item }, { current }) => isInStore(item) && item.id === current && { text: 'Current', tone: 'accent' },
  ({ item }, { statuses, storeInfo }) => {
    // A shell command or a background job is no turn, but is at work all the same.
    const status = statuses.get(item.id)?.status ?? (storeInfo.running.has(item.id) && 'running')
    return isInStore(item) && status && STATUS_BADGES[status]
  },
  ({ item, depth, hit }) => item.place === 'archived' && (depth > 0 || hit !== undefined) && { text: 'Archived' },
  ({ item }) => item.pinned && { text: 'Pinned' },
  ({ item }) => tagBadges(item.tags ?? []),
  ({ item }) => item.folderMissing && { text: 'Folder missing', tone: 'warning' },
]

export function badgesOf(entry: Entry, facts: Facts): Badge[] {
  return BADGES.flatMap((badge) => badge(entry, facts) || [])
}

/** For a session that needs the user: what it asks, or why it failed. */
export function statusRemark({ item }: Entry, { statuses }: Facts): string | undefined {
  const live = statuses.get(item.id)
  if (!live || !needsUser(live) || !isInStore(item)) return undefined
  return live.status === 'failed' ? (live.detail ?? undefined) : describeStatus(live).replace(/^waiting/, 'Waiting')
}
