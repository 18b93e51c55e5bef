// Plans of history that comes in, in the words that the CLI and the window share.
import { nameOf } from '../../model/naming.ts'
import { plural } from '../../support/format.ts'
import type { Fate, PlannedSession } from './plan.ts'

export const FATE_WORDS: Record<Fate, string> = {
  added: 'added',
  extended: 'extended',
  'kept-as-two': 'kept as two',
  'already-here': 'already here',
  refused: 'refused',
}

export const isDue = ({ fate }: PlannedSession): boolean => fate !== 'refused' && fate !== 'already-here'

export function planHeading(verb: 'import' | 'recover', sessions: readonly PlannedSession[]): string {
  const due = sessions.filter(isDue)
  if (due.length === 0) return `There is nothing to ${verb}.`
  const copies = due.filter(({ fate }) => fate === 'kept-as-two').length
  const asCopies = copies > 0 ? `, ${plural(copies, 'as a copy', 'as copies')}` : ''
  return `This would ${verb} ${plural(due.length, 'session')}${asCopies}:`
}

export function refusalLines(sessions: readonly PlannedSession[]): string[] {
  return sessions.flatMap((session) =>
    session.refusal ? `${nameOf(session)} cannot come in: ${session.refusal}.` : [],
  )
}
