import { execFile } from 'node:child_process'
import { findWindowNode, hasAddon } from '../setup/addon.mjs'
import { NEEDED_NODE } from '../setup/node-version.mjs'
import { CLI_PROGRAM } from '../setup/package.mjs'
import { programsOnPath } from '../setup/programs.mjs'

/** Shows a note ahead of a command's reply, on a host that can. */
export type Tell = (note: string) => Promise<unknown>

/** `/list_sessions setup` is the CLI's `setup`. With no terminal to ask on, that uses no sudo and edits no config. */
export async function runSetup(tell?: Tell): Promise<string> {
  const suitable = findWindowNode()
  // Too old a Node will do, since set-up then installs a newer one for itself.
  const node = suitable?.path ?? programsOnPath('node')[0]
  if (!node) return `The window needs Node ${NEEDED_NODE} or later, with npm; install it and run this again.`
  if (!suitable || !hasAddon(suitable)) await tell?.('Setting up the session window, which can take a minute or two.')

  return new Promise((resolve) => {
    execFile(node, [CLI_PROGRAM, 'setup'], (error, report, progress) => {
      resolve(report.trim() || `Set-up failed. ${progress.trim() || error?.message}`)
    })
  })
}
