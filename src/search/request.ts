import type { SessionFilter } from '../model/filter.ts'
import type { Role } from '../model/message.ts'
import type { Session } from '../model/session.ts'
import type { PassageKind } from './passages.ts'
import type { Snippet } from './snippet.ts'

export const SEARCH_ROLES = ['user', 'assistant', 'shell', 'compaction'] as const satisfies Role[]

export interface SearchRequest {
  store: string
  query: string
  regex?: boolean
  toolOutput?: boolean
  /** The most sessions to return, or with `session` the most hits. */
  limit?: number
  project?: SessionFilter['project']
  /** Only this session and its sub-agents. */
  session?: string
  since?: number
  until?: number
  role?: (typeof SEARCH_ROLES)[number]
  tool?: string
  /** Only sessions that read or changed a file whose path contains this. */
  file?: string
  /** Leaves titles out, for a door that matches them itself. */
  skipTitles?: boolean
  /** Leaves out calls of the search tool, each of which would match its own query. */
  skipSearchCalls?: boolean
  /** Matches texts as a model may see them, so that no query can probe a secret. */
  matchMasked?: boolean
  /** Leaves secrets in snippets. */
  raw?: boolean
  /** Answers from the index alone, however little it covers, instead of scanning the rest. */
  indexedOnly?: boolean
}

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

/** A top-level session and its best hits. */
export interface Group {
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
}
