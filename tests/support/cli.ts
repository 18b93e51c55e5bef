import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { REPO } from './home.ts'

export const CLI = join(REPO, 'bin/opencode-session.mjs')

/** Runs `opencode-session` as its own process, with no terminal. */
export function cli(...args: string[]) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], {
    encoding: 'utf8',
    maxBuffer: 2 ** 30,
  })
  return { status, stdout, stderr }
}

/** The `--json` result of a run that must succeed. */
export function cliJson(...args: string[]) {
  const { status, stdout, stderr } = cli(...args, '--json')
  if (status !== 0) throw new Error(`exit ${status}: ${stderr}`)
  return JSON.parse(stdout)
}
