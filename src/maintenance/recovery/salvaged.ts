// A damaged store as a source of sessions: what can be read of it, in a temporary file.

import { join } from 'node:path'
import { NO_COPIES } from '../../opencode/faults/copies.ts'
import { lossLines } from '../../opencode/faults/losses.ts'
import { salvageInto } from '../../opencode/faults/salvage.ts'
import { generationsOf, openStore, type Store } from '../../opencode/store.ts'
import { holdsRows } from '../../sqlite/salvage/salvage.ts'
import { pageFaults } from '../../sqlite/soundness.ts'
import { fs } from '../../support/builtins.ts'
import { cacheRoot, withTilde } from '../../support/paths.ts'
import { databaseSize, makePrivateDir, requireSpace } from '../../support/private-files.ts'
import { UNWATCHED } from '../../support/task.ts'

export const isSalvageable = (path: string): boolean => pageFaults(path, 'quick').length > 0 && holdsRows(path)

/** Each set of its session tables, under the damaged file's own path. Closing the first closes them all. */
export function openSalvaged(path: string, notes: string[], onUnreadable?: () => void): Store[] {
  requireSpace(makePrivateDir(cacheRoot()), databaseSize(path), 'reading the damaged file')
  const folder = fs.mkdtempSync(join(cacheRoot(), 'salvage-'))
  try {
    const file = join(folder, 'store.db')
    const losses = salvageInto(path, file, NO_COPIES, UNWATCHED)
    const store = openStore(file)
    notes.push(`${withTilde(path)} has damaged pages, and was read as far as it can be.`, ...lossLines(store, losses))
    if (losses.uncertain.length > 0 || losses.rows.some(({ session }) => session)) onUnreadable?.()
    return generationsOf(store).map((tables, index) => ({
      ...tables,
      path,
      name: path,
      close: index === 0 ? store.close : () => {},
    }))
  } finally {
    // It stays readable for as long as it is open, and so nothing is left behind if this process is killed later.
    fs.rmSync(folder, { recursive: true })
  }
}
