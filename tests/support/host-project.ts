import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'

const DATE = '2026-01-01T00:00:00Z'

function git(directory: string, ...args: string[]): string {
  const env = { PATH: process.env.PATH, GIT_AUTHOR_DATE: DATE, GIT_COMMITTER_DATE: DATE }
  return execFileSync('git', args, { cwd: directory, env, stdio: 'pipe', encoding: 'utf8' }).trim()
}

/** Makes a git repository, unless there is one. Its root commit, and so its project id, depends on `name` alone. */
export function makeRepository(directory: string, name = directory): string {
  if (existsSync(join(directory, '.git'))) return directory
  mkdirSync(directory, { recursive: true })
  git(directory, 'init')
  git(directory, '-c', 'user.name=Test', '-c', 'user.email=test@localhost', 'commit', '--allow-empty', '-m', name)
  return directory
}

/** OpenCode names a project after its root commit. */
export function projectId(directory: string): string {
  return git(directory, 'rev-list', '--max-parents=0', 'HEAD')
}
