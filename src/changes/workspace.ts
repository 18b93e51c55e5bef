import type { Database } from '../store/driver.ts'
import type { Store } from '../store/store.ts'
import type { Task } from '../support/task.ts'
import type { Guard, GuardOptions } from './guard.ts'
import type { Host } from './host/host.ts'
import type { PacedWriter } from './paced-writer.ts'

export interface ChangeRequest extends GuardOptions {
  /** The store's path. */
  store: string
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
