import { listOldFiles, listSnapshots } from '../changes/snapshots.ts'
import { hostStores } from '../store/locate.ts'
import { openStore, type Store } from '../store/store.ts'
import { describeError } from '../support/errors.ts'
import { absolutePath, withTilde } from '../support/paths.ts'
import { dataFolderStores } from './stores.ts'

/** One set of session tables in which stranded history may lie. */
export interface Source {
  store: Store
  kind: 'store' | 'snapshot' | 'old file'
  /** Asked for by name, and so compared by content. */
  named: boolean
}

/** A snapshot that was not asked for by name comes in only by its sessions' ids. */
export const isLastResort = ({ kind, named }: Source): boolean => kind !== 'store' && !named

/** Opens the v1 tables of `target`, the other stores and its snapshots, or else only the file `from`. */
export async function withSources<Result>(
  target: Store,
  from: string | undefined,
  notes: string[],
  work: (sources: Source[]) => Result | Promise<Result>,
): Promise<Result> {
  const oldFiles = listOldFiles(target.path).map(({ path }) => path)
  const snapshots = [...oldFiles, ...listSnapshots(target.path).map(({ path }) => path)]
  const paths = from === undefined ? new Set([target.path, ...dataFolderStores(), ...snapshots]) : [absolutePath(from)]
  const sources: Source[] = []
  try {
    for (const path of paths) {
      const isSnapshot = snapshots.includes(path)
      const kind = oldFiles.includes(path) ? 'old file' : isSnapshot ? 'snapshot' : 'store'
      const add = (store: Store): number => sources.push({ store, kind, named: from !== undefined })
      try {
        const store = openStore(path)
        if (store.path === target.path) store.close()
        else add(store)
        if (store.migrated) add(openStore(path, { generation: 'v1' }))
      } catch (error) {
        if (from !== undefined) throw error
        if (isSnapshot || hostStores().includes(path)) notes.push(unreadableNote(path, error))
      }
    }
    return await work(sources)
  } finally {
    for (const { store } of sources) store.close()
  }
}

export function unreadableNote(path: string, error: unknown): string {
  return `${withTilde(path)} was passed over: ${describeError(error, path)}`
}
