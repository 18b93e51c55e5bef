import { join } from 'node:path'
import { fs } from '../support/builtins.ts'
import { UserError } from '../support/errors.ts'
import { absolutePath, hostDataDir } from '../support/paths.ts'
import { inspect, writesTo } from '../support/processes.ts'

export const releaseStore = (): string => join(hostDataDir(), 'opencode.db')

/** The store that `OPENCODE_DB` names, if it is set. */
export function configuredStore(): string | undefined {
  const { OPENCODE_DB } = process.env
  return OPENCODE_DB ? absolutePath(OPENCODE_DB, hostDataDir()) : undefined
}

/** OpenCode 2 keeps all of these in the release store. To it, `opencode-next.db` is an old file to import from. */
const RELEASE_CHANNELS = ['latest', 'beta', 'prod', 'dev', 'next']

/**
 * The store to use: the named file, else the one OpenCode would open. `channel` is the running host's, if we are in one.
 * The file may not exist.
 */
export function locateStore(file?: string, channel?: string): string {
  if (file !== undefined) return absolutePath(file)

  if (process.env.OPENCODE_DB === ':memory:') {
    throw new UserError(
      'OPENCODE_DB is :memory:, so OpenCode keeps no sessions on disk; unset it, or name a file with --db.',
    )
  }
  const configured = configuredStore()
  if (configured) return configured

  const release = releaseStore()
  if (channel !== undefined) {
    const ownFile = join(hostDataDir(), `opencode-${channel.replace(/[^\w.-]/g, '-')}.db`)
    const shared =
      RELEASE_CHANNELS.includes(channel) || /^(1|true)$/.test(process.env.OPENCODE_DISABLE_CHANNEL_DB ?? '')
    return !shared && fs.existsSync(ownFile) ? ownFile : release
  }
  return fs.existsSync(release) ? release : (hostStores()[0] ?? release)
}

/** The store that a running OpenCode is seen to write to. Undefined where there is no /proc to see it in. */
export function storeWrittenBy(pid: number): string | undefined {
  return [locateStore(), ...hostStores()].find((path) => inspect(() => writesTo(pid, fs.realpathSync(path))))
}

/** The release and channel stores in OpenCode's data folder, most recently written first. */
export function hostStores(): string[] {
  const folder = hostDataDir()
  if (!fs.existsSync(folder)) return []
  // Merely reading a store leaves a new, empty log beside it.
  const modified = (path: string): number => {
    const stats = fs.statSync(path, { throwIfNoEntry: false })
    return stats?.size ? stats.mtimeMs : 0
  }
  const written = (path: string): number => Math.max(modified(path), modified(`${path}-wal`))
  return fs
    .readdirSync(folder)
    .filter((name) => /^opencode(-.+)?\.db$/.test(name))
    .map((name) => join(folder, name))
    .sort((a, b) => written(b) - written(a))
}

export const realPaths = (paths: string[]): string[] =>
  paths.filter((path) => fs.existsSync(path)).map((path) => fs.realpathSync(path))

/** The real paths of the databases in OpenCode's data folder, its own first. */
export function dataFolderStores(): string[] {
  const names = fs.existsSync(hostDataDir()) ? fs.readdirSync(hostDataDir()) : []
  const named = names.filter((name) => name.endsWith('.db')).map((name) => join(hostDataDir(), name))
  return [...new Set(realPaths([...hostStores(), ...named]))]
}

/** Those and the one that `OPENCODE_DB` names. They all share the data folder's output files. */
export function everyStore(): string[] {
  return [...new Set([...dataFolderStores(), ...realPaths([configuredStore() ?? ''])])]
}
