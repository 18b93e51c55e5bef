// What a prune takes and what to do about damage, in the words that the CLI and the window share.
import { plural } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import type { PrunedSession, PrunePlan } from './prune.ts'

export const losesSomething = ({ whole, lastCopies }: PrunedSession): boolean => whole || lastCopies !== 0

export function lossWords({ versions, whole, lastCopies }: PrunedSession): string {
  const what = whole ? 'the whole deleted session' : plural(versions.length, 'old version')
  const loss =
    lastCopies === null ? 'damaged, so it may hold last copies' : `the last copy of ${plural(lastCopies, 'message')}`
  return `${what}, ${loss}`
}

export function pruneHeading({ sessions }: PrunePlan): string {
  if (sessions.length === 0) return 'There is nothing to prune.'
  const versions = plural(sessions.flatMap((session) => session.versions).length, 'old version')
  const losses = sessions.some(losesSomething) ? 'These go for good:' : 'Later versions hold all their messages.'
  return `To prune: ${versions} of ${plural(sessions.length, 'session')}. ${losses}`
}

/** For a file of another machine's. It may be damaged there, or only in this copy of the folder. */
export const mendingAdvice = (machine: string): string =>
  `run backup --verify on ${machine}, and copy the folder from there again`

export const unlistedNote = (path: string): string =>
  `No index lists ${withTilde(path)}, so it is never pruned; read it with zstd, and remove it once you miss nothing.`
