import { spawnSync } from 'node:child_process'
import type { Launch } from '../setup/resume.ts'

/** Runs OpenCode in this terminal, and ends as it does. */
export function openHere({ command: [program, ...args], directory, env }: Launch): void {
  const { status, error } = spawnSync(program, args, {
    cwd: directory,
    env: { ...process.env, ...env },
    stdio: 'inherit',
  })
  if (error) throw error
  process.exitCode = status ?? 1
}
