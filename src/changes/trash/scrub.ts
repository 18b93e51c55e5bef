// Deleted text lingers in a SQLite file: in its write-ahead log, and in the unused space that earlier writes left.
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Database } from '../../sqlite/database.ts'
import { fs } from '../../support/builtins.ts'
import { isSqliteFault } from '../../support/errors.ts'
import { stateDir } from '../../support/paths.ts'
import { fileSize, touchPrivate } from '../../support/private-files.ts'
import { hostProcesses } from '../../support/processes.ts'
import type { Workspace } from '../workspace/workspace.ts'

/** Rewriting a store holds its write lock throughout, so a larger one is left to `reclaim`. */
const REWRITTEN_BELOW = { besideHost: 16 * 1024 * 1024, alone: 64 * 1024 * 1024 }
const CHECKPOINT_TRIES = 10
const CHECKPOINT_WAIT_MS = 100

/** Exists while the store's unused space may hold erased text, which makes a reclaim worthwhile whatever it saves. */
export const unscrubbedFlagFile = (storePath: string): string => join(stateDir(storePath), 'unscrubbed')

/** Clears what it can without stalling the host, and gives a note for what is left. */
export async function scrubStore({ db, store: { path } }: Workspace): Promise<string[]> {
  const limit = REWRITTEN_BELOW[hostProcesses(path)?.length === 0 ? 'alone' : 'besideHost']
  const isClean = (await emptyLog(db)) && fileSize(path) < limit && rewrite(db) && (await emptyLog(db))
  if (isClean) {
    fs.rmSync(unscrubbedFlagFile(path), { force: true })
    return []
  }
  touchPrivate(unscrubbedFlagFile(path))
  return [
    "The store's unused space may still hold pieces of the text. To clear it, quit OpenCode, run reclaim, and drop the old file.",
  ]
}

function rewrite(db: Database): boolean {
  try {
    db.exec('VACUUM main')
    return true
  } catch (error) {
    if (isSqliteFault(error, 'busy', 'locked', 'full')) return false
    throw error
  }
}

/** The copying needs no lock. The truncating keeps writers out while it waits for readers, so it waits only briefly. */
async function emptyLog(db: Database): Promise<boolean> {
  const patience = db.value('PRAGMA busy_timeout')
  db.exec(`PRAGMA busy_timeout = ${CHECKPOINT_WAIT_MS}`)
  try {
    for (let tries = 0; tries < CHECKPOINT_TRIES; tries++) {
      db.exec('PRAGMA main.wal_checkpoint(PASSIVE)')
      if (db.value('PRAGMA main.wal_checkpoint(TRUNCATE)') === 0) return true
      await sleep(CHECKPOINT_WAIT_MS)
    }
    return false
  } finally {
    db.exec(`PRAGMA busy_timeout = ${patience}`)
  }
}
