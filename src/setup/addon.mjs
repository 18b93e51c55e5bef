// node-gtk's native addon. It fits one version of Node's ABI, so it is compiled here, for the Node that will load it.
import { cpSync, existsSync, mkdtempSync, readdirSync, renameSync, rmSync, symlinkSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fetchNode, suitableNodes } from './node.mjs'
import { libraryFolder } from './package.mjs'
import { runStep } from './programs.mjs'

/** @import { NodeFacts } from './node.mjs' */

const BINDINGS = 'lib/binding'

/** @param {NodeFacts} node */
const addonFile = ({ abi, target }) => join(BINDINGS, `node-v${abi}-${target}`, 'node_gtk.node')

/** @param {NodeFacts} node */
export function hasAddon(node) {
  const library = libraryFolder('node-gtk')
  return library !== undefined && existsSync(join(library, addonFile(node)))
}

/** Whether it has been built for any Node, which shows that the user wants the window. */
export function wasEverBuilt() {
  const library = libraryFolder('node-gtk')
  return library !== undefined && existsSync(join(library, BINDINGS)) && readdirSync(join(library, BINDINGS)).length > 0
}

/** The Node for the window: one that has its addon, else the one to build it for. */
export function findWindowNode() {
  let preferred
  for (const node of suitableNodes()) {
    if (hasAddon(node)) return node
    preferred ??= node
  }
  return preferred
}

/**
 * Takes up to a minute. It works on a copy, so a build that is cut short, or runs beside another, spoils nothing.
 * @param {NodeFacts} node
 */
export function buildAddon(node) {
  const library = libraryFolder('node-gtk')
  if (!library) throw new Error('node-gtk is not installed.')
  const require = createRequire(join(library, 'package.json'))
  const scratch = mkdtempSync(join(tmpdir(), 'node-gtk-'))
  try {
    const copy = join(scratch, 'node-gtk')
    for (const name of ['package.json', 'binding.gyp', 'src']) {
      cpSync(join(library, name), join(copy, name), { recursive: true })
    }
    // These come along because make cannot cope with the spaces that their own paths may have.
    cpSync(dirname(require.resolve('nan/package.json')), join(copy, 'node_modules/nan'), { recursive: true })
    symlinkSync(headersOf(node, join(scratch, 'fetched')), join(scratch, 'headers'))

    // The headers are always named, since npm's own setting may point at those of another Node.
    const env = { npm_config_nodedir: join(scratch, 'headers'), JOBS: 'max' }
    runStep([node.path, require.resolve('@mapbox/node-pre-gyp/bin/node-pre-gyp'), 'rebuild'], { cwd: copy, env })

    const installed = join(library, addonFile(node))
    cpSync(join(copy, addonFile(node)), `${installed}.${process.pid}`)
    renameSync(`${installed}.${process.pid}`, installed)
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}

/** @param {NodeFacts} node @param {string} folder where to put them if that Node came without any */
function headersOf(node, folder) {
  const prefix = dirname(dirname(node.path))
  const places = [prefix, join(prefix, 'node_modules', `node-${node.target}`)]
  const found = places.find((place) => existsSync(join(place, 'include/node/node.h')))
  return found ?? fetchNode(folder, node.target, node.version)
}
