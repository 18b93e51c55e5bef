// Finds a Node that runs TypeScript and has SQLite. Neither OpenCode's Bun nor the Node on PATH need be one.
import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, isAbsolute, join } from 'node:path'
import { isSuitable, NEEDED_NODE } from './node-version.mjs'
import { PACKAGE_ROOT } from './package.mjs'
import { npmInstall, programsOnPath } from './programs.mjs'

/** @typedef {{ path: string, version: string, abi: string, target: string }} NodeFacts */

const PRIVATE_NODE_VERSION = '24'

/** One of the development tools. */
export const CHECKOUT_NODE = join(PACKAGE_ROOT, 'node_modules/node/bin/node')

const home = () => process.env.HOME || homedir()

/** The same as in paths.ts, which Node 20 cannot import. */
function dataHome() {
  const { XDG_DATA_HOME = '' } = process.env
  return isAbsolute(XDG_DATA_HOME) ? XDG_DATA_HOME : join(home(), '.local/share')
}

const ownFolder = () => join(dataHome(), 'opencode/list-sessions/node')

/** A link to the Node that set-up chose, for a service or launcher whose PATH does not have it. */
export const rememberedNode = () => join(ownFolder(), 'bin/node')

/** @param {string} node */
export function rememberNode(node) {
  mkdirSync(dirname(rememberedNode()), { recursive: true, mode: 0o700 })
  rmSync(rememberedNode(), { force: true })
  symlinkSync(node, rememberedNode())
}

/** Also sent as source text to other Nodes, so it may use only globals. @returns {NodeFacts} */
function ownFacts() {
  const { execPath, versions, platform, arch } = process
  return { path: execPath, version: versions.node, abi: versions.modules, target: `${platform}-${arch}` }
}

/** Undefined if it does not run. @param {string} node @returns {NodeFacts | undefined} */
export function describeNode(node) {
  if (node === process.execPath && !process.versions.bun) return ownFacts()
  const script = `JSON.stringify((${ownFacts})())`
  const { status, stdout } = spawnSync(node, ['--print', script], { encoding: 'utf8', timeout: 10_000 })
  return status === 0 ? JSON.parse(stdout.trim().split('\n').at(-1) ?? '') : undefined
}

/** What mise, nvm, fnm, Volta and asdf have installed, newest first. */
function managedNodes() {
  const folders = [
    join(dataHome(), 'mise/installs/node'),
    join(process.env.NVM_DIR || join(home(), '.nvm'), 'versions/node'),
    join(dataHome(), 'fnm/node-versions'),
    join(home(), '.volta/tools/image/node'),
    join(home(), '.asdf/installs/nodejs'),
  ]
  return folders
    .filter((folder) => existsSync(folder))
    .flatMap((folder) =>
      readdirSync(folder)
        .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
        .flatMap((version) => ['bin/node', 'installation/bin/node'].map((file) => join(folder, version, file))),
    )
}

/** In order of preference. Each costs a process start, so take only as many as you need. */
export function* suitableNodes() {
  const candidates = [
    CHECKOUT_NODE,
    ...(process.versions.bun ? [] : [process.execPath]),
    ...programsOnPath('node'),
    rememberedNode(),
    ...managedNodes(),
  ]
  const seen = new Set()
  for (const candidate of candidates.filter((path) => existsSync(path))) {
    // Run by its own name, not its target's: a version manager's shim is a link to the manager.
    if (seen.has(realpathSync(candidate))) continue
    seen.add(realpathSync(candidate))
    const facts = describeNode(candidate)
    if (facts && isSuitable(facts.version)) yield facts
  }
}

/**
 * Installs a release of Node from npm, and gives the folder that holds its `bin` and `include`.
 * @param {string} folder
 * @param {string} target such as `linux-x64`
 * @param {string} version
 */
export function fetchNode(folder, target, version) {
  const name = target === 'darwin-arm64' ? `node-bin-${target}` : `node-${target}`
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  npmInstall(folder, `${name}@${version}`)
  return join(folder, 'node_modules', name)
}

/** Runs this program again under another Node. It returns only if that one cannot be started. @param {string} node */
export function relaunchWith(node) {
  const { error, status } = spawnSync(node, process.argv.slice(1), { stdio: 'inherit' })
  if (!error) process.exit(status ?? 1)
}

/**
 * For a program that was started by too old a Node.
 * @param {{ mayInstall: boolean }} options
 * @returns {string} why it could not be started again; if it could, this does not return
 */
export function relaunch({ mayInstall }) {
  // Ours are tried unchecked, which saves every command a process start. One that is too old comes back here.
  for (const ours of [CHECKOUT_NODE, rememberedNode()]) {
    if (!existsSync(ours)) continue
    if (realpathSync(ours) === process.execPath) break
    relaunchWith(ours)
  }
  const [found] = suitableNodes()
  if (found) relaunchWith(found.path)
  const problem = `This needs Node ${NEEDED_NODE} or later and found only ${process.version}`
  if (!mayInstall) return `${problem}; run "opencode-session setup", which installs one for itself.`

  console.error(`${problem}. Installing Node ${PRIVATE_NODE_VERSION} from npm into ${ownFolder()}, for its use alone.`)
  try {
    const prefix = fetchNode(ownFolder(), `${process.platform}-${process.arch}`, PRIVATE_NODE_VERSION)
    rememberNode(join(prefix, 'bin/node'))
  } catch (error) {
    return error instanceof Error ? error.message : String(error)
  }
  relaunchWith(rememberedNode())
  return `The Node in ${ownFolder()} does not run on this system; install Node ${NEEDED_NODE} or later yourself.`
}
