/** The oldest releases that everything works with. docs/install.md states them. */
export const OLDEST = {
  /** Earlier ones take a tool's arguments for Zod schemas, and then fail every prompt. */
  openCode1: '1.15.0',
  openCode2: '2.1.2',
  /** It brought `octet_length`, and deleting from a contentless full-text table. */
  sqlite: '3.43.0',
}

const isOlder = (version: string, than: string): boolean => version.localeCompare(than, 'en', { numeric: true }) < 0

/** Why the plugin cannot work in this OpenCode. Development builds are `local` or `0.0.0-…`, and pass. */
export function openCodeProblem(version: string): string | undefined {
  if (!/^\d/.test(version) || version.startsWith('0.0.0')) return undefined
  const oldest = isOlder(version, '2') ? OLDEST.openCode1 : OLDEST.openCode2
  return isOlder(version, oldest) ? needsOpenCode(oldest, version) : undefined
}

export function needsOpenCode(oldest: string, found: string): string {
  return `The session plugin needs OpenCode ${oldest} or later, and this is ${found}; run opencode upgrade.`
}

export function sqliteProblem(version: string): string | undefined {
  if (!isOlder(version, OLDEST.sqlite)) return undefined
  return `Reading sessions needs SQLite ${OLDEST.sqlite} or later, and this program runs on ${version}; update the system's SQLite (on a Mac, macOS itself), or use opencode-session with a Node from nodejs.org.`
}
