import { basename } from 'node:path'
import type { Generation } from '../../model/session.ts'
import { describeFormat } from '../../opencode/describe.ts'
import { historyBytes, storedSessions } from '../../opencode/import/storage.ts'
import { dataFolderStores, hostStores, realPaths } from '../../opencode/locate.ts'
import { sessionPlaces } from '../../opencode/projects/projects.ts'
import { withStore } from '../../opencode/store.ts'
import { listSnapshots } from '../../state/snapshots.ts'
import { fs } from '../../support/builtins.ts'
import { describeError } from '../../support/errors.ts'
import { fileSize } from '../../support/private-files.ts'
import { jsonHistories } from './sources.ts'

export interface StoreFile {
  path: string
  /** `other` is a file that only `OPENCODE_DB` or `--db` leads to, and `json` the folder of an OpenCode before 1.2. */
  kind: 'release' | 'channel' | 'other' | 'snapshot' | 'json'
  inUse: boolean
  /** Null where it cannot be read; `problem` says why. */
  generation: Generation | null
  migrated: boolean
  /** Without sub-agents. */
  sessions: number
  bytes: number
  modified: number
  problem: string | null
}

function kindOf(path: string): StoreFile['kind'] {
  const name = basename(hostStores().find((file) => realPaths([file])[0] === path) ?? '')
  if (name === '') return 'other'
  return name === 'opencode.db' ? 'release' : 'channel'
}

/** Every store on this account: the one in use, the others, and then our snapshots of them. */
export async function listStores({ store }: { store: string }): Promise<StoreFile[]> {
  const [inUse] = realPaths([store])
  const live = [...new Set([...realPaths([store]), ...dataFolderStores()])]
  const snapshots = realPaths(live.flatMap(listSnapshots).map(({ path }) => path))
  const found: StoreFile[] = []
  for (const path of new Set([...live, ...snapshots])) {
    const kind = snapshots.includes(path) ? 'snapshot' : kindOf(path)
    const file = { path, kind, inUse: path === inUse, ...footprint(path), ...(await contents(path)) }
    // Other programs keep databases in that folder too.
    if (file.problem === null || kind !== 'other' || file.inUse) found.push(file)
  }
  const { snapshot = [], other = [] } = Object.groupBy(found, ({ kind }) => (kind === 'snapshot' ? kind : 'other'))
  return [...other, ...jsonHistories().map(describeJsonHistory), ...snapshot]
}

function describeJsonHistory(path: string): StoreFile {
  const sessions = storedSessions(path)
  return {
    path,
    kind: 'json',
    inUse: false,
    generation: 'v1',
    migrated: false,
    sessions: sessions.filter(({ parentId }) => parentId === null).length,
    bytes: historyBytes(path),
    modified: sessions.reduce((latest, { updated }) => Math.max(latest, updated), 0),
    problem: null,
  }
}

function footprint(path: string): Pick<StoreFile, 'bytes' | 'modified'> {
  const files = [path, `${path}-wal`]
    .filter((file) => file === path || fileSize(file) > 0)
    .map((file) => fs.statSync(file))
  return {
    bytes: files.reduce((sum, { size }) => sum + size, 0),
    modified: Math.round(Math.max(...files.map(({ mtimeMs }) => mtimeMs))),
  }
}

function contents(path: string): Promise<Pick<StoreFile, 'generation' | 'migrated' | 'sessions' | 'problem'>> {
  return withStore(path, (store) => {
    const sessions = sessionPlaces(store).reduce((sum, place) => sum + place.sessions, 0)
    return { ...describeFormat(store), sessions, problem: null }
  }).catch((error) => ({ generation: null, migrated: false, sessions: 0, problem: describeError(error, path) }))
}
