import type { Source } from '../../changes/incoming/find.ts'
import { passedOverNote } from '../../changes/incoming/find.ts'
import { openV1Tables } from '../../opencode/convert/migration.ts'
import { describeFormat } from '../../opencode/describe.ts'
import { openJsonHistory } from '../../opencode/import/open.ts'
import { holdsJsonHistory, type StoredSession, storageFolder, storedSessions } from '../../opencode/import/storage.ts'
import { dataFolderStores, hostStores } from '../../opencode/locate.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import { generationsOf, openStore, resolveStore, type Store } from '../../opencode/store.ts'
import { listOldFiles, soundSnapshots } from '../../state/snapshots.ts'
import { fs } from '../../support/builtins.ts'
import { UsageError, UserError } from '../../support/errors.ts'
import { absolutePath, isFolder, withTilde } from '../../support/paths.ts'
import { UNWATCHED } from '../../support/task.ts'
import { oneLine } from '../../support/text.ts'
import { type BackupSearch, backupSources } from '../backup/sources.ts'
import { isSalvageable, openSalvaged } from './salvaged.ts'

export const jsonHistories = (): string[] => [storageFolder()].filter(holdsJsonHistory)

/** Release 1.2 copied the JSON files into the store and kept them, and reading them all again would take minutes. */
export function notCarriedOver(target: Store, folder: string): StoredSession[] {
  const holders = generationsOf(target)
  return storedSessions(folder).filter(
    ({ id, updated }) => !holders.some((holder) => (findSession(holder, id)?.updated ?? -1) >= updated),
  )
}

/** The path of what `--from` names. */
export function requireSource(from: string): string {
  const path = absolutePath(from)
  if (fs.existsSync(path)) return path
  throw new UserError(`There is no file or folder ${oneLine(withTilde(path), 500)}; check its name, or mount its disk.`)
}

export interface SourceRequest extends Partial<Pick<BackupSearch, 'asOf' | 'ids' | 'task' | 'onUnreadable'>> {
  from?: string
}

/** Opens the v1 tables of `target`, the other stores, the JSON history and its snapshots, or else only `from`. */
export async function withSources<Result>(
  target: Store,
  { from, asOf, ids, task = UNWATCHED, onUnreadable }: SourceRequest,
  notes: string[],
  work: (sources: Source[]) => Result | Promise<Result>,
): Promise<Result> {
  const oldFiles = listOldFiles(target.path).map(({ path }) => path)
  const snapshots = [...oldFiles, ...soundSnapshots(target.path).map(({ path }) => path)]
  const paths =
    from === undefined
      ? new Set([target.path, ...dataFolderStores(), ...jsonHistories(), ...snapshots])
      : [requireSource(from)]
  const sources: Source[] = []
  try {
    if (asOf !== undefined && (from === undefined || !isFolder(absolutePath(from))))
      throw new UsageError('--as-of goes with --from and a backup folder.')
    for (const path of paths) {
      if (from !== undefined && isFolder(path) && !holdsJsonHistory(path)) {
        for (const source of backupSources({ target, folder: path, asOf, ids, task, notes, onUnreadable }))
          sources.push(source)
        continue
      }
      const isSnapshot = snapshots.includes(path)
      const kind = oldFiles.includes(path) ? 'old file' : isSnapshot ? 'snapshot' : 'store'
      const add = (store: Store): number => sources.push({ store, kind, named: from !== undefined })
      try {
        if (holdsJsonHistory(path)) {
          add(openJsonHistory(path, from === undefined ? notCarriedOver(target, path) : undefined))
          continue
        }
        if (from !== undefined && resolveStore(path) !== target.path && isSalvageable(path)) {
          openSalvaged(resolveStore(path), notes, onUnreadable).forEach(add)
          continue
        }
        const store = openStore(path)
        if (store.path === target.path) store.close()
        else add(store)
        if (describeFormat(store).migrated) add(openV1Tables(path))
      } catch (error) {
        if (from !== undefined) throw error
        const isHosts = [...hostStores(), storageFolder()].includes(path)
        if (isSnapshot || isHosts) notes.push(passedOverNote(path, error))
        if (isHosts) onUnreadable?.()
      }
    }
    return await work(sources)
  } finally {
    for (const { store } of sources) store.close()
  }
}
