import type { Named } from '../../model/naming.ts'
import type { Host } from '../../opencode/api/host.ts'
import type { Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import type { PacedWriter } from '../../sqlite/paced-writer.ts'
import type { ChangeKind } from '../../state/history.ts'
import { UserError } from '../../support/errors.ts'
import type { Task } from '../../support/task.ts'
import type { Guard, GuardOptions } from './guard.ts'

export interface ChangeRequest extends GuardOptions {
  /** The store's path. */
  store: string
  /** The caller can tell OpenCode's clients of the change, so it gets `needsReload` in place of a note. */
  announces?: boolean
}

export interface SessionsRequest extends ChangeRequest {
  ids: readonly string[]
}

/** What a change works with, while it holds the change lock. */
export interface Workspace {
  store: Store
  /** The store's connection, with the undo file attached as `undo`. */
  db: Database
  host: Host | undefined
  guard: Guard
  writer: PacedWriter
  task: Task
  /** Sentences for the user. */
  notes: string[]
  /** Set it after writing with SQL something that open clients were not told of. */
  unannounced: boolean
  /** Call it once the request is checked and before the first write: proves the store writable and takes the snapshot. */
  prepare(options?: { snapshot: boolean }): void
}

export interface ChangeResult {
  /** Pass it to `undo`. Null where nothing changed, or the change is one that cannot be undone. */
  changeId: number | null
  /** One sentence, such as `Archived "Fix the build".` */
  summary: string
  /** The sessions that changed. */
  ids: string[]
  /** What else the user should know, a sentence each. */
  notes: string[]
  /** Set where part of a batch was left as it was; a note says why. */
  incomplete?: true
  needsReload?: true
}

/** What a change gives; its notes gather in the workspace. */
export type Outcome = Omit<ChangeResult, 'notes'>

/** The sessions that a piece of work got to. */
export interface Affected {
  sessions: Named[]
  incomplete?: true
}

/** An undo is refused, since what it would put back has been changed again. */
export class UndoConflict extends UserError {
  constructor(kind: ChangeKind, what: string, reason: string) {
    super(`Cannot undo the ${kind} of ${what}: ${reason}.`)
  }
}

export const RELOAD_NOTE = 'OpenCode is open on this store and was not told, so its session list needs a reload.'
