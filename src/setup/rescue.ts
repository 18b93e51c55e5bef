// What the window does when it cannot load GTK, as after an upgrade of Node.
import { describeError, UserError } from '../support/errors.ts'
import { buildAddon, findWindowNode, hasAddon, wasEverBuilt } from './addon.mjs'
import { installChecks, missingForWindow } from './checks.ts'
import { type NodeFacts, relaunchWith } from './node.mjs'
import { notifyIfUnwatched } from './notify.mjs'
import { isPackageWritable, missingLibraries } from './package.mjs'

/** Whether the window will rebuild its addon for this Node by itself when it is started. */
export function canRebuild(node: NodeFacts): boolean {
  if (hasAddon(node) || !wasEverBuilt() || !isPackageWritable()) return false
  return missingLibraries().length === 0 && !missingForWindow(node)?.names.length
}

export function rebuildNotice(node: NodeFacts): string {
  return `Node is now ${node.version}, so the window is rebuilding its GTK addon. It opens in about a minute.`
}

/** The first thing that keeps the window from opening, with its fix. */
function windowObstacle(): string | undefined {
  const failed = installChecks().find(({ ok }) => !ok)
  return failed && `The window is not set up (${failed.name}: ${failed.detail}). To fix it: ${failed.fix}`
}

/** Starts the window again once that can succeed, or else throws what the user must do. */
export function rescueWindow(cause: unknown): never {
  try {
    const node = findWindowNode()
    if (node && canRebuild(node)) {
      console.error(rebuildNotice(node))
      notifyIfUnwatched(rebuildNotice(node))
      buildAddon(node)
      relaunchWith(node.path)
    }
    if (node && hasAddon(node) && node.abi !== process.versions.modules) relaunchWith(node.path)
    const obstacle = windowObstacle()
    throw obstacle ? new UserError(obstacle) : cause
  } catch (error) {
    notifyIfUnwatched(describeError(error))
    throw error
  }
}
