import type { Statuses } from '../../src/model/status.ts'
import type { SortKey } from '../../src/opencode/sessions/listing.ts'
import type { Progress } from '../../src/support/task.ts'
import type { Hit, Item } from '../jobs/item.ts'
import type { Listing } from '../jobs/listing.ts'
import type { StoreInfo } from '../jobs/store-info.ts'

export interface Filter {
  query: string
  project?: string
  only?: 'archived' | 'moved'
  /** The sessions behind a figure of the Activity page. */
  among?: { name: string; ids: ReadonlySet<string> }
}

/** What the search of conversations and sub-agents has found so far. */
export interface Found {
  hits: Hit[]
  /** By parent, the sub-agents that match the search, or lead to one that does. */
  subagents: Map<string, Item[]>
  /** Whether more may come. */
  searching: boolean
  /** What the search has left out, or why it failed. */
  status?: string
}

/** What has been read from the store. */
export interface StoreFacts {
  listing: Listing
  storeInfo: StoreInfo
  statuses: Statuses
  messageCounts: ReadonlyMap<string, number>
  /** Differs after any write to the store. */
  stamp: string
  found: Found
  /** Undefined until they have been looked for. */
  stranded: Item[] | undefined
  /** The backup that the Stranded page shows in place of the account's other stores. */
  backup: { from: string; asOf: number | undefined } | undefined
  error: string | undefined
  /** Whether reading it has met damaged pages. */
  damaged: boolean
  progress: Progress | undefined
}

/** All that the window has read or been told. The rest of its state follows from this. */
export interface Facts extends StoreFacts {
  db: string
  /** The session that the user is in, in OpenCode. */
  current: string | undefined
  /** `sessions`, `trash` and `stranded` are the list. Any other page has a widget of its own. */
  page: string
  sort: SortKey
  filter: Filter
  /** The sessions whose sub-agents are listed. */
  expanded: ReadonlySet<string>
  /** The key of the entry whose buttons are shown. */
  openKey: string | undefined
  textSize: number
  /** Whether there is room for only one of the list and the reader. */
  narrow: boolean
  /** Whether the user has gone from the list to the conversation. */
  reading: boolean
  readerHidden: boolean
  /** Whether the user has typed since the last change to the store, so that Ctrl+Z means the typing. */
  typedLast: boolean
}

export const NOTHING_FOUND: Found = { hits: [], subagents: new Map(), searching: false }

export const NOTHING_READ: StoreFacts = {
  listing: { items: [], children: new Map() },
  storeInfo: { running: new Set(), protections: new Map(), trash: [] },
  statuses: new Map(),
  messageCounts: new Map(),
  stamp: '',
  found: NOTHING_FOUND,
  stranded: undefined,
  backup: undefined,
  error: undefined,
  damaged: false,
  progress: undefined,
}

export const isListPage = (page: string): boolean => ['sessions', 'trash', 'stranded'].includes(page)

/** The time that a row shows, and is grouped by. */
export const timeOf = (item: Item, sort: SortKey): number => (sort === 'created' ? item.created : item.updated)
