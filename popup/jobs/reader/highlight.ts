import { findMatches } from '../../../src/search/query/matches.ts'
import { parseQuery } from '../../../src/search/query/query.ts'
import type { Span } from '../../../src/search/text/normalise.ts'
import { escapeMarkup } from '../markup.ts'

export type Matcher = (text: string, most?: number) => Span[]

export function highlighted(text: string): string {
  return `<span bgcolor="#f5c211" bgalpha="40%" weight="bold">${escapeMarkup(text)}</span>`
}

/** The search's own matching, except that words which match side by side are one match. */
export function matcher(sought: string | undefined): Matcher {
  if (!sought) return () => []
  const query = parseQuery(sought)
  return (text, most) => {
    const spans: Span[] = []
    for (const span of findMatches(text, query, { most })) {
      const last = spans.at(-1)
      if (last && query.terms.length > 1 && text.slice(last[1], span[0]) === ' ') last[1] = span[1]
      else spans.push(span)
    }
    return spans
  }
}
