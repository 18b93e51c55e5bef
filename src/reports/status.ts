// The sessions that are at work or have news, as `status` prints them.
import { basename } from 'node:path'
import { describeStatus, type LiveStatus, STATUSES, urgency } from '../model/status.ts'
import { listSessions } from '../opencode/sessions/listing.ts'
import type { StatusReading } from '../opencode/status/read.ts'
import type { Store } from '../opencode/store.ts'
import { maskSecrets } from '../support/secrets.ts'
import { oneLine } from '../support/text.ts'

export interface SessionStatus extends LiveStatus {
  id: string
  label: string
  directory: string
}

export interface StatusReport {
  /** Top-level sessions, the most urgent first and then the last used. */
  sessions: SessionStatus[]
  /** Those, sub-agents too, that are shown as running without their host's word. They may be waiting. */
  unconfirmed: string[]
}

export function statusReport(store: Store, { statuses, unconfirmed }: StatusReading): StatusReport {
  const listed = statuses.size > 0 ? listSessions(store, { ids: [...statuses.keys()] }).sessions : []
  const sessions = listed.flatMap(({ id, label, directory }) => {
    const live = statuses.get(id)
    return live ? [{ id, ...live, label, directory }] : []
  })
  return { sessions: sessions.sort((a, b) => urgency(a) - urgency(b)), unconfirmed }
}

/** What a custom module of Waybar reads. It hides itself while the text is empty. */
export interface WaybarStatus {
  text: string
  tooltip: string
  alt: string
  class: string
}

const TOOLTIP_SESSIONS = 12

/** Waybar takes the tooltip for Pango markup. */
const escapeMarkup = (text: string): string =>
  text.replace(/[\ufffe\uffff]/g, '').replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`)

export function waybarStatus({ sessions }: StatusReport): WaybarStatus {
  const counts = STATUSES.map((status) => ({ status, count: sessions.filter((one) => one.status === status).length }))
  const line = (session: SessionStatus): string =>
    `${oneLine(maskSecrets(session.label), 60)} · ${oneLine(basename(session.directory), 30)} · ${describeStatus(session)}`
  const lines = sessions.slice(0, TOOLTIP_SESSIONS).map(line)
  if (sessions.length > lines.length) lines.push(`and ${sessions.length - lines.length} more`)
  const state = sessions[0]?.status ?? 'idle'
  return {
    text: counts.flatMap(({ status, count }) => (count > 0 ? `${count} ${status}` : [])).join(' · '),
    tooltip: escapeMarkup(lines.join('\n').toWellFormed()),
    alt: state,
    class: state,
  }
}
