import { FATE_WORDS, type PlannedSession } from '../changes/incoming/plan.ts'
import { nameOf } from '../model/naming.ts'
import { formatCount } from '../support/format.ts'
import { withTilde } from '../support/paths.ts'
import { oneLine } from '../support/text.ts'
import { alignColumns } from './table.ts'

/** What would happen to each session that comes in, and then why any is refused. */
export function incomingTable(sessions: readonly PlannedSession[]): string {
  const rows = sessions.map(({ id, fate, messages, subagents, directory, label }) => [
    oneLine(id),
    FATE_WORDS[fate],
    formatCount(messages),
    formatCount(subagents),
    oneLine(withTilde(directory)),
    label,
  ])
  return [
    ...alignColumns([['ID', 'WOULD BE', 'MESSAGES', 'SUB-AGENTS', 'FOLDER', 'TITLE'], ...rows], [2, 3]),
    ...sessions.flatMap((session) => (session.refusal ? `${nameOf(session)} cannot come in: ${session.refusal}.` : [])),
  ].join('\n')
}
