import type { Session } from '../store/model.ts'
import { plural } from '../support/format.ts'
import { maskSecrets } from '../support/secrets.ts'
import { oneLine } from '../support/text.ts'

export interface ChangeResult {
  /** Pass it to `undo`. Null where nothing changed, or the change is one that cannot be undone. */
  changeId: number | null
  /** One sentence, such as `Archived "Fix the build".` */
  summary: string
  /** The sessions that changed. */
  ids: string[]
  /** What else the user should know, a sentence each. */
  notes: string[]
  /** Set where part of a batch was left as it was; a note says why. */
  incomplete?: true
}

/** What a change gives; its notes gather in the workspace. */
export type Outcome = Omit<ChangeResult, 'notes'>

export const RELOAD_NOTE = 'OpenCode is open on this store and was not told, so its session list needs a reload.'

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
