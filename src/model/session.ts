export type Generation = 'v1' | 'v2'

export interface Tokens {
  input: number
  output: number
  reasoning: number
  cacheRead: number
  cacheWrite: number
}

export interface Session {
  id: string
  /** One printable line to show: the title, else the first prompt, else "Untitled session". */
  label: string
  /** As stored; null where there is none or it is the host's placeholder. */
  title: string | null
  projectId: string
  /** As stored, so it may name a session that is gone. */
  parentId: string | null
  directory: string
  /** As in its row, which old releases leave without one. What is shown comes from `ownCost`. */
  cost: number
  created: number
  updated: number
  archived: number | null
}

/** The rest of a session's row, which lists do not need. */
export interface SessionDetails {
  slug: string
  version: string
  agent: string | null
  /** `provider/model`. */
  model: string | null
  shareUrl: string | null
  forkOf: string | null
}

export interface Project {
  id: string
  name: string
  worktree: string
  /** Whether it is under version control. Others are told apart by directory alone. */
  versioned: boolean
}

export interface Todo {
  content: string
  status: string
}
