// How sessions are named in a sentence.

import { plural } from '../support/format.ts'
import { maskSecrets } from '../support/secrets.ts'
import { oneLine } from '../support/text.ts'
import type { Session } from './session.ts'

export type Named = Pick<Session, 'id' | 'label'>

export function quoted(label: string): string {
  return `"${oneLine(maskSecrets(label), 60)}"`
}

export function nameOf({ id, label }: Named): string {
  return `${quoted(label)} (${oneLine(id)})`
}

/** `"Fix the build"` for one session, `3 sessions` for more. */
export function subject(sessions: readonly Named[]): string {
  const [only] = sessions
  return only && sessions.length === 1 ? quoted(only.label) : plural(sessions.length, 'session')
}

/** What follows a subject: ` and 2 sub-agents`, or nothing. */
export function andSubagents(count: number): string {
  return count > 0 ? ` and ${plural(count, 'sub-agent')}` : ''
}
