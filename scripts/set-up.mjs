// Installs what a script needs and is not there yet: `node scripts/set-up.mjs NEED...`. Runs on Node 20.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { buildAddon, hasAddon } from '../src/setup/addon.mjs'
import { describeNode, CHECKOUT_NODE as node } from '../src/setup/node.mjs'
import { PACKAGE_ROOT as root } from '../src/setup/package.mjs'
import { npmInstall, runStep } from '../src/setup/programs.mjs'
import { installPackages, missingPackages, TO_BUILD_ADDON, TO_RUN_WINDOW } from '../src/setup/system-packages.mjs'
import { TO_TEST } from './test-packages.mjs'

/** @param {string[]} path */
function readJson(...path) {
  return existsSync(join(...path)) ? JSON.parse(readFileSync(join(...path), 'utf8')) : undefined
}

/** Whether each dependency of the package in `folder` is there, in its locked version. @param {string} folder */
function isInstalled(folder) {
  const { packages } = readJson(folder, 'package-lock.json')
  const { dependencies, devDependencies, optionalDependencies } = packages['']
  return Object.keys({ ...dependencies, ...devDependencies, ...optionalDependencies }).every(
    (name) =>
      readJson(folder, 'node_modules', name, 'package.json')?.version === packages[`node_modules/${name}`].version,
  )
}

function npmPackages() {
  if (isInstalled(root) && existsSync(node)) return
  console.error('Installing npm packages, among them Node 24 for this checkout alone.')
  npmInstall(root, '--include=dev')
  runStep(['npm', 'rebuild', 'node', '--ignore-scripts=false'], { cwd: root })
}

/** @param {import('../src/setup/system-packages.mjs').PackageNames[]} needs */
function systemPackages(...needs) {
  const missing = missingPackages(...needs)
  if (!missing) return console.error('There is no apt or pacman here; docs/install.md lists what must be installed.')
  if (missing.names.length === 0) return
  console.error(`System packages are missing. Installing them, which needs root:\n  ${missing.line}`)
  installPackages(missing)
}

/** @param {import('../src/setup/system-packages.mjs').PackageNames[]} alongside */
function addon(...alongside) {
  const facts = describeNode(node)
  if (!facts) throw new Error(`${node} does not run; delete node_modules and try again.`)
  if (hasAddon(facts)) return systemPackages(TO_RUN_WINDOW, ...alongside)
  systemPackages(TO_RUN_WINDOW, TO_BUILD_ADDON, ...alongside)
  console.error('Compiling the GTK addon, which takes about a minute.')
  buildAddon(facts)
}

function types() {
  addon()
  if (existsSync(join(root, 'node_modules/.node-gtk-types/node-gtk.d.ts'))) return
  console.error('Generating types for GTK.')
  runStep([node, 'node_modules/node-gtk/bin/node-gtk.js', 'generate-types', 'Gtk-4.0'], { cwd: root })
}

function hosts() {
  for (const name of ['v2', 'v1', 'older']) {
    const folder = join(root, 'tests/hosts', name)
    if (isInstalled(folder)) continue
    console.error(`Installing OpenCode for the tests, in tests/hosts/${name}.`)
    npmInstall(folder, '--ignore-scripts=false')
  }
}

/** @type {Record<string, () => void>} */
const NEEDS = {
  window: addon,
  'window-if-display'() {
    if (process.env.DISPLAY || process.env.WAYLAND_DISPLAY) addon()
  },
  types,
  hosts,
  tests() {
    addon(TO_TEST)
    hosts()
  },
}

try {
  npmPackages()
  for (const need of process.argv.slice(2)) {
    const meet = NEEDS[need]
    if (!meet) throw new Error(`${need} is not one of: ${Object.keys(NEEDS).join(', ')}.`)
    meet()
  }
} catch (error) {
  console.error(error instanceof Error ? error.message : error)
  process.exit(1)
}
