import { join } from 'node:path'
import { Database } from '../store/driver.ts'
import { isSqliteFault, UserError } from '../support/errors.ts'
import { stateDir } from '../support/paths.ts'
import { sleep, type Task } from '../support/task.ts'

const PATIENCE_MS = 120_000

/** A lock between threads and processes that ends with its holder. Returns its release, or undefined if it is taken. */
export function tryLock(file: string): (() => void) | undefined {
  const db = Database.own(file)
  try {
    db.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
    return () => db.close()
  } catch (error) {
    db.close()
    if (isSqliteFault(error, 'busy', 'locked')) return undefined
    throw error
  }
}

/** Makes our changes to one store take turns. Returns the release. */
export async function lockChanges(storePath: string, task: Task): Promise<() => void> {
  const deadline = Date.now() + PATIENCE_MS
  while (Date.now() < deadline) {
    const release = tryLock(join(stateDir(storePath), 'lock'))
    if (release) return release
    task.progress('Waiting for another change to finish', 0, 0)
    await sleep(5 + Math.random() * 20)
  }
  throw new UserError('Another change to this store is still under way; wait for it to finish and try again.')
}
