import { dirname, join } from 'node:path'
import { fs } from './builtins.ts'
import { UserError } from './errors.ts'
import { formatBytes } from './format.ts'
import { isFolder } from './paths.ts'

export const PRIVATE_FILE = 0o600

/** Level by level, since a recursive `mkdirSync` reports a read-only or full disk as a missing folder. */
export function makePrivateDir(path: string): string {
  if (!fs.existsSync(dirname(path))) makePrivateDir(dirname(path))
  try {
    fs.mkdirSync(path, { mode: 0o700 })
  } catch (error) {
    if (!isFolder(path)) throw error
  }
  return path
}

/** Creates an empty file unless it exists. SQLite would create it, and its WAL, readable by everyone. */
export function touchPrivate(path: string): string {
  // Closing any descriptor of a file drops this process's SQLite locks on it, so an existing one is never opened.
  if (fs.existsSync(path)) return path
  makePrivateDir(dirname(path))
  fs.closeSync(fs.openSync(path, 'a', PRIVATE_FILE))
  return path
}

/** Replaces a file in one step, so that no reader sees half of it. */
export function writePrivate(path: string, content: string | Uint8Array): void {
  makePrivateDir(dirname(path))
  const partial = `${path}.${process.pid}-${Math.random().toString(36).slice(2)}.partial`
  try {
    fs.writeFileSync(partial, content, { mode: PRIVATE_FILE })
    fs.renameSync(partial, path)
  } finally {
    fs.rmSync(partial, { force: true })
  }
}

/** Flushes a file, or a folder's entries, to the disk. Not for a database that this process has open. */
export function flushToDisk(path: string): void {
  const descriptor = fs.openSync(path, 'r')
  try {
    fs.fsyncSync(descriptor)
  } finally {
    fs.closeSync(descriptor)
  }
}

/** The paths of a folder's entries; none if there is no such folder. */
export function listFolder(folder: string): string[] {
  return isFolder(folder) ? fs.readdirSync(folder).map((name) => join(folder, name)) : []
}

/** Zero for a file that does not exist. */
export function fileSize(path: string): number {
  return fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0
}

export function totalBytes(sized: readonly { bytes: number }[]): number {
  return sized.reduce((sum, { bytes }) => sum + bytes, 0)
}

/** A SQLite file with what is still in its write-ahead log. */
export function databaseSize(path: string): number {
  return fileSize(path) + fileSize(`${path}-wal`)
}

/** The file itself goes last, so that no journal is left to be replayed into a new one of that name. */
export function removeDatabase(path: string): void {
  for (const suffix of ['-journal', '-wal', '-shm', '']) fs.rmSync(path + suffix, { force: true })
}

export function isWritable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.W_OK)
    return true
  } catch {
    return false
  }
}

export function freeSpace(folder: string): number {
  const { bavail, bsize } = fs.statfsSync(folder)
  return bavail * bsize
}

export function requireSpace(folder: string, bytes: number, purpose: string): void {
  const free = freeSpace(folder)
  if (free >= bytes) return
  throw new UserError(
    `The disk is too full: ${purpose} needs ${formatBytes(bytes)} in ${folder}, which has ${formatBytes(free)} free; free some space and try again.`,
  )
}
