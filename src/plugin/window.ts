import { type ChildProcess, spawn } from 'node:child_process'
import { findWindowNode, hasAddon } from '../setup/addon.mjs'
import { findDisplay } from '../setup/display.ts'
import { NEEDED_NODE } from '../setup/node-version.mjs'
import { WINDOW_PROGRAM } from '../setup/package.mjs'
import { canRebuild, rebuildNotice } from '../setup/rescue.ts'
import type { Caller } from './call.ts'

const PATIENCE_MS = 20_000
/** The host goes on hearing the window for as long as that is open. */
const KEPT_OF_STDERR = 4000
const SET_UP = 'run /list_sessions setup.'

/** Opens or raises the window. Returns why it is not open, with the fix. */
export async function openWindow({ store, sessionId }: Caller): Promise<string | undefined> {
  const display = findDisplay()
  if ('missing' in display) {
    const cause = display.missing === 'ssh' ? 'this is an SSH session' : 'there is no display'
    return `No window can open, as ${cause}; run OpenCode on your desktop, or use opencode-session here.`
  }
  const node = findWindowNode()
  if (!node) return `No window can open, as it needs Node ${NEEDED_NODE} or later; ${SET_UP}`
  const rebuilds = canRebuild(node)
  if (!hasAddon(node) && !rebuilds) {
    return `No window can open, as its GTK addon is not built for Node ${node.version}; ${SET_UP}`
  }

  const child = spawn(node.path, [WINDOW_PROGRAM, '--db', store, '--current', sessionId], {
    detached: true,
    stdio: rebuilds ? 'ignore' : ['ignore', 'ignore', 'pipe', 'pipe'],
    env: { ...process.env, ...display.variables, SESSION_POPUP_READY_FD: rebuilds ? undefined : '3' },
  })
  child.unref()
  const outcome = failureToAppear(child)
  return rebuilds ? rebuildNotice(node) : outcome
}

/** Settles when the window reports that it is on the screen, or ends, or has taken too long. */
function failureToAppear(child: ChildProcess): Promise<string | undefined> {
  const { promise, resolve } = Promise.withResolvers<string | undefined>()
  const [, , errors, ready] = child.stdio
  let complaint = ''
  errors?.on('data', (chunk) => {
    complaint = (complaint + chunk).slice(-KEPT_OF_STDERR)
  })
  ready?.once('data', () => resolve(undefined))
  child.on('error', (error) => resolve(`No window can open: ${error.message}`))
  child.on('close', (code, signal) => {
    // GTK's warnings come first, and the window's own sentence last.
    const said = complaint.trim().split('\n').at(-1)
    resolve(`No window can open. ${said || `It ended with ${signal ?? `status ${code}`}; ${SET_UP}`}`)
  })
  const timer = setTimeout(() => resolve(`The window has not appeared; if it does not, ${SET_UP}`), PATIENCE_MS)
  return promise.finally(() => clearTimeout(timer))
}
