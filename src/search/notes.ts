import { plural } from '../support/format.ts'
import { oneLine } from '../support/text.ts'
import { parseQuery } from './query.ts'
import type { Hit } from './request.ts'

const NAMED = 5

/** Where a hit is, in a few words: `assistant`, `shell input`, `title`. */
export function hitKind({ source, role, tool, reverted, queued }: Hit): string {
  const kind = tool ? source.replace('tool', oneLine(tool, 40)) : (role ?? source)
  if (queued) return `${kind}, queued`
  return reverted ? `${kind}, reverted` : kind
}

export function skippedNote(skipped: string[]): string | undefined {
  if (skipped.length === 0) return undefined
  const ids = skipped
    .slice(0, NAMED)
    .map((id) => oneLine(id))
    .join(', ')
  return `Skipped ${plural(skipped.length, 'message')}, unreadable or over 100 MB: ${ids}${skipped.length > NAMED ? ', …' : '.'}`
}

export const CUT_OUTPUT_NOTE = 'Of output that OpenCode cut, only the part in the store was searched.'

export function nothingFound({ query = '', regex }: { query?: string; regex?: boolean }): string {
  const hasSeveral = !regex && query.trim() !== '' && parseQuery(query).terms.length > 1
  return hasSeveral
    ? 'Nothing matches. The words must all be in one part of one message, so try fewer.'
    : 'Nothing matches.'
}
