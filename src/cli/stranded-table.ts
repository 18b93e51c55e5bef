import type { StrandedSession } from '../maintenance/recovery/stranded.ts'
import { formatCount, relativeTime } from '../support/format.ts'
import { oneLine } from '../support/text.ts'
import { alignColumns } from './table.ts'

export function strandedTable(sessions: StrandedSession[]): string {
  const rows = sessions.map(({ id, updated, messages, subagents, why, deleted, label }) => [
    oneLine(id),
    relativeTime(updated),
    formatCount(messages),
    formatCount(subagents),
    deleted ? `${why}; deleted here` : why,
    label,
  ])
  return alignColumns([['ID', 'UPDATED', 'MESSAGES', 'SUB-AGENTS', 'WHERE', 'TITLE'], ...rows], [2, 3]).join('\n')
}
