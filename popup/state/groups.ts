import { needsUser, urgentFirst } from '../../src/model/status.ts'
import { type Item, isInStore } from '../jobs/item.ts'
import { type Facts, timeOf } from './facts.ts'

interface Group {
  title: string
  holds(item: Item, facts: Facts): boolean
}

const NEEDS_USER = 'Needs you'

/** The groups that come before the dates, in order. A session is in the first that holds it. */
const LEADING_GROUPS: Group[] = [
  { title: NEEDS_USER, holds: (item, { statuses }) => isInStore(item) && needsUser(statuses.get(item.id)) },
  { title: 'Pinned', holds: ({ pinned, place }) => pinned && place === 'working' },
]

/** Each with how many days before today it reaches back. */
const PERIODS = { Today: 0, Yesterday: 1, 'Previous 7 days': 7, 'Previous 30 days': 30 }
const MONTHS = 'January February March April May June July August September October November December'.split(' ')
const PLACES = { working: 'Working', archived: 'Archived', trash: 'Trash', stranded: 'Stranded' }

/** Names the period that a time is in, by the calendar of the user's time zone. */
function periodNamer(now: Date): (time: number) => string {
  const periods = Object.entries(PERIODS).map(([title, days]) => ({
    title,
    start: +new Date(now.getFullYear(), now.getMonth(), now.getDate() - days),
  }))
  const month = (date: Date): string => `${MONTHS[date.getMonth()]} ${date.getFullYear()}`
  return (time) => periods.find(({ start }) => time >= start)?.title ?? month(new Date(Math.max(0, time)))
}

/** Sorted items under their headings: the leading groups, the rest by date where the sort is a time, then the archive. */
export function groupItems(items: Item[], facts: Facts, now = new Date()): [title: string, items: Item[]][] {
  const period = periodNamer(now)
  const byDate = facts.sort === 'updated' || facts.sort === 'created'
  const titleOf = (item: Item): string =>
    LEADING_GROUPS.find(({ holds }) => holds(item, facts))?.title ??
    (byDate && item.place === 'working' ? period(timeOf(item, facts.sort)) : PLACES[item.place])
  const groups = Map.groupBy(items, titleOf)
  const urgent = groups.get(NEEDS_USER)
  if (urgent) groups.set(NEEDS_USER, urgentFirst(urgent, facts.statuses))
  groups.get(PLACES.archived)?.sort((a, b) => Number(b.pinned) - Number(a.pinned))

  const rank = (title: string): number => {
    const leading = LEADING_GROUPS.findIndex((group) => group.title === title)
    return leading >= 0 ? leading : LEADING_GROUPS.length + Number(title === PLACES.archived)
  }
  return [...groups].sort(([a], [b]) => rank(a) - rank(b))
}
