// Everything that the window needs, checked without changing anything.
import { spawnSync } from 'node:child_process'
import { realpathSync } from 'node:fs'
import { withTilde } from '../support/paths.ts'
import { findWindowNode, hasAddon, wasEverBuilt } from './addon.mjs'
import { findDisplay } from './display.ts'
import type { NodeFacts } from './node.mjs'
import { NEEDED_NODE } from './node-version.mjs'
import { CLI_PROGRAM, isPackageWritable, libraryFolder, missingLibraries } from './package.mjs'
import { commandLine, programsOnPath } from './programs.mjs'
import { missingPackages, TO_BUILD_ADDON, TO_RUN_WINDOW } from './system-packages.mjs'

export interface Check {
  name: string
  ok: boolean
  detail: string
  /** What to do about it, mostly a command. */
  fix?: string
}

const NO_NODE = `Install Node ${NEEDED_NODE} or later, with npm.`

/** How this user can run `opencode-session`, which is not on PATH when only the plugin was installed. */
export function cliCommand(...args: string[]): string {
  const onPath = programsOnPath('opencode-session')[0]
  const isOurs = onPath !== undefined && realpathSync(onPath) === realpathSync(CLI_PROGRAM)
  return commandLine([...(isOurs ? ['opencode-session'] : ['node', CLI_PROGRAM]), ...args])
}

function buildCommand(node: NodeFacts): string {
  return isPackageWritable() ? cliCommand('setup') : commandLine(['sudo', node.path, CLI_PROGRAM, 'setup'])
}

/** The system packages that the window lacks; compilers count only while the addon is still to be built. */
export function missingForWindow(node: NodeFacts, rebuild = false): ReturnType<typeof missingPackages> {
  return hasAddon(node) && !rebuild ? missingPackages(TO_RUN_WINDOW) : missingPackages(TO_RUN_WINDOW, TO_BUILD_ADDON)
}

function packagesCheck(node: NodeFacts): Check {
  const name = 'System packages'
  const missing = missingForWindow(node)
  if (!missing) return { name, ok: true, detail: 'not checked, as there is no apt or pacman' }
  if (missing.names.length === 0) return { name, ok: true, detail: 'all installed' }
  return { name, ok: false, detail: `missing ${missing.names.join(', ')}`, fix: missing.line }
}

function librariesCheck(node: NodeFacts): Check {
  const name = 'npm libraries'
  const missing = missingLibraries()
  if (missing.length === 0) return { name, ok: true, detail: 'all installed' }
  return { name, ok: false, detail: `missing ${missing.join(', ')}`, fix: buildCommand(node) }
}

function addonCheck(node: NodeFacts): Check {
  const name = 'GTK addon'
  if (!hasAddon(node)) {
    const detail = wasEverBuilt() ? `built for another Node, not for ${node.version}` : 'not built yet'
    return { name, ok: false, detail, fix: buildCommand(node) }
  }
  const probe = `const Gtk = require(process.argv[1]).require('Gtk', '4.0')
    console.log(Gtk.getMajorVersion() + '.' + Gtk.getMinorVersion())`
  const { status, stdout, stderr } = spawnSync(node.path, ['--eval', probe, libraryFolder('node-gtk') ?? ''], {
    encoding: 'utf8',
  })
  if (status === 0) return { name, ok: true, detail: `loads GTK ${stdout.trim()}` }
  const cause = /^\w*Error: (.*)/m.exec(stderr)?.[1] ?? 'it crashes'
  return { name, ok: false, detail: `does not load: ${cause}`, fix: `${buildCommand(node)} --rebuild` }
}

/** What `setup` can put right. */
export function installChecks(): Check[] {
  const node = findWindowNode()
  if (!node) return [{ name: 'Node', ok: false, detail: 'no suitable version found', fix: NO_NODE }]
  const found = { name: 'Node', ok: true, detail: `${node.version} at ${withTilde(node.path)}` }
  return [found, packagesCheck(node), librariesCheck(node), addonCheck(node)]
}

export function displayCheck(): Check {
  const name = 'Display'
  const display = findDisplay()
  if ('variables' in display) {
    return { name, ok: true, detail: display.variables.WAYLAND_DISPLAY || (display.variables.DISPLAY ?? '') }
  }
  if (display.missing === 'ssh') {
    return { name, ok: false, detail: 'none in this SSH session', fix: 'Connect with ssh -X to get the window.' }
  }
  return { name, ok: false, detail: 'none found', fix: 'Start OpenCode from a desktop session to get the window.' }
}

export function setupChecks(): Check[] {
  return [...installChecks(), displayCheck()]
}

export function formatChecks(checks: Check[]): string {
  return checks
    .flatMap(({ name, ok, detail, fix }) => [`${ok ? '✓' : '✗'} ${name}: ${detail}`, ...(fix ? [`    ${fix}`] : [])])
    .join('\n')
}
