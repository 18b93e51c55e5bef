import { spawnSync } from 'node:child_process'
import { asRoot, commandLine, programsOnPath, runStep } from './programs.mjs'

/** @typedef {{ apt: string[], pacman: string[] }} PackageNames */

/** @type {PackageNames} */
export const TO_RUN_WINDOW = {
  apt: ['gir1.2-gtk-4.0', 'libharfbuzz-gobject0', 'libgirepository-1.0-1', 'adwaita-icon-theme', 'librsvg2-common'],
  pacman: ['gtk4', 'gobject-introspection-runtime', 'adwaita-icon-theme'],
}

/** @type {PackageNames} */
export const TO_BUILD_ADDON = {
  apt: ['g++', 'make', 'python3', 'pkg-config', 'libgirepository1.0-dev', 'libcairo2-dev'],
  pacman: ['gcc', 'make', 'python', 'pkgconf', 'gobject-introspection', 'cairo'],
}

/** @param {string} program @param {string[]} args */
function outputLines(program, args) {
  return spawnSync(program, args, { encoding: 'utf8' }).stdout.split('\n').filter(Boolean)
}

const MANAGERS = [
  {
    name: /** @type {const} */ ('apt'),
    program: 'apt-get',
    /** @param {string[]} names */
    missing(names) {
      // A package counts under its own name and those that it provides, as pkgconf provides pkg-config.
      // biome-ignore lint/suspicious/noTemplateCurlyInString: dpkg-query's own syntax
      const rows = outputLines('dpkg-query', ['--show', '--showformat=${db:Status-Status} ${Package} ${Provides}\n'])
      const present = new Set(rows.filter((row) => row.startsWith('installed ')).flatMap((row) => row.split(/[ ,]/)))
      return names.filter((name) => !present.has(name))
    },
    /** @param {string[]} names */
    install: (names) => [
      ['apt-get', 'update'],
      ['apt-get', 'install', '-y', '--no-install-recommends', ...names],
    ],
  },
  {
    name: /** @type {const} */ ('pacman'),
    program: 'pacman',
    /** @param {string[]} names */
    missing: (names) => outputLines('pacman', ['--deptest', ...names]),
    /** @param {string[]} names */
    install: (names) => [['pacman', '-S', '--needed', '--noconfirm', ...names]],
  },
]

/**
 * The packages that are not installed, and how to install them. Undefined where there is neither apt nor pacman.
 * @param {PackageNames[]} needs
 * @returns {{ names: string[], commands: string[][], line: string } | undefined}
 */
export function missingPackages(...needs) {
  const manager = MANAGERS.find(({ program }) => programsOnPath(program).length > 0)
  if (!manager) return undefined
  const names = manager.missing([...new Set(needs.flatMap((need) => need[manager.name]))])
  const commands = names.length > 0 ? manager.install(names).map(asRoot) : []
  return { names, commands, line: commands.map(commandLine).join(' && ') }
}

/** @param {{ commands: string[][] }} missing */
export function installPackages({ commands }) {
  for (const command of commands) runStep(command, { env: { DEBIAN_FRONTEND: 'noninteractive' }, interactive: true })
}
