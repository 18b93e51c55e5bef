// Everything that differs between generations of OpenCode. Each has a folder with the same file names.
import type { Generation } from '../model/session.ts'
import type { Database } from '../sqlite/database.ts'
import type { Schema } from '../sqlite/schema.ts'
import type { Connect } from './api/host.ts'
import type { Exporter } from './export/exporter.ts'
import type { QueueTable } from './messages/queued.ts'
import type { StoredReader } from './reader.ts'
import type { Claim } from './sessions/live-work.ts'
import type { StatusSource } from './status/source.ts'
import type { Store } from './store.ts'
import { v1 } from './v1/adapter.ts'
import { v2 } from './v2/adapter.ts'

export interface Tables {
  /** A store that has this table is of this generation, or of a later one. */
  sessions: string
  messages: string
  parts: string
  /** The others without which it cannot be read. */
  required: string[]
  /** The columns that we interpret, by table, separated by spaces. */
  columns: Record<string, string>
  queues: QueueTable[]
  /** Whether a message's own row may hold what it says, as well as its rows in `parts`. */
  contentInMessages: boolean
  /** A condition that the message `m` is a reply, and the order that puts the newest first. */
  replies: { where: string; newestFirst: string }
  /** A query of the projects that sessions have been moved from, where those are on record. */
  formerProjects: string | null
  /** Whether `event_sequence` holds a number that the host raises with every write to a session. */
  countsWrites(schema: Schema): boolean
  /** Queries for when something was last said in, or typed for, the session `member.value`. */
  inputTimes(schema: Schema): string[]
  /** A FROM clause for the unfinished commands `m` that were typed in sessions `s` after `?`. */
  typedCommands: { from: string; kind: Claim['kind'] }
}

export interface Adapter {
  tables: Tables
  reader(db: Database, schema: Schema): StoredReader
  /** This and `connect` load their code on first use, since every start opens a store and few need them. */
  exporter(store: Store): Promise<Exporter>
  connect: Connect
  status: StatusSource
  /** Makes the `opencode` command use the store that it is given, and not join a running server. */
  ownServerFlags: string[]
  /** Whether an unfinished reply is all that marks a running turn. */
  marksTurnsByReply: boolean
  knowsMercurial: boolean
  /** Whether a linked worktree's project is recorded at the checkout that it was linked from. */
  recordsMainCheckout: boolean
  /** Whether a repository is named by its remote, rather than by its first commit. */
  namesByRemote(db: Database, schema: Schema): boolean
  /** The project of a folder outside version control. */
  folderProject(directory: string): { id: string; root: string }
}

export const ADAPTERS: Record<Generation, Adapter> = { v1, v2 }

/** The newest first. */
export const GENERATIONS = Object.keys(ADAPTERS).sort().reverse() as Generation[]
