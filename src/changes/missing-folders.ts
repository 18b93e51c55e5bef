import { dirname, join } from 'node:path'
import { checkoutAround } from '../opencode/projects/checkouts.ts'
import { knownFolders, type Placed, sessionPlaces, subpathOf } from '../opencode/projects/projects.ts'
import { type Repository, repositoryAt } from '../opencode/projects/repository.ts'
import { type Store, withStore } from '../opencode/store.ts'
import { fs } from '../support/builtins.ts'
import { isFolder } from '../support/paths.ts'

export interface MissingFolder {
  directory: string
  sessions: number
  /** Where the same repository is now, if that can be told. */
  suggestion: string | null
}

/** How many folders beside a missing one are looked at, since each costs runs of git. */
const MOST_NEIGHBOURS = 100

/** The directories of sessions that no longer exist, or with `directories` only those among them. */
export function missingFolders({
  store: path,
  directories,
}: {
  store: string
  directories?: readonly string[]
}): Promise<MissingFolder[]> {
  return withStore(path, (store) => {
    const repositories = new Map<string, Repository | undefined>()
    const repository = (folder: string): Repository | undefined => {
      if (!repositories.has(folder)) repositories.set(folder, repositoryAt(store, folder))
      return repositories.get(folder)
    }
    const missing = sessionPlaces(store).filter(
      ({ directory }) => (directories?.includes(directory) ?? true) && !isFolder(directory),
    )
    const known = missing.length > 0 ? knownFolders(store).filter(({ directory }) => isFolder(directory)) : []
    return [...Map.groupBy(missing, ({ directory }) => directory)].map(([directory, places]) => ({
      directory,
      sessions: places.reduce((sum, { sessions }) => sum + sessions, 0),
      suggestion: places.map((place) => suggest(store, place, known, repository)).find(Boolean) ?? null,
    }))
  })
}

function suggest(
  store: Store,
  place: Placed,
  known: Placed[],
  repository: (folder: string) => Repository | undefined,
): string | undefined {
  const { same = [], other = [] } = Object.groupBy(known, ({ projectId }) =>
    projectId === place.projectId ? 'same' : 'other',
  )
  const candidates = [
    ...same.map(({ directory }) => directory),
    ...neighbours(place.directory),
    ...other.map(({ directory }) => directory),
  ]
  const match = candidates.find((folder) => repository(folder)?.ids.includes(place.projectId))
  const root = match && repository(match)?.root
  if (!root) return undefined
  const inside = join(root, subpathOf(store, place))
  return isFolder(inside) ? inside : root
}

/** Repositories beside where a folder was, which is where a rename leaves it. */
function neighbours(missing: string): string[] {
  let parent = missing
  while (!isFolder(parent) && parent !== dirname(parent)) parent = dirname(parent)
  try {
    const folders = fs.readdirSync(parent).map((name) => join(parent, name))
    return folders.filter((folder) => checkoutAround(folder)?.root === folder).slice(0, MOST_NEIGHBOURS)
  } catch {
    // A folder that cannot be listed suggests nothing.
    return []
  }
}
