import type { Session } from '../model/session.ts'
import type { Status } from '../model/status.ts'
import { BRIEFLY, readStatuses } from '../opencode/status/read.ts'
import { withStore } from '../opencode/store.ts'
import { listPinnedFirst } from '../state/pins.ts'
import { logReport, REPORT_HEADING } from '../state/report-log.ts'
import { describeError } from '../support/errors.ts'
import { formatCount, formatTime, relativeTime } from '../support/format.ts'
import { withTilde } from '../support/paths.ts'
import { maskSecrets } from '../support/secrets.ts'
import { escapeMarkdown, oneLine } from '../support/text.ts'
import type { Caller } from './call.ts'

const SHOWN = { Working: 30, Archived: 15 }

interface Style {
  limits?: typeof SHOWN
  /** The log is Markdown. The host shows a note as it is, so there escapes would be seen. */
  escape(text: string): string
}

type Listed = Session & { status?: Status }

function render(sessions: Listed[], currentId: string, { limits, escape: escaped }: Style): string {
  const groups = Object.groupBy(sessions, ({ archived }) => (archived === null ? 'Working' : 'Archived'))
  const entry = ({ id, label, directory, updated, status }: Listed): string[] => [
    `- ${escaped(oneLine(maskSecrets(label)))}${status ? ` (${status})` : ''}${id === currentId ? ' (current)' : ''}`,
    `  ${oneLine(id)} · ${escaped(oneLine(withTilde(directory), 300))} · ${relativeTime(updated)}`,
  ]
  const sections = (['Working', 'Archived'] as const).flatMap((name) => {
    const all = groups[name] ?? []
    const shown = all.slice(0, limits?.[name])
    const cut =
      shown.length < all.length ? [`Cut here: ${formatCount(all.length - shown.length)} more are in the log.`] : []
    return ['', `## ${name} (${formatCount(all.length)})`, ...shown.flatMap(entry), ...cut]
  })
  return [`${REPORT_HEADING}, ${formatTime(Date.now())}`, ...sections].join('\n')
}

/** The text form of `/list_sessions`. The log gets all of it, and the session the newest part. */
export async function sessionReport({ store, sessionId }: Caller): Promise<string> {
  const sessions = await withStore(store, async (opened) => {
    const { statuses } = await readStatuses(opened, BRIEFLY)
    return listPinnedFirst(opened, {}, statuses).sessions.map((one) => ({
      ...one,
      status: statuses.get(one.id)?.status,
    }))
  })
  const report = render(sessions, sessionId, { limits: SHOWN, escape: (text) => text })
  try {
    return `${report}\n\nThe whole list: ${withTilde(logReport(render(sessions, sessionId, { escape: escapeMarkdown })))}`
  } catch (error) {
    return `${report}\n\nThe log was not written, so use opencode-session for the whole list. ${describeError(error)}`
  }
}
