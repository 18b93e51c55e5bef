// A store's state folder is named after its real path. When that path changes, the folder follows.

import { basename, dirname, join, relative } from 'node:path'
import { configuredStore } from '../opencode/locate.ts'
import { resolveStore } from '../opencode/store.ts'

import { Database } from '../sqlite/database.ts'
import { tryLock } from '../sqlite/lock.ts'
import { fs } from '../support/builtins.ts'
import { UserError } from '../support/errors.ts'
import { fields, parseJson, strings, text } from '../support/narrow.ts'
import {
  BACKUPS,
  cacheRoot,
  hostDataDir,
  realPath,
  SNAPSHOTS,
  stateDir,
  stateRoot,
  storeKey,
  UNDO_FILE,
} from '../support/paths.ts'
import { listFolder, writePrivate } from '../support/private-files.ts'
import { mergeFolders } from './merge.ts'

/** Says which store a state folder belongs to. */
const LABEL = 'store.json'

export const lockPath = (folder: string): string => join(folder, 'lock')

/** The state folder of a store, under any name that leads to it. What was kept under an earlier path is moved in first. */
export function stateFolder(storeName: string): string {
  const path = realPath(storeName) ?? storeName
  const folder = stateDir(path)
  if (formerFolders(storeName, path).length === 0) return folder
  const turn = Database.own(lockPath(stateRoot()))
  try {
    turn.write(() => {
      for (const former of formerFolders(storeName, path)) takeOver(folder, former)
      labelFolder(storeName)
    })
  } finally {
    turn.close()
  }
  return folder
}

const isInDataFolder = (storePath: string): boolean => dirname(storePath) === realPath(hostDataDir())

interface Label {
  /** The store's real path. */
  path: string
  /** The links, and paths through links, that have led to it. */
  names: string[]
  inDataFolder: boolean
}

export function labelFolder(storeName: string): void {
  const path = resolveStore(storeName)
  const earlier = readLabel(stateDir(path))
  const names = [...new Set([...earlier.names, ...formerPaths(path, storeName)])]
  const label = JSON.stringify({ path, names, inDataFolder: isInDataFolder(path) } satisfies Label)
  if (label !== JSON.stringify(earlier)) writePrivate(join(stateDir(path), LABEL), label)
}

export function readLabel(folder: string): Label {
  const file = join(folder, LABEL)
  const { path, names, inDataFolder } = fields(
    fs.existsSync(file) ? parseJson(fs.readFileSync(file, 'utf8')) : undefined,
  )
  return { path: text(path), names: strings(names), inDataFolder: inDataFolder === true }
}

function formerFolders(storeName: string, storePath: string): string[] {
  const others = listFolder(stateRoot()).filter(
    (folder) =>
      folder !== stateDir(storePath) &&
      [UNDO_FILE, SNAPSHOTS, BACKUPS].some((name) => fs.existsSync(join(folder, name))),
  )
  if (others.length === 0) return others
  const keys = new Set(formerPaths(storePath, storeName).map(storeKey))
  return others.filter((folder) => {
    const { path, names, inDataFolder } = readLabel(folder)
    if (keys.has(basename(folder)) || (path !== '' && realPath(path) === storePath)) return true
    // A link that leads elsewhere while the file is still there has only been pointed at another store.
    if (!fs.existsSync(path) && names.some((name) => realPath(name) === storePath)) return true
    // State lies in the data folder too, so the two have moved together.
    return inDataFolder && isInDataFolder(storePath) && basename(path) === basename(storePath)
  })
}

/** What may have been the store's real path before a link was put in the place of it, or of a folder above it. */
export function formerPaths(storePath: string, storeName = storePath): string[] {
  const inDataFolder = listFolder(hostDataDir()).filter((path) => path.endsWith('.db'))
  const names = [storeName, configuredStore(), ...inDataFolder].filter((name) => name !== undefined)
  const paths = new Set<string>()
  for (const name of names.filter((name) => realPath(name) === storePath)) {
    for (let above = name; above !== dirname(above); ) {
      above = dirname(above)
      paths.add(join(realPath(above) ?? above, relative(above, name)))
    }
  }
  paths.delete(storePath)
  return [...paths]
}

function takeOver(folder: string, former: string): void {
  const release = tryLock(lockPath(former))
  if (!release)
    throw new UserError('Another change to this store is still under way; wait for it to finish and try again.')
  try {
    // Left behind, its caches would outlive every erase.
    fs.rmSync(join(cacheRoot(), basename(former)), { recursive: true, force: true })
    if (fs.existsSync(folder)) mergeFolders(folder, former)
    else fs.renameSync(former, folder)
  } finally {
    release()
  }
}
