import { spawnSync } from 'node:child_process'
import { relative } from 'node:path'
import { CLI } from '../support/cli.ts'
import { home } from '../support/home.ts'

/** Put together here, so that no scanner takes this file for a leak. */
export const TOKEN = ['ghp', 'R7vKq2XbT9mZc4LwH8sNd3YfJ6pGa5UeB1oi'].join('_')
export const PASSWORD = 'Vq7zr4Lk92xw'

/** Every file in the home folder that holds the text, in any letter case. */
export function filesHolding(text) {
  const { stdout } = spawnSync('grep', ['-rliF', '--', text, home()], { encoding: 'utf8' })
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((path) => relative(home(), path))
}

/** Runs `redact --text-from -`. */
export function redactText(input, ...args) {
  return spawnSync(process.execPath, [CLI, 'redact', '--text-from', '-', ...args], { input, encoding: 'utf8' })
}
