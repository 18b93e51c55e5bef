// What a prune takes, in the words that the CLI and the window share.
import { plural } from '../../support/format.ts'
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
