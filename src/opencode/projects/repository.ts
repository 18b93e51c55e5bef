// Names the project of a folder as OpenCode does.

import { basename, dirname, join, relative, resolve } from 'node:path'
import { fs } from '../../support/builtins.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'
import { checkoutAround } from './checkouts.ts'
import { readProjects, recordedCheckout } from './projects.ts'

export interface Repository {
  vcs: string
  root: string
  /** The checkout that it was linked from with `git worktree`, or else `root`. */
  mainRoot: string
  /** Every id that OpenCode may have given it, the one that it would give now first. */
  ids: string[]
}

const sha1 = (value: string): string => process.getBuiltinModule('node:crypto').hash('sha1', value)

function run(program: 'git' | 'hg', folder: string, ...args: string[]): string[] {
  const { spawnSync } = process.getBuiltinModule('node:child_process')
  // A caller's GIT_DIR would name another repository.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, HGPLAIN: '1' }
  const { status, stdout } = spawnSync(program, args, { cwd: folder, encoding: 'utf8', env, timeout: 20_000 })
  return status === 0 ? stdout.split('\n').filter(Boolean) : []
}

/** The same whether the remote is reached by SSH or HTTPS. A local remote gives none. */
function remoteId(remote: string): string | undefined {
  const url = URL.parse(remote)
  const [host, path] = url
    ? [url.hostname, url.pathname]
    : (/^(?:[^@/:]+@)?([^/:]+):(.+)$/.exec(remote)?.slice(1) ?? [])
  const name = path?.replace(/^\/+|(\.git)?\/*$/g, '')
  return host && name && url?.protocol !== 'file:' ? sha1(`git-remote:${host.toLowerCase()}/${name}`) : undefined
}

/** The id that OpenCode has noted down in a repository's own folder. */
function rememberedId(folder: string): string | undefined {
  const file = join(folder, 'opencode')
  return fs.existsSync(file) ? fs.readFileSync(file, 'utf8').trim() : undefined
}

const present = (ids: (string | undefined)[]): string[] => ids.filter((id): id is string => Boolean(id))

function gitRepositoryAt(store: Store, folder: string): Repository | undefined {
  const { db, schema, adapter } = internals(store)
  const [root, commonDir] = run('git', folder, 'rev-parse', '--show-toplevel', '--git-common-dir')
  if (!root || !commonDir) return undefined
  const gitFolder = resolve(folder, commonDir)
  const remote = remoteId(run('git', folder, 'remote', 'get-url', 'origin')[0] ?? '')
  const local = [rememberedId(gitFolder), run('git', folder, 'rev-list', '--max-parents=0', 'HEAD').sort()[0]]
  const ids = present(remote && adapter.namesByRemote(db, schema) ? [remote, ...local] : local)
  return { vcs: 'git', root, mainRoot: basename(gitFolder) === '.git' ? dirname(gitFolder) : root, ids }
}

export function repositoryAt(store: Store, folder: string): Repository | undefined {
  const checkout = checkoutAround(folder)
  if (checkout?.vcs !== 'hg' || !internals(store).adapter.knowsMercurial) return gitRepositoryAt(store, folder)
  const { root } = checkout
  const first = run('hg', root, 'log', '-r', 'roots(all())', '-T', '{node}\n').sort()[0]
  return { vcs: 'hg', root, mainRoot: root, ids: present([rememberedId(join(root, '.hg')), first]) }
}

/** For a repository that we cannot read ourselves, say without its program: what OpenCode has recorded of it. */
function recordedRepository(store: Store, folder: string): Repository | undefined {
  const inner = checkoutAround(folder)?.root ?? ''
  const recorded = [...readProjects(store).values()].flatMap((project) => {
    const { id, vcs, worktree } = project
    const root = recordedCheckout(project, folder)
    const holds = root && vcs && root.length >= inner.length && fs.existsSync(join(root, `.${vcs}`))
    return holds ? { vcs, root, mainRoot: worktree, ids: [id] } : []
  })
  return recorded.sort((a, b) => b.root.length - a.root.length)[0]
}

export interface Destination {
  directory: string
  projectId: string
  worktree: string
  vcs: string | null
  /** The directory within the worktree. */
  path: string
}

/** Where a folder belongs, as far as can be told without asking OpenCode. */
export function destinationAt(store: Store, directory: string): Destination {
  const { adapter } = internals(store)
  const read = repositoryAt(store, directory)
  const repository = read?.ids.length ? read : (recordedRepository(store, directory) ?? read)
  const plain = adapter.folderProject(directory)
  const { id, root } = repository ? { id: repository.ids[0] ?? 'global', root: repository.root } : plain
  const worktree = adapter.recordsMainCheckout && repository ? repository.mainRoot : root
  return { directory, projectId: id, worktree, vcs: repository?.vcs ?? null, path: relative(root, directory) }
}
