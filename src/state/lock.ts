import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { tryLock } from '../sqlite/lock.ts'
import { UserError } from '../support/errors.ts'
import type { Task } from '../support/task.ts'
import { labelFolder, lockPath, stateFolder } from './folder.ts'

const PATIENCE_MS = 120_000

async function takeTurn(storeName: string, file: typeof lockPath, other: string, task: Task): Promise<() => void> {
  const folder = stateFolder(storeName)
  labelFolder(storeName)
  const deadline = Date.now() + PATIENCE_MS
  while (Date.now() < deadline) {
    const release = tryLock(file(folder))
    if (release) return release
    task.progress(`Waiting for another ${other} to finish`, 0, 0)
    await sleep(5 + Math.random() * 20)
  }
  const what = other === 'change' ? 'change to' : `${other} of`
  throw new UserError(`Another ${what} this store is still under way; wait for it to finish and try again.`)
}

/** Makes our changes to one store take turns. Returns the release. */
export function lockChanges(storeName: string, task: Task): Promise<() => void> {
  return takeTurn(storeName, lockPath, 'change', task)
}

/** The same for its backups, which changes need not wait for. Whoever needs both takes this one first. */
export function lockBackups(storeName: string, task: Task): Promise<() => void> {
  return takeTurn(storeName, (folder) => join(folder, 'backup-lock'), 'backup', task)
}
