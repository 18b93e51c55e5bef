import { join } from 'node:path'
import { fs } from '../support/builtins.ts'
import { UserError } from '../support/errors.ts'
import { absolutePath, hostDataDir } from '../support/paths.ts'

const RELEASE_STORE = 'opencode.db'
const RELEASE_CHANNELS = ['latest', 'beta', 'prod']

/**
 * The store to use: the named file, else the one OpenCode would open. `channel` is the running host's, if we are in one.
 * The file may not exist.
 */
export function locateStore(file?: string, channel?: string): string {
  if (file !== undefined) return absolutePath(file)

  const configured = process.env.OPENCODE_DB
  if (configured === ':memory:') {
    throw new UserError(
      'OPENCODE_DB is :memory:, so OpenCode keeps no sessions on disk; unset it, or name a file with --db.',
    )
  }
  if (configured) return absolutePath(configured, hostDataDir())

  const release = join(hostDataDir(), RELEASE_STORE)
  if (channel !== undefined) {
    const ownFile = join(hostDataDir(), `opencode-${channel.replace(/[^\w.-]/g, '-')}.db`)
    const shared =
      RELEASE_CHANNELS.includes(channel) || /^(1|true)$/.test(process.env.OPENCODE_DISABLE_CHANNEL_DB ?? '')
    return !shared && fs.existsSync(ownFile) ? ownFile : release
  }
  return fs.existsSync(release) ? release : (hostStores()[0] ?? release)
}

/** The release and channel stores in OpenCode's data folder, most recently written first. */
export function hostStores(): string[] {
  const folder = hostDataDir()
  if (!fs.existsSync(folder)) return []
  const modified = (path: string): number => fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0
  const written = (path: string): number => Math.max(modified(path), modified(`${path}-wal`))
  return fs
    .readdirSync(folder)
    .filter((name) => /^opencode(-.+)?\.db$/.test(name))
    .map((name) => join(folder, name))
    .sort((a, b) => written(b) - written(a))
}
