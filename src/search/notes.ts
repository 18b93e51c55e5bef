import { plural } from '../support/format.ts'
import { oneLine } from '../support/text.ts'
import type { Hit } from './request.ts'

const NAMED = 5

/** Where a hit is, in a few words: `assistant`, `shell input`, `title`. */
export function hitKind({ source, role, tool, reverted }: Hit): string {
  const kind = tool ? source.replace('tool', oneLine(tool, 40)) : (role ?? source)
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
