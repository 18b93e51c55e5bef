// `npm start`: the window on the user's store, or on a demo store where there is none; the list without a display.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { locateStore } from '../src/opencode/locate.ts'
import { describeError } from '../src/support/errors.ts'
import { cacheHome, withTilde } from '../src/support/paths.ts'
import { writeDemoStore } from './demo/store.ts'

const args = process.argv.slice(2)
const hasDisplay = Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY)

function wantsDemo(): boolean {
  if (args.includes('--demo')) return true
  // A store that was asked for by name and is missing is an error to report, not a reason for the demo.
  if (process.env.OPENCODE_DB || args.some((arg) => arg.startsWith('--db'))) return false
  if (existsSync(locateStore())) return false
  console.error(`OpenCode has no store at ${withTilde(locateStore())} yet.`)
  return true
}

function demoArguments(): string[] {
  const file = writeDemoStore(join(cacheHome(), 'opencode', 'list-sessions', 'demo'))
  console.error('This is a demo store of made-up sessions, written afresh at each start.')
  return ['--db', file, ...(hasDisplay ? ['--demo'] : [])]
}

try {
  const storeArguments = wantsDemo() ? demoArguments() : []
  if (!hasDisplay) console.error('There is no display for the window, so here is the list.')
  const program = join(import.meta.dirname, '../bin', hasDisplay ? 'session-list-popup.mjs' : 'opencode-session.mjs')
  const { status } = spawnSync(
    process.execPath,
    [program, ...storeArguments, ...args.filter((arg) => arg !== '--demo')],
    {
      stdio: 'inherit',
      // npm runs scripts in the checkout, but a relative path means what it meant where the user typed it.
      cwd: process.env.INIT_CWD,
    },
  )
  process.exitCode = status ?? 1
} catch (error) {
  console.error(describeError(error))
  process.exitCode = 1
}
