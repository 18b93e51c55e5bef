import { maskSecrets } from '../support/secrets.ts'
import { oneLine } from '../support/text.ts'

/** The most urgent first. */
export const STATUSES = ['waiting', 'failed', 'unread', 'running'] as const
export type Status = (typeof STATUSES)[number]

/** What a session is doing, or how its last turn ended while nobody looked. */
export interface LiveStatus {
  status: Status
  waitsFor: 'permission' | 'answer' | null
  /** What it asks, or why it failed: one printable line, with secrets masked. */
  detail: string | null
  /** The sub-agent that waits, where it is not the session itself. */
  subagentId: string | null
}

/** By session id. A session that is at rest has no entry. */
export type Statuses = ReadonlyMap<string, LiveStatus>

export function liveStatus(status: Status, detail?: string | null, waitsFor?: LiveStatus['waitsFor']): LiveStatus {
  return { status, waitsFor: waitsFor ?? null, detail: oneLine(maskSecrets(detail ?? '')) || null, subagentId: null }
}

export const urgency = ({ status }: LiveStatus): number => STATUSES.indexOf(status)

/** It cannot go on until the user acts. */
export const needsUser = (live: LiveStatus | null | undefined): boolean =>
  live?.status === 'waiting' || live?.status === 'failed'

export const urgentIds = (statuses: Statuses): string[] =>
  [...statuses.keys()].filter((id) => needsUser(statuses.get(id)))

/** Waiting sessions, then failed ones, then the rest, each in the order given. */
export function urgentFirst<Item extends { id: string }>(items: readonly Item[], statuses: Statuses): Item[] {
  const rank = ({ id }: Item): number => {
    const live = statuses.get(id)
    return live && needsUser(live) ? urgency(live) : STATUSES.length
  }
  return items.toSorted((a, b) => rank(a) - rank(b))
}

/** Such as `waiting for permission (shell: git push)`. */
export function describeStatus({ status, waitsFor, detail, subagentId }: LiveStatus): string {
  const what = waitsFor && (waitsFor === 'answer' ? 'for an answer' : 'for permission')
  return [status, what, subagentId && 'in a sub-agent', detail && `(${detail})`].filter(Boolean).join(' ')
}
