// From sorted sessions and what the user asked for, to the lines of the list.

import { type SessionFilter, sessionTest } from '../../src/model/filter.ts'
import { takeTypedTag } from '../../src/model/tags.ts'
import { formatCount } from '../../src/support/format.ts'
import { type Hit, type Item, idsOf } from '../jobs/item.ts'
import { type Facts, type Filter, NOTHING_FOUND } from './facts.ts'
import { groupItems } from './groups.ts'

export interface Entry {
  key: string
  item: Item
  /** Set on the first entry of a group. */
  heading?: string
  /** How many sub-agent levels down it is. */
  depth: number
  hit?: Hit
}

/** The core's test of a session, for the window's filter and these items. */
export function itemTest(items: Item[], { project, only, among }: Omit<Filter, 'query'>, more?: SessionFilter) {
  const state = only === 'archived' ? only : undefined
  return sessionTest(
    { project, state, missing: only === 'moved' || undefined, ids: among && [...among.ids], ...more },
    {
      inProject: (wanted) => (item) => item.project === wanted,
      taggedIds: (tag) => idsOf(items.filter(({ tags }) => tags?.includes(tag))),
      // The list has no sub-agents at its top.
      treeIds: (id) => [id],
    },
  )
}

export function arrange(items: Item[], facts: Facts, complete: boolean): Entry[] {
  const inStore = facts.page === 'sessions'
  const { hits, subagents } = inStore ? facts.found : NOTHING_FOUND
  const filter = inStore ? facts.filter : {}
  const { tag, rest } = takeTypedTag(facts.filter.query)
  const matchesText = itemTest(items, {}, { text: rest })
  const passes = itemTest(items, filter, { tag })
  const entries: Entry[] = []

  const childrenOf = (item: Item, depth: number): Item[] | undefined => {
    if (inStore && facts.expanded.has(item.id)) return facts.listing.children.get(item.id)
    // A session that matches by itself keeps its sub-agents folded.
    return depth > 0 || !matchesText(item) ? subagents.get(item.id) : undefined
  }
  const add = (item: Item, depth: number, top = item.id): void => {
    entries.push({ key: item.source ? `${item.source.db}:${item.id}` : item.id, item, depth })
    // In a parent cycle, the way down leads back to the session at the top.
    for (const child of childrenOf(item, depth) ?? []) if (child.id !== top) add(child, depth + 1, top)
  }
  const head = (first: number, title: string, count: number): void => {
    const entry = entries[first]
    if (entry) entry.heading = complete ? `${title}  ·  ${formatCount(count)}` : title
  }

  const matches = items.filter((item) => (matchesText(item) || subagents.has(item.id)) && passes(item))
  for (const [title, group] of groupItems(matches, facts)) {
    const first = entries.length
    for (const item of group) add(item, 0)
    head(first, title, group.length)
  }

  const firstHit = entries.length
  const hitIds = new Set(hits.map(({ id }) => id))
  const withHits = items.filter((item) => hitIds.has(item.id) && passes(item))
  for (const hit of hits) {
    const item = withHits.find(({ id }) => id === hit.id)
    if (item && !(hit.onlyTitle && matchesText(item))) entries.push({ key: `hit:${hit.id}`, item, depth: 0, hit })
  }
  head(firstHit, 'In conversations', entries.length - firstHit)
  return entries
}
