import { plural } from '../support/format.ts'
import { oneLine, printable } from '../support/text.ts'
import type { Closeness, Group, Hit } from './query/request.ts'

const NAMED = 5

/** Where a hit is, in a few words: `assistant`, `shell input`, `title`. */
export function hitKind({ source, role, tool, reverted, queued }: Hit): string {
  const kind = tool ? source.replace('tool', oneLine(tool, 40)) : (role ?? source)
  if (queued) return `${kind}, queued`
  return reverted ? `${kind}, reverted` : kind
}

/** For a list that shows a session's title anyway: its best hit besides that. */
export function hitBesideTitle({ session, hits }: Group): Hit | undefined {
  return hits.find(({ source, sessionId }) => source !== 'title' || sessionId !== session.id)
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

/** What keeps a close result from being exact: `lacks "redis"; has "cache" for "cahce"`. Undefined for an exact one. */
export function differences({ match, changed, missing }: Closeness): string | undefined {
  if (match === 'exact') return undefined
  const quoted = (word: string): string => `"${oneLine(word, 60)}"`
  return [
    missing.length > 0 && `lacks ${missing.map(quoted).join(', ')}`,
    changed.length > 0 &&
      `has ${changed.map(({ typed, found }) => `${quoted(found)} for ${quoted(typed)}`).join(', ')}`,
  ]
    .filter(Boolean)
    .join('; ')
}

export const NOTHING_FOUND = 'Nothing matches.'

/** `commands` search each of the other stores. */
export function otherStoresNote(commands: string[]): string | undefined {
  if (commands.length === 0) return undefined
  const heading = `No exact match here, but this account has ${plural(commands.length, 'other store')}; search with:`
  return [heading, ...commands.map((command) => `  ${printable(command)}`)].join('\n')
}
