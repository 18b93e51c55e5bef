import { UsageError } from '../support/errors.ts'
import { checkQueryLength, fold } from '../support/text.ts'

/** A range of a text, in UTF-16 units. */
export type Span = [start: number, end: number]

export interface Query {
  /** What a text must all contain, once both are normalised. None for a pattern. */
  terms: string[]
  matches(text: string): boolean
  /** Where it matches, for highlighting; the first is the best place to show. */
  spans(text: string): Span[]
}

/** Any run of white space counts as one space, so that a phrase is found across lines. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: SQLite stops reading text at a NUL
const GAP = /[\s\x00\ufffe\uffff]{2,}|[^\S ]|[\x00\ufffe\uffff]/g

export function collapseSpace(text: string): string {
  return text.replace(GAP, ' ')
}

/** The form in which texts and terms are compared, and indexed. */
export function normalise(text: string): string {
  return fold(collapseSpace(text).toWellFormed())
}

/** Quotes make a phrase only around whole words; anywhere else they are ordinary characters. */
const TERM = /["“„]([^"“”„]+)["”“](?=\s|$)|\S+/g
const MOST_SPANS = 20

/** The words and quoted phrases that were typed, normalised, in their order. */
export function termsOf(typed: string): string[] {
  const terms = Array.from(typed.matchAll(TERM), ([word, phrase]) => phrase?.trim() ?? withoutLoneQuote(word))
  return terms.map(normalise).filter((term) => term.trim() !== '')
}

/** The distinct words of a sentence in any script, normalised, without its punctuation. */
export function wordsOf(sentence: string): string[] {
  const segments = new Intl.Segmenter(undefined, { granularity: 'word' }).segment(normalise(sentence))
  return [...new Set(Array.from(segments).flatMap(({ segment, isWordLike }) => (isWordLike ? segment : [])))]
}

export function parseQuery(typed: string, regex = false): Query {
  checkQueryLength(typed)
  if (regex) return patternQuery(typed)

  const terms = [...new Set(termsOf(typed))].sort((a, b) => b.length - a.length)
  if (terms.length === 0) throw new UsageError('The search is empty; type something to find.')
  const singleWords = terms.flatMap((term) => term.split(' '))
  return {
    terms,
    matches(text) {
      // Nearly every text lacks one of the words, and that can be seen without the cost of collapsing its spaces.
      const folded = fold(text.toWellFormed())
      if (!singleWords.every((word) => folded.includes(word))) return false
      const normal = normalise(text)
      return terms.every((term) => normal.includes(term))
    },
    spans: (text) => termSpans(text, terms),
  }
}

/** The opening quote of a phrase that is still being typed. */
function withoutLoneQuote(word: string): string {
  return /^["“„][^"“”]+$/.test(word) ? word.slice(1) : word
}

function termSpans(text: string, terms: string[]): Span[] {
  const normal = normalise(text)
  const aligned = normal === text.toLowerCase() && normal.length === text.length
  const spans: Span[] = []
  for (const term of terms) {
    let at = normal.indexOf(term)
    for (let count = 0; at >= 0 && count < MOST_SPANS; count++, at = normal.indexOf(term, at + term.length)) {
      const end = at + term.length
      spans.push(aligned ? [at, end] : [originalOffset(text, at), originalOffset(text, end - 1, 'after')])
      if (!aligned && text.length > 2000) break
    }
  }
  return spans
}

/** Normalising changes lengths. This finds, by halving, the character of `text` that became the one at `offset`. */
function originalOffset(text: string, offset: number, side: 'before' | 'after' = 'before'): number {
  const startsCharacter = (index: number): boolean =>
    !/[\udc00-\udfff]|[\u0300-\u036f]|\u3099|\u309a/.test(text[index] ?? '') &&
    !/^\s\s$/.test(text.slice(index - 1, index + 1))
  let [low, high, passed] = [0, text.length, 0]
  for (;;) {
    let middle = (low + high) >> 1
    while (middle > low && !startsCharacter(middle)) middle--
    if (middle === low) for (middle++; middle < high && !startsCharacter(middle); ) middle++
    if (middle >= high) return side === 'before' ? low : high
    const length = normalise(text.slice(low, middle)).length
    if (passed + length <= offset) [low, passed] = [middle, passed + length]
    else high = middle
  }
}

function patternQuery(source: string): Query {
  if (source === '') throw new UsageError('The pattern is empty; type something to find.')
  let pattern: RegExp
  try {
    // Unicode mode refuses escapes that people do write, such as \- and \", so it is on only where it is asked for.
    pattern = new RegExp(source, /\\[pPu]\{|[\u{10000}-\u{10ffff}]/u.test(source) ? 'imu' : 'im')
  } catch (error) {
    throw new UsageError(
      `${error instanceof Error ? error.message : error}; mend the pattern, or search for it as plain text.`,
    )
  }
  return {
    terms: [],
    matches: (text) => pattern.test(text),
    spans(text) {
      const match = pattern.exec(text)
      return match ? [[match.index, match.index + match[0].length]] : []
    },
  }
}
