// Finds the repository around a folder from its files alone: a list cannot wait for a run of git for each folder.
import { basename, dirname, join, resolve } from 'node:path'
import { fs } from '../../support/builtins.ts'

export interface Checkout {
  root: string
  vcs: 'git' | 'hg'
}

/** The nearest one at or above a folder. */
export function checkoutAround(folder: string): Checkout | undefined {
  for (let root = folder; ; root = dirname(root)) {
    const vcs = (['git', 'hg'] as const).find((name) => fs.existsSync(join(root, `.${name}`)))
    if (vcs) return { root, vcs }
    if (root === dirname(root)) return undefined
  }
}

/** The checkout that this one was linked from with `git worktree`, or else itself. */
export function mainCheckout({ root }: Checkout): string {
  try {
    const gitFolder = resolve(root, fs.readFileSync(join(root, '.git'), 'utf8').replace('gitdir:', '').trim())
    const common = fs.realpathSync(resolve(gitFolder, fs.readFileSync(join(gitFolder, 'commondir'), 'utf8').trim()))
    // A bare repository has no checkout, so its own folder stands for it, unless that is a hidden one.
    return basename(common).startsWith('.') ? dirname(common) : common
  } catch {
    // Only a linked worktree has both of these files.
    return root
  }
}
