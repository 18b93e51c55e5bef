// Where a query matches in one text.
import { normalise, originalSpans, type Span } from '../text/normalise.ts'
import { formPrefix, splitsOf, stem } from '../text/words.ts'
import { parseQuery, type Query } from './query.ts'
import type { Closeness } from './request.ts'

export interface MatchOptions extends Partial<Pick<Closeness, 'match' | 'changed'>> {
  /** Only the terms as they were typed. */
  exact?: boolean
  /** The most spans for each way of matching a word. */
  most?: number
}

const LETTER = /[\p{L}\p{N}]/u
/** A shorter word is inside too many others to be worth showing there, if it also stands alone. */
const SHORTEST_INSIDE = 4

/**
 * The spans of `text` that the search counts as matches, in order and never overlapping: in any letter case, with or
 * without accents, and in other forms. Pass a result as `options` to include the corrections that it was found with.
 */
export function findMatches(text: string, query: string | Query, options: MatchOptions = {}): Span[] {
  const { terms } = typeof query === 'string' ? parseQuery(query) : query
  const { exact, match, changed = [], most = Infinity } = options
  const normal = normalise(text)
  const found: Span[][] = []
  const add = (spans: Iterable<Span>): number => found.push(Iterator.from(spans).take(most).toArray())

  for (const term of terms.filter(({ telling }) => telling)) {
    const isHeld = normal.includes(term.text)
    if (isHeld) add(asTyped(normal, term.text))
    if (exact || term.quoted || (!term.plain && (isHeld || match === 'exact'))) continue
    for (const word of term.words) {
      if (!term.plain) add(asTyped(normal, word.replace(' ', '')))
      add(forms(normal, word))
      for (const split of splitsOf(word)) add(apart(normal, split).filter((span) => isWhole(normal, span)))
    }
  }
  for (const change of changed) {
    add(apart(normal, change.found))
    add(forms(normal, change.found))
  }
  return merged(originalSpans(text, found.flat()))
}

function isWhole(normal: string, [start, end]: Span): boolean {
  return !LETTER.test(`${normal[start - 1] ?? ''}${normal[end] ?? ''}`)
}

function* occurrences(normal: string, needle: string): Generator<Span> {
  for (let at = normal.indexOf(needle); at >= 0; at = normal.indexOf(needle, at + needle.length))
    yield [at, at + needle.length]
}

function asTyped(normal: string, needle: string): Iterable<Span> {
  const whole = (span: Span): boolean => isWhole(normal, span)
  const isShort = needle.length < SHORTEST_INSIDE && /^[a-z]+$/.test(needle)
  const all = occurrences(normal, needle)
  return isShort && occurrences(normal, needle).some(whole) ? all.filter(whole) : all
}

function* forms(normal: string, word: string): Generator<Span> {
  const [prefix, root] = [formPrefix(word), stem(word)]
  if (prefix === undefined) return
  for (const [start, end] of occurrences(normal, prefix)) {
    const span: Span = [start, end + normal.slice(end, end + 12).search(/[^a-z]|$/)]
    if (isWhole(normal, span) && stem(normal.slice(...span)) === root) yield span
  }
}

/** The words in a row, with anything but letters between them. */
function* apart(normal: string, words: string): Generator<Span> {
  const [first = '', ...others] = words.split(' ')
  if (first === '' || !others.every((word) => normal.includes(word))) return
  for (const [start, firstEnd] of occurrences(normal, first)) {
    let end = firstEnd
    const follows = (word: string): boolean => {
      while (end < normal.length && !normal.startsWith(word, end) && !LETTER.test(normal[end] ?? '')) end++
      end += word.length
      return normal.endsWith(word, end) && end <= normal.length
    }
    if (others.every(follows)) yield [start, end]
  }
}

function merged(spans: Span[]): Span[] {
  const kept: Span[] = []
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    const last = kept.at(-1)
    if (last && start < last[1]) last[1] = Math.max(last[1], end)
    else kept.push([start, end])
  }
  return kept
}
