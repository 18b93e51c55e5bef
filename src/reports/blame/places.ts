// Which of the paths that sessions recorded are the file that was asked about.
import { basename, dirname, join, relative } from 'node:path'
import type { Session } from '../../model/session.ts'
import { type Checkout, checkoutAround, mainCheckout } from '../../opencode/projects/checkouts.ts'
import { type Placed, readProjects } from '../../opencode/projects/projects.ts'
import { repositoryAt } from '../../opencode/projects/repository.ts'
import { checkoutRoot } from '../../opencode/sessions/activity.ts'
import type { Store } from '../../opencode/store.ts'
import { fs } from '../../support/builtins.ts'
import { isFolder, isWithin, resolveLinks } from '../../support/paths.ts'
import { inspect } from '../../support/processes.ts'

/** One file, in all checkouts of its repository and wherever its folder has been. */
export class SameFile {
  /** With its links resolved. */
  readonly path: string
  /** Every path of it ends in one of these. */
  readonly suffixes: string[]
  readonly #store: Store
  readonly #checkout: Checkout | undefined
  readonly #recordedIds: string[]
  readonly #answers = new Map<string, boolean>()
  #repositoryIds: string[] | undefined

  constructor(store: Store, asked: string) {
    const path = resolveLinks(asked)
    const checkout = checkoutAround(path)
    const roots = checkout ? [checkout.root, mainCheckout(checkout)] : []
    const projects = [...readProjects(store).values()]
    const within = checkout ? relative(checkout.root, path) : basename(path)
    const links = [asked, ...linksBeside(path)].filter((other) => !other.endsWith(`/${within}`))
    const names = links.length > 0 ? [path, ...links].map((one) => basename(one)) : [within]
    this.suffixes = [...new Set(names)].map((name) => `/${name}`)
    this.#store = store
    this.path = path
    this.#checkout = checkout
    this.#recordedIds = projects
      .filter(({ versioned, checkouts }) => versioned && checkouts.some((root) => roots.includes(root)))
      .map(({ id }) => id)
  }

  /** Whether this absolute path, as that session used it, means the file. */
  is(path: string, session: Session): boolean {
    // Sessions are many, and the places that they work in few.
    const key = [path, session.projectId, session.directory].join('\n')
    const answer = this.#answers.get(key) ?? this.#judge(path, session)
    this.#answers.set(key, answer)
    return answer
  }

  /** Whether a session in that place works where the file is, or in another checkout of its repository. */
  isNear(placed: Placed): boolean {
    return isWithin(this.path, resolveLinks(placed.directory)) || this.#isOfRepository(placed)
  }

  #judge(path: string, session: Session): boolean {
    if (path === this.path || resolveLinks(path) === this.path) return true

    const sessionRoot = checkoutRoot(this.#store, session)
    const root = this.#checkout?.root ?? resolveLinks(sessionRoot)
    const within = `/${relative(root, this.path)}`
    if (!isWithin(this.path, root) || !path.endsWith(within)) return false
    const otherRoot = path.slice(0, -within.length)
    if (otherRoot === sessionRoot && this.#isOfRepository(session)) return true
    if (isFolder(otherRoot)) return this.#isWorktree(otherRoot)

    // A session that was moved to a folder's new place keeps the old place in its calls.
    const worksHere = resolveLinks(sessionRoot) === root || this.#isOfRepository(session)
    return worksHere && !isWithin(otherRoot, sessionRoot) && !hasDeeperNamesake(root, otherRoot, within)
  }

  #isWorktree(folder: string): boolean {
    const other = checkoutAround(folder)
    return !!this.#checkout && other?.root === folder && mainCheckout(other) === mainCheckout(this.#checkout)
  }

  #isOfRepository({ projectId, directory }: Placed): boolean {
    if (this.#recordedIds.includes(projectId)) return true
    // Running git is slow, and tells more only of a folder that is gone or a checkout that OpenCode has not opened.
    if (!this.#checkout || (this.#recordedIds.length > 0 && isFolder(directory))) return false
    this.#repositoryIds ??= repositoryAt(this.#store, this.#checkout.root)?.ids ?? []
    return this.#repositoryIds.includes(projectId)
  }
}

/** Other names of a file in its own folder, as `CLAUDE.md` often is of `AGENTS.md`. */
function linksBeside(path: string): string[] {
  return (inspect(() => fs.readdirSync(dirname(path), { withFileTypes: true })) ?? [])
    .flatMap((entry) => (entry.isSymbolicLink() ? join(dirname(path), entry.name) : []))
    .filter((link) => resolveLinks(link) === path)
}

/** `/old/docs/README.md` is not today's `README.md` where there is a `docs/README.md`. */
function hasDeeperNamesake(root: string, oldFolder: string, within: string): boolean {
  const names = oldFolder.split('/').filter(Boolean)
  return names.some((_, start) => fs.existsSync(join(root, ...names.slice(start), within)))
}
