import type { Generation } from '../model/session.ts'
import { isOlder } from '../support/text.ts'

/** The oldest releases that everything works with. docs/install.md states them. */
export const OLDEST: Record<Generation, string> = {
  /** Earlier ones take a tool's arguments for Zod schemas, and then fail every prompt. */
  v1: '1.15.0',
  v2: '2.1.2',
}

/** Why the plugin cannot work in this OpenCode. Development builds are `local` or `0.0.0-…`, and pass. */
export function openCodeProblem(version: string): string | undefined {
  if (!/^\d/.test(version) || version.startsWith('0.0.0')) return undefined
  const oldest = Object.values(OLDEST).find((release) => Number.parseInt(release, 10) >= Number.parseInt(version, 10))
  return oldest && isOlder(version, oldest) ? needsOpenCode(oldest, version) : undefined
}

export function needsOpenCode(oldest: string, found: string): string {
  return `The session plugin needs OpenCode ${oldest} or later, and this is ${found}; run opencode upgrade.`
}
