// Plain JavaScript that also runs on a Node too old for the rest of the package.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { isSuitable, NEEDED_NODE } from '../src/setup/node-version.mjs'

/**
 * A Node that runs TypeScript and has SQLite: the checkout's own, else the first on PATH.
 * @returns {string | undefined}
 */
export function findNode() {
  const own = fileURLToPath(new URL('../node_modules/node/bin/node', import.meta.url))
  const onPath = (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, 'node'))
  return [own, ...onPath].find(
    (node) => existsSync(node) && isSuitable(spawnSync(node, ['--version'], { encoding: 'utf8' }).stdout ?? ''),
  )
}

/** Runs this program again under a suitable Node. */
export function relaunch() {
  const node = findNode()
  if (!node) {
    console.error(`This needs Node ${NEEDED_NODE} or later and found ${process.version}; install a newer Node.`)
    process.exit(1)
  }
  process.exit(spawnSync(node, process.argv.slice(1), { stdio: 'inherit' }).status ?? 1)
}
