import { hostname } from 'node:os'
import { locateStore, storeWrittenBy } from '../opencode/locate.ts'
import { fs } from '../support/builtins.ts'
import { UserError } from '../support/errors.ts'
import { inspect } from '../support/processes.ts'
import type { TuiContext } from './context.ts'

/** The store of the server that the terminal UI is attached to. That server may be on another machine. */
export async function serverStore({ client, app }: TuiContext): Promise<string> {
  const server = await client.server.info()
  // Not every release tells its machine's name.
  if ((server.hostname ?? hostname()) === hostname() && server.pid > 0) {
    const written = storeWrittenBy(server.pid)
    if (written) return written
    // Without /proc, the most that can be seen is that this user has such a process.
    const isOurs = !fs.existsSync('/proc/self') && inspect(() => process.kill(server.pid, 0))
    if (isOurs) return locateStore(undefined, app?.channel)
  }
  throw new UserError(
    'This OpenCode is attached to a server whose sessions are stored elsewhere; use /list_sessions --text, or the picker on that machine.',
  )
}
