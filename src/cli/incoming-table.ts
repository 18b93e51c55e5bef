import type { PlannedSession } from '../changes/incoming/plan.ts'
import { FATE_WORDS, refusalLines } from '../changes/incoming/wording.ts'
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
    ...refusalLines(sessions),
  ].join('\n')
}
