// SQLite names a write-ahead log after its database, so a file with two names has two logs that know nothing of each other.
import { basename, dirname } from 'node:path'
import type { Access } from '../sqlite/database.ts'
import { fs } from '../support/builtins.ts'
import { UserError } from '../support/errors.ts'
import { realPath } from '../support/paths.ts'
import { listFolder } from '../support/private-files.ts'
import { namesInUse } from '../support/processes.ts'
import { configuredStore, hostStores, releaseStore } from './locate.ts'

/** The ending of the second name that a reclaim gives a store while it swaps the files. */
export const OLD_SUFFIX = '.reclaim-old'

/** Refuses a hard link, unless it is the name under which OpenCode uses the file. `path` is a real path. */
export function refuseHardLink(path: string, access: Access): void {
  const stats = fs.statSync(path)
  if (stats.nlink === 1) return
  const isThisFile = (name: string | undefined): name is string => {
    const other = name === undefined ? undefined : fs.statSync(name, { throwIfNoEntry: false })
    return other?.ino === stats.ino && other.dev === stats.dev
  }
  const spares = listFolder(dirname(path)).filter((name) => name.endsWith(OLD_SUFFIX) && isThisFile(name))
  if (stats.nlink === 1 + spares.length && !spares.includes(path)) return

  const open = namesInUse(stats)
  const usual = [releaseStore(), configuredStore(), ...hostStores()].find(isThisFile)
  const ownName = open.find((name) => name !== path) ?? open[0] ?? (usual && realPath(usual))
  // Backup programs link the copies that have not changed, and nothing writes to those.
  if (ownName === path || (ownName === undefined && access === 'read')) return
  const fix = ownName
    ? `use ${ownName}, which is the name that OpenCode uses, or a symbolic link to it`
    : `work on a copy, or remove the other links to ${basename(path)}`
  throw new UserError(
    `${path} is a hard link, and each name of a database has its own write-ahead log, so reading it could miss messages and writing could corrupt it; ${fix}.`,
  )
}
