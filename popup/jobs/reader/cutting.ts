import { formatCount } from '../../../src/support/format.ts'
import { truncate } from '../../../src/support/text.ts'
import { escapeMarkup } from '../markup.ts'
import { bounded } from './bounded.ts'
import type { Matcher } from './highlight.ts'
import type { Block, Code } from './markdown.ts'
import { type Piece, remark } from './rows.ts'
import type { Colour } from './syntax.ts'

/** How pieces are made for one request. */
export interface Style {
  colour: Colour
  match: Matcher
}

export const LONGEST_TEXT = 24_000
export const LONGEST_OUTPUT = 6000
const MOST_EXCERPTS = 100
const AROUND_MATCH = 100

/** Code blocks joined into one card. */
export function card(blocks: Omit<Code, 'kind'>[]): Block[] {
  return blocks.flatMap((block, index) =>
    bounded({ kind: 'code', ...block, joint: index > 0 ? '\n' : undefined, goesOn: index < blocks.length - 1 }),
  )
}

/** The lines that match from `start` on, so that what is cut can still be found. */
function excerpts(text: string, start: number, match: Matcher): Piece[] {
  const rest = text.slice(start)
  const lines: string[] = []
  let shownTo = 0
  const spans = match(rest, MOST_EXCERPTS + 1)
  for (const [from, to] of spans.slice(0, MOST_EXCERPTS)) {
    if (to <= shownTo) continue
    const before = rest.slice(Math.max(shownTo, from - AROUND_MATCH), from).replace(/^.*\n/s, '')
    const after = rest.slice(to, to + AROUND_MATCH).replace(/\n.*/s, '')
    lines.push(`… ${before}${rest.slice(from, to)}${after}`)
    shownTo = to + after.length
  }
  if (lines.length === 0) return []
  const more = spans.length > MOST_EXCERPTS ? [remark('Further matches in this text are left out.')] : []
  return [...card([{ markup: escapeMarkup(lines.join('\n')) }]), ...more]
}

/** Long text is cut to its start, followed by the later lines that hold what is sought. */
export function cut(
  text: string,
  limit: number,
  { match }: Style,
  render: (text: string) => Piece[],
  whole = 'Transcript.md',
): Piece[] {
  if (text.length <= limit) return render(text)
  // Between words, so that no match is cut in two.
  const inWord = /\S{0,80}$/.exec(text.slice(limit - 81, limit - 1))?.[0].length ?? 0
  const shown = truncate(text, limit - inWord)
  const note = `Cut to ${formatCount(shown.length)} of ${formatCount(text.length)} characters; ${whole} has them all.`
  return [...render(shown), remark(note), ...excerpts(text, shown.length - 1, match)]
}

/** Text as it is, in a card. */
export function verbatim(text: string, style: Style, what: string): Piece[] {
  if (!text.trim()) return []
  const render = (shown: string): Piece[] =>
    card([{ markup: escapeMarkup(shown), copy: text.length <= LONGEST_OUTPUT ? { what, text } : undefined }])
  return cut(text.trimEnd(), LONGEST_OUTPUT, style, render)
}
