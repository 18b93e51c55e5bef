import { tryLock } from '../sqlite/lock.ts'
import { UserError } from '../support/errors.ts'
import { sleep, type Task } from '../support/task.ts'
import { labelFolder, lockPath, stateFolder } from './folder.ts'

const PATIENCE_MS = 120_000

/** Makes our changes to one store take turns. Returns the release. */
export async function lockChanges(storeName: string, task: Task): Promise<() => void> {
  const folder = stateFolder(storeName)
  labelFolder(storeName)
  const deadline = Date.now() + PATIENCE_MS
  while (Date.now() < deadline) {
    const release = tryLock(lockPath(folder))
    if (release) return release
    task.progress('Waiting for another change to finish', 0, 0)
    await sleep(5 + Math.random() * 20)
  }
  throw new UserError('Another change to this store is still under way; wait for it to finish and try again.')
}
