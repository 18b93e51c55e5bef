// node-gtk's native addon. It fits one version of Node's ABI, so it is compiled here, for the Node that will load it.
import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { npmInstall, runStep } from './programs.mjs'

/** @typedef {{ path: string, version: string, abi: string, target: string }} NodeFacts */

/** @param {string} node @returns {NodeFacts} */
export function describeNode(node) {
  const facts = `JSON.stringify({ path: process.execPath, version: process.versions.node,
    abi: process.versions.modules, target: process.platform + '-' + process.arch })`
  return JSON.parse(execFileSync(node, ['--print', facts], { encoding: 'utf8' }))
}

/** The folder of a library that this package can import, if it is installed. @param {string} name */
export function libraryFolder(name) {
  const folders = createRequire(import.meta.url).resolve.paths(name) ?? []
  return folders.map((folder) => join(folder, name)).find((folder) => existsSync(join(folder, 'package.json')))
}

/** @param {Pick<NodeFacts, 'abi' | 'target'>} node */
export function hasAddon({ abi, target }) {
  const folder = libraryFolder('node-gtk')
  return folder !== undefined && existsSync(join(folder, `lib/binding/node-v${abi}-${target}/node_gtk.node`))
}

/** Takes about a minute. @param {NodeFacts} node */
export function buildAddon(node) {
  const folder = libraryFolder('node-gtk')
  if (!folder) throw new Error('node-gtk is not installed.')
  const builder = createRequire(join(folder, 'package.json')).resolve('@mapbox/node-pre-gyp/bin/node-pre-gyp')
  const scratch = mkdtempSync(join(tmpdir(), 'node-headers-'))
  try {
    // Always named, since npm's own setting may point at the headers of another Node.
    const prefix = dirname(dirname(node.path))
    const headers =
      [prefix, join(prefix, 'node_modules', `node-${node.target}`)].find(hasHeaders) ??
      fetchNode(scratch, node.target, node.version)
    runStep([node.path, builder, 'rebuild'], { cwd: folder, env: { npm_config_nodedir: headers, JOBS: 'max' } })
  } finally {
    rmSync(scratch, { recursive: true, force: true })
    // Forty megabytes of object files.
    rmSync(join(folder, 'build'), { recursive: true, force: true })
  }
}

/** @param {string} prefix */
function hasHeaders(prefix) {
  return existsSync(join(prefix, 'include/node/node.h'))
}

/**
 * Installs a release of Node from npm, and gives the folder that holds its `bin` and `include`.
 * @param {string} folder
 * @param {string} target such as `linux-x64`
 * @param {string} version
 */
export function fetchNode(folder, target, version) {
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  npmInstall(folder, `node-${target}@${version}`)
  return join(folder, 'node_modules', `node-${target}`)
}
