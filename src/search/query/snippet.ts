import { MASK } from '../../support/secrets.ts'
import { printable } from '../../support/text.ts'
import { collapseSpace, type Span } from '../text/normalise.ts'
import type { PassageKind } from '../text/passages.ts'
import type { Snippet } from './request.ts'

const BEFORE = 50
const LENGTH = 180
/** Only a pattern can match more than a query is long. */
const LONGEST_MATCH = 2000
const LONGEST_LINK = 500

/** Fences, the marks that start a line, bold, code, and all of a link but its text. `__` is more often Python. */
const MARKDOWN =
  /^ *```.*|^ *(?:#{1,6}|>|[-*+](?: \[[ x]\])?) +|^[-|: ]{4,}$|(?<![\w/*])\*\*(?=[^\s/*])|(?<=[^\s/*])\*\*(?![\w/*])|`+|\[(?=[^[\]\n]{1,200}\]\((?:https?:|[./#]))|\]\((?:https?:|[./#])[^)\s]*\)/gm

/** The match that is followed closely by the most different ones. */
function bestStart(text: string, spans: Span[]): number | undefined {
  let best: { start: number; worth: number } | undefined
  for (const [at, [start]] of spans.entries()) {
    const near = spans.slice(at, at + 20).filter(([from]) => from < start + LENGTH - BEFORE)
    const different = new Set(near.map((span) => text.slice(...span).toLowerCase()))
    const worth = [...different].join('').length
    if (!best || worth > best.worth) best = { start, worth }
  }
  return best?.start
}

function windowOf(text: string, spans: Span[]): Span {
  // A match inside a secret is not in the masked text.
  const focus = bestStart(text, spans) ?? Math.max(0, text.indexOf(MASK))
  let start = Math.max(0, focus - BEFORE)
  if (start > 0) start += text.slice(start, focus).search(/(?<=\s)\S|$/) % (focus - start)
  const end = Math.min(text.length, start + LENGTH)
  const across = (at: number): Span | undefined => spans.find(([from, to]) => from < at && at < to)
  return [across(start)?.[0] ?? start, Math.min(across(end)?.[1] ?? end, start + LONGEST_MATCH)]
}

/**
 * Where the marks are that begin in a stretch. They are read on past its end, which may cut a link in two. An address
 * that holds a match has to stay, and loses only the bracket before it.
 */
function marksIn(text: string, [start, end]: Span, spans: Span[]): Span[] {
  return Array.from(text.slice(start, end + LONGEST_LINK).matchAll(MARKDOWN), ({ 0: mark, index }): Span => {
    const [from, to] = [start + index, start + index + mark.length]
    const isMatched = spans.some((span) => span[0] < to && from < span[1])
    return [from, isMatched ? from + Number(mark.startsWith(']')) : to]
  }).filter(([from]) => from < end)
}

/** The stretch of a passage that shows most of its matches, none of them cut. `spans` are in order. */
export function makeSnippet(text: string, spans: Span[], source: PassageKind): Snippet {
  const [start, end] = windowOf(text, spans)
  const marks = source === 'conversation' ? marksIn(text, [start, end], spans) : []
  const unmarked = (from: number, to: number): string => {
    let [kept, at] = ['', from]
    for (const [markStart, markEnd] of marks) {
      if (markStart < at || markStart >= to) continue
      kept += text.slice(at, markStart)
      at = markEnd
    }
    return kept + text.slice(at, to)
  }

  const pieces: Snippet = []
  const add = (piece: string, match: boolean): unknown =>
    piece && pieces.push({ text: printable(collapseSpace(piece)), match })
  if (start > 0) add('…', false)
  let at = start
  for (const [from, to] of spans.filter(([from, to]) => to > start && from < end)) {
    add(unmarked(at, from), false)
    at = Math.min(to, end)
    add(text.slice(from, at), true)
  }
  add(unmarked(at, end), false)
  if (end < text.length) add('…', false)
  return pieces
}

export function snippetText(snippet: Snippet, highlight: (match: string) => string = (match) => match): string {
  return snippet.map(({ text, match }) => (match ? highlight(text) : text)).join('')
}

/** For a narrow list: the same with at most about `leadIn` characters before the first match. */
export function fromFirstMatch(snippet: Snippet, leadIn: number): Snippet {
  const first = snippet.findIndex(({ match }) => match)
  const lead = [...snippetText(snippet.slice(0, first))]
  if (first < 0 || lead.length <= leadIn) return snippet
  return [{ text: `…${lead.slice(-leadIn).join('').replace(/^\S* /, '')}`, match: false }, ...snippet.slice(first)]
}
