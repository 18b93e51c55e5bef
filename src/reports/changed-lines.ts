import type { ToolCall } from '../store/model.ts'
import { fields, list, number, text } from '../support/narrow.ts'

export interface ChangedLines {
  additions: number
  deletions: number
}

/** As the tool reported them. A file that was written whole counts as all added. */
export function changedLines({ name, status, input, metadata }: ToolCall): ChangedLines[] {
  if (status !== 'completed') return []
  const diffs = (metadata.filediff ? [metadata.filediff] : list(metadata.files)).map(fields)
  if (diffs.length > 0)
    return diffs.map((diff) => ({ additions: number(diff.additions), deletions: number(diff.deletions) }))
  const written = name === 'write' ? text(fields(input).content) : ''
  return written ? [{ additions: written.replace(/\n$/, '').split('\n').length, deletions: 0 }] : []
}
