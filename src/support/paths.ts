import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path'
import { fs } from './builtins.ts'

export function homeDir(): string {
  return process.env.HOME || process.getBuiltinModule('node:os').homedir()
}

function xdg(variable: string, fallback: string): string {
  const value = process.env[variable]
  return value && isAbsolute(value) ? value : join(homeDir(), fallback)
}

export const dataHome = (): string => xdg('XDG_DATA_HOME', '.local/share')
export const configHome = (): string => xdg('XDG_CONFIG_HOME', '.config')
export const stateHome = (): string => xdg('XDG_STATE_HOME', '.local/state')
export const cacheHome = (): string => xdg('XDG_CACHE_HOME', '.cache')

/** OpenCode's own data folder, which holds its stores, and our state beside them. */
export const hostDataDir = (): string => join(dataHome(), 'opencode')

/** Everything of ours that must be kept, for all stores. */
export const stateRoot = (): string => join(hostDataDir(), 'list-sessions')

export function logDir(): string {
  return pathFromEnv('OPENCODE_SESSION_LOG_DIR') ?? join(hostDataDir(), 'session-log')
}

/** One store's undo file and snapshots. `storePath` is its real path. */
export function stateDir(storePath: string): string {
  return join(stateRoot(), storeKey(storePath))
}

export const UNDO_FILE = 'undo.db'
export const BACKUPS = 'backups.json'
export const SNAPSHOTS = 'snapshots'

export function undoPath(storePath: string): string {
  return join(stateDir(storePath), UNDO_FILE)
}

export function cacheRoot(): string {
  return pathFromEnv('OPENCODE_SESSION_INDEX_DIR') ?? join(cacheHome(), 'opencode', 'list-sessions')
}

/** One store's search index and caches, all of which can be rebuilt. */
export function cacheDir(storePath: string): string {
  return join(cacheRoot(), storeKey(storePath))
}

/** A folder name for one store. Users' trash is filed under it, so it must never change. */
export function storeKey(storePath: string): string {
  // FNV-1a, since loading node:crypto would add a tenth to the time that a list takes.
  let hash = 0xcbf29ce484222325n
  for (const byte of Buffer.from(storePath)) hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n)
  return `${basename(storePath)
    .replace(/[^\w.-]/g, '_')
    .slice(0, 40)}-${hash.toString(16)}`
}

export function pathFromEnv(variable: string): string | undefined {
  const value = process.env[variable]
  return value ? absolutePath(value) : undefined
}

/** A path as people type it, `~` included. */
export function absolutePath(path: string, base = '.'): string {
  return resolve(base, path === '~' || path.startsWith('~/') ? homeDir() + path.slice(1) : path)
}

export function withTilde(path: string): string {
  const home = resolve(homeDir())
  return home !== sep && isWithin(path, home) ? `~${path.slice(home.length)}` : path
}

/** With links resolved; undefined if there is no such file. */
export function realPath(path: string): string | undefined {
  return fs.existsSync(path) ? fs.realpathSync(path) : undefined
}

/** With links resolved as far as the path exists. */
export function resolveLinks(path: string): string {
  return realPath(path) ?? (path === dirname(path) ? path : join(resolveLinks(dirname(path)), basename(path)))
}

export function isFolder(path: string): boolean {
  return fs.existsSync(path) && fs.statSync(path).isDirectory()
}

/** Whether `path` is `folder` or lies under it. Both are absolute and normalised. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep)
}
