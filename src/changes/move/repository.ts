// Names the project of a folder as OpenCode does.
import { basename, dirname, join, relative, resolve } from 'node:path'
import type { Generation } from '../../store/model.ts'
import { folderProjectId } from '../../store/projects.ts'
import { fs } from '../../support/builtins.ts'

export interface Repository {
  root: string
  /** The checkout that it was linked from with `git worktree`, or else `root`. */
  mainRoot: string
  /** Every id that OpenCode may have given it, the one that it would give now first. */
  ids: string[]
}

const sha1 = (text: string): string => process.getBuiltinModule('node:crypto').hash('sha1', text)

function git(folder: string, ...args: string[]): string[] {
  const { spawnSync } = process.getBuiltinModule('node:child_process')
  // A caller's GIT_DIR would name another repository.
  const env = { ...process.env, GIT_DIR: undefined, GIT_WORK_TREE: undefined }
  const { status, stdout } = spawnSync('git', ['-C', folder, ...args], { encoding: 'utf8', env, timeout: 20_000 })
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

export function repositoryAt(folder: string): Repository | undefined {
  const [root, commonDir] = git(folder, 'rev-parse', '--show-toplevel', '--git-common-dir')
  if (!root || !commonDir) return undefined
  const gitFolder = resolve(folder, commonDir)
  const remembered = join(gitFolder, 'opencode')
  const ids = [
    remoteId(git(folder, 'remote', 'get-url', 'origin')[0] ?? ''),
    fs.existsSync(remembered) ? fs.readFileSync(remembered, 'utf8').trim() : undefined,
    git(folder, 'rev-list', '--max-parents=0', 'HEAD').sort()[0],
  ]
  const mainRoot = basename(gitFolder) === '.git' ? dirname(gitFolder) : root
  return { root, mainRoot, ids: ids.filter((id): id is string => Boolean(id)) }
}

export interface Destination {
  directory: string
  projectId: string
  worktree: string
  vcs: 'git' | null
  /** The directory within the worktree. */
  path: string
}

export function destinationAt(directory: string, generation: Generation): Destination {
  const repository = repositoryAt(directory)
  const outsideGit =
    generation === 'v1' ? { id: 'global', root: '/' } : { id: folderProjectId(directory), root: directory }
  const { id, root } = repository ? { id: repository.ids[0] ?? 'global', root: repository.root } : outsideGit
  const worktree = generation === 'v2' && repository ? repository.mainRoot : root
  return { directory, projectId: id, worktree, vcs: repository ? 'git' : null, path: relative(root, directory) }
}
