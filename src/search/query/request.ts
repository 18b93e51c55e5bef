import type { SessionFilter } from '../../model/filter.ts'
import type { Role } from '../../model/message.ts'
import type { Session } from '../../model/session.ts'
import type { MessageAddress } from '../../opencode/reader.ts'
import type { PassageKind } from '../text/passages.ts'

export const SEARCH_ROLES = ['user', 'assistant', 'shell', 'compaction'] as const satisfies Role[]

export const SEARCH_SORTS = ['best', 'recent'] as const
export const DEFAULT_LIMIT = 20
export const HITS_PER_SESSION = 3

/** The same in every door. */
export interface SearchFilters {
  project?: SessionFilter['project']
  since?: number
  until?: number
  role?: (typeof SEARCH_ROLES)[number]
  tool?: string
  /** Only sessions that read or changed a file whose path contains this. */
  file?: string
  /** Only sessions in which a model whose name contains this replied. */
  model?: string
  /** Only sessions with this tag, and their sub-agents. */
  tag?: string
}

export interface SearchRequest extends SearchFilters {
  store: string
  query: string
  /** Only sessions that hold every term as it was typed. */
  exact?: boolean
  regex?: boolean
  toolOutput?: boolean
  /** The most sessions to return, or with `session` the most hits. */
  limit?: number
  /** `conversation` is for a search of one session, and gives its hits in the order in which they were said. */
  sort?: (typeof SEARCH_SORTS)[number] | 'conversation'
  /** Only this session and its sub-agents. */
  session?: string
  /** The sessions that `tag` stands for. `search` looks them up. */
  tagged?: ReadonlySet<string>
  /** Leaves out calls of the search tool, each of which would match its own query. */
  skipSearchCalls?: boolean
  /** Leaves out this message: the prompt that an agent is answering, which would match best. */
  skipMessage?: MessageAddress
  /** Matches texts as a model may see them, so that no query can probe a secret. */
  matchMasked?: boolean
  /** Leaves secrets in snippets. */
  raw?: boolean
  /** Answers from the index alone, however little it covers, instead of scanning the rest. */
  indexedOnly?: boolean
}

/** One printable line, in pieces; those that matched are marked. */
export type Snippet = { text: string; match: boolean }[]

export interface Hit {
  /** The session that holds it, which may be a sub-agent of the group's. */
  sessionId: string
  /** Null for a title. */
  messageId: string | null
  /** What `get_part` takes. For a title it is the session's id. */
  partId: string
  source: PassageKind
  role: Role | null
  tool: string | null
  time: number
  reverted: boolean
  queued: boolean
  snippet: Snippet
}

/** How well a session, with its sub-agents, matches. It is exact if it holds every term as it was typed. */
export interface Closeness {
  match: 'exact' | 'close'
  /** Words that it has only in another form or spelling, or without their punctuation. */
  changed: { typed: string; found: string }[]
  missing: string[]
}

export const EXACT: Closeness = { match: 'exact', changed: [], missing: [] }

/** A hit before its session has been looked at. */
export type Found = Omit<Hit, 'reverted' | 'queued'>

/** A group before its sessions have been looked up. */
export interface Finding extends Closeness {
  head: string
  hits: Found[]
}

/** A top-level session and its best hits. */
export interface Group extends Closeness {
  session: Session
  hits: Hit[]
  /** The sub-agents in which some of those hits are. */
  subagents: Session[]
}

export interface SearchResult {
  groups: Group[]
  /** Whether more match than the limit let through. */
  more: boolean
  toolOutput: boolean
  /** Sessions that the index does not cover yet. They were scanned, unless the request was `indexedOnly`. */
  unindexed: number
  /** Messages that could not be searched, because they are broken or too large. */
  skipped: string[]
  /** OpenCode's other stores on this account, where no result is exact. */
  otherStores: string[]
}
