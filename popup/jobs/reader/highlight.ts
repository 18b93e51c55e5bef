import { findMatches } from '../../../src/search/query/matches.ts'
import { parseQuery } from '../../../src/search/query/query.ts'
import { escapeMarkup } from '../markup.ts'
import type { Escape } from './markdown.ts'

export function highlighted(text: string): string {
  return `<span bgcolor="#f5c211" bgalpha="40%" weight="bold">${escapeMarkup(text)}</span>`
}

/** Marks what a search matches wherever it stands in a text. */
export function highlighter(typed: string): { escape: Escape; firstMatch(text: string): number } {
  const query = parseQuery(typed)
  if (query.terms.length === 0) return { escape: escapeMarkup, firstMatch: () => -1 }
  return {
    escape(text) {
      let [markup, at] = ['', 0]
      for (const [start, end] of findMatches(text, query)) {
        markup += escapeMarkup(text.slice(at, start)) + highlighted(text.slice(start, end))
        at = end
      }
      return markup + escapeMarkup(text.slice(at))
    },
    firstMatch: (text) => findMatches(text, query, { most: 1 })[0]?.[0] ?? -1,
  }
}
