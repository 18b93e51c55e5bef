// The command that opens a session in OpenCode.
import { join } from 'node:path'
import { locateStore } from '../opencode/locate.ts'
import { requireSession } from '../opencode/sessions/lookup.ts'
import { ownServerFlags, resolveStore, withStore } from '../opencode/store.ts'
import { isSnapshot } from '../state/snapshots.ts'
import { fs } from '../support/builtins.ts'
import { UserError } from '../support/errors.ts'
import { homeDir, isFolder, realPath, withTilde } from '../support/paths.ts'
import { programsOnPath } from './programs.mjs'

export interface Launch {
  command: [program: string, ...args: string[]]
  directory: string
  /** To add to the environment. */
  env: Record<string, string>
}

function findOpenCode(): string {
  const program = [...programsOnPath('opencode'), join(homeDir(), '.opencode/bin/opencode')].find(fs.existsSync)
  if (!program) throw new UserError('The opencode program was not found; add its folder to PATH.')
  return program
}

export function resumeCommand({ store: path, id }: { store: string; id: string }): Promise<Launch> {
  if (isSnapshot(resolveStore(path))) throw new UserError('A snapshot is only for reading.')
  return withStore(path, (store) => {
    const { directory } = requireSession(store, id)
    if (!isFolder(directory))
      throw new UserError(`The folder ${withTilde(directory)} no longer exists; move the session to where it went.`)

    const elsewhere = realPath(locateStore()) !== store.path
    // OpenCode 2's background service has its own store, in which it would create an empty session with this id.
    const ownServer = elsewhere ? ownServerFlags(store) : []
    return {
      command: [findOpenCode(), ...ownServer, `--session=${id}`],
      directory,
      env: { PWD: directory, ...(elsewhere && { OPENCODE_DB: path }) },
    }
  })
}
