// From sorted sessions and what the user asked for, to the lines of the list.
import { formatCount } from '../../src/support/format.ts'
import { fold } from '../../src/support/text.ts'
import { type Item, matchesText, type Place } from './item.ts'

/** A place in a conversation where the search text was found. */
export interface Hit {
  /** The listed session; `sessionId` is that one or one of its sub-agents. */
  id: string
  sessionId: string
  messageId: string | undefined
  markup: string
}

export interface Entry {
  key: string
  item: Item
  /** Set on the first entry of a section. */
  heading?: string
  /** How many sub-agent levels down it is. */
  depth: number
  hit?: Hit
}

export interface Filter {
  query: string
  project?: string
  only?: 'archived' | 'moved'
}

const SECTIONS: [Place, string][] = [
  ['working', 'Working'],
  ['archived', 'Archived'],
  ['trash', 'Trash'],
  ['stranded', 'Stranded'],
]

function passes({ project, only }: Filter, item: Item): boolean {
  if (project !== undefined && item.project !== project) return false
  if (only === 'archived') return item.place === 'archived'
  return only !== 'moved' || item.folderMissing
}

export interface Contents {
  items: Item[]
  /** False while only the first screenful is known, when counts would be wrong. */
  complete: boolean
  /** The sub-agents of the sessions that are expanded. */
  children: Map<string, Item[]>
  /** By parent, the sub-agents that match the search, or lead to one that does. */
  matchingSubagents: Map<string, Item[]>
  hits: Hit[]
  find(id: string): Item | undefined
}

export function arrange(
  { items, complete, children, matchingSubagents, hits, find }: Contents,
  filter: Filter,
): Entry[] {
  const typed = fold(filter.query.trim())
  const matches = items.filter(
    (item) => (matchesText(item, typed) || matchingSubagents.has(item.id)) && passes(filter, item),
  )
  const entries: Entry[] = []

  const add = (item: Item, depth: number): void => {
    entries.push({ key: item.source ? `${item.source.db}:${item.id}` : item.id, item, depth })
    if (children.size + matchingSubagents.size === 0) return
    // A session that matches by itself keeps its sub-agents folded.
    const leads = depth > 0 || !matchesText(item, typed) ? matchingSubagents.get(item.id) : undefined
    // In a parent cycle, the way down leads back to the session at the top.
    for (const child of children.get(item.id) ?? leads ?? []) if (!find(child.id)) add(child, depth + 1)
  }
  const head = (first: number, title: string, count: number): void => {
    const entry = entries[first]
    if (entry) entry.heading = complete ? `${title}  ·  ${formatCount(count)}` : title
  }

  for (const [place, title] of SECTIONS) {
    const first = entries.length
    const section = matches.filter((item) => item.place === place)
    for (const item of section) if (item.pinned) add(item, 0)
    for (const item of section) if (!item.pinned) add(item, 0)
    head(first, title, section.length)
  }

  const firstHit = entries.length
  for (const hit of hits) {
    const item = find(hit.id)
    if (item && passes(filter, item)) entries.push({ key: `hit:${hit.id}`, item, depth: 0, hit })
  }
  head(firstHit, 'In conversations', entries.length - firstHit)
  return entries
}
