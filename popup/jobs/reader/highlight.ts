import { escapeMarkup } from '../markup.ts'
import type { Escape } from './markdown.ts'

export function highlighted(text: string): string {
  return `<span bgcolor="#f5c211" bgalpha="40%" weight="bold">${escapeMarkup(text)}</span>`
}

/** Marks the words and quoted phrases of a search wherever they stand in a text. */
export function highlighter(query: string): { escape: Escape; firstMatch(text: string): number } {
  const terms = [...query.matchAll(/"([^"]+)"|([^\s"]+)/g)].map(([, phrase, word]) => phrase ?? word ?? '')
  if (terms.length === 0) return { escape: escapeMarkup, firstMatch: () => -1 }
  const literals = terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&'))
  const pattern = new RegExp(`(${literals.join('|')})`, 'iu')
  return {
    escape: (text) =>
      text
        .split(pattern)
        .map((piece, index) => (index % 2 === 1 ? highlighted(piece) : escapeMarkup(piece)))
        .join(''),
    firstMatch: (text) => text.search(pattern),
  }
}
