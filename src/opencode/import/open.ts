// Opens history for reading, whether it is in a store or in the JSON files of a release before 1.2.
import type { Generation } from '../../model/session.ts'
import { fs } from '../../support/builtins.ts'
import { ScratchStore } from '../rows/scratch.ts'
import { type Store, withStore } from '../store.ts'
import { holdsJsonHistory, type StoredSession, storedRows, storedSessions, treesOf } from './storage.ts'

/** The sessions are copied into a scratch store, so ask only for those that are needed. */
export function openJsonHistory(folder: string, sessions: readonly StoredSession[] = storedSessions(folder)): Store {
  const scratch = new ScratchStore('v1', fs.realpathSync(folder))
  try {
    scratch.write(storedRows(folder, sessions))
    return scratch.asStore()
  } catch (error) {
    scratch.close()
    throw error
  }
}

export interface HistoryPlace {
  store: string
  generation?: Generation
  /** The sessions that will be read, with their sub-agents. Without it, all. */
  ids?: readonly string[]
}

export async function withHistory<Result>(
  { store: path, generation, ids }: HistoryPlace,
  work: (store: Store) => Result | Promise<Result>,
): Promise<Result> {
  if (!holdsJsonHistory(path)) return withStore(path, work, { generation })
  const store = openJsonHistory(path, ids?.length ? treesOf(storedSessions(path), ids) : undefined)
  try {
    return await work(store)
  } finally {
    store.close()
  }
}
