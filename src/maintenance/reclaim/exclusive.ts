// Having a store to ourselves.

import { basename } from 'node:path'
import type { Database } from '../../sqlite/database.ts'
import { fs } from '../../support/builtins.ts'
import { isSqliteFault, UserError } from '../../support/errors.ts'
import { processesHolding } from '../../support/processes.ts'

/** Undefined where the system cannot tell. `file` is where the store's file is, if it has been moved. */
export function otherHolders(storePath: string, file = storePath): number[] | undefined {
  return processesHolding(fs.statSync(file), basename(storePath))?.filter((pid) => pid !== process.pid)
}

export function inUseMessage(holders: number[]): string {
  const who = holders.length > 0 ? ` (process ${holders.join(', ')})` : ''
  return `Another program has the store open${who}; quit OpenCode, its background service (opencode service stop) and other windows of this program, then try again.`
}

export function refuseIfOpen(storePath: string): void {
  const holders = otherHolders(storePath) ?? []
  if (holders.length > 0) throw new UserError(inUseMessage(holders))
}

/** Locks out every other connection, readers too, until `unlock` or the connection's end. Refuses if there is one. */
export function lockAlone(db: Database): void {
  refuseIfOpen(db.path)
  try {
    db.exec('PRAGMA busy_timeout = 200; PRAGMA main.locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT')
  } catch (error) {
    throw isSqliteFault(error, 'busy', 'locked') ? new UserError(inUseMessage([])) : error
  }
  // A program that has opened the file but not yet read it holds no lock.
  refuseIfOpen(db.path)
}

export function unlock(db: Database): void {
  // The lock goes at the end of the next read.
  db.exec('PRAGMA main.locking_mode = NORMAL; SELECT count(*) FROM main.sqlite_schema')
}
