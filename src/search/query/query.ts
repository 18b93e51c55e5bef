// What was typed. Its terms decide whether a session matches exactly, and their words decide its rank.
import { basename } from 'node:path'
import { UsageError } from '../../support/errors.ts'
import { checkQueryLength, fold } from '../../support/text.ts'
import { findPeriod, type Period } from '../../support/when.ts'
import { normalise } from '../text/normalise.ts'
import { isStopWord, punctuationWords, splitHumps, splitWords, standsAlone } from '../text/words.ts'
import { hasFilters } from './filters.ts'
import type { SearchRequest } from './request.ts'

/** What stands between two spaces, or in quotes. */
export interface Term {
  /** Normalised. */
  text: string
  quoted: boolean
  /** As the index cuts it. */
  pieces: string[]
  /** Its runs of punctuation, as the index has them. */
  punctuation: string[]
  /** Whether it is one word and nothing else, so that the index alone can tell where it is. */
  plain: boolean
  /** Those of its words that count for the rank. */
  words: string[]
  /** False for a term such as "the" in a longer query, which alone makes no hit. */
  telling: boolean
}

export interface Query {
  terms: Term[]
  /** The words that count for the rank, in order. In Chinese and the like, each is two characters with a space between. */
  words: string[]
  /** What compounds the words may be: for each word the parts that its capitals show, and its unions with its neighbours. */
  humps: Map<string, string>
  unions: Map<string, string[]>
  /** The time that it names, which is a hint and no filter. */
  period?: Period
}

/**
 * Quotes make a phrase only around whole words; anywhere else they are ordinary characters. A phrase of several words
 * may stand among the marks of a sentence, while `"name":` is code.
 */
export const TERM = /["“„]([^"“”„]+)["”“](?=\s|$)|\(?["“„]([^"“”„\s]+\s[^"“”„]+)["”“][)?!.,;:]*(?=\s|$)|\S+/g

/** The opening quote of a phrase that is still being typed. */
function withoutLoneQuote(word: string): string {
  return /^["“„][^"“”]+$/.test(word) ? word.slice(1) : word
}

/** The mark that ends a question of three words or more, which is no part of its last word. */
const QUESTION_MARK = /\?(?=\s*$)(?<=\S\s+\S+\s+\S*[\p{L}\p{N}]["”“]?\?)/u

function readTerms(typed: string): Pick<Term, 'text' | 'quoted'>[] {
  return Array.from(typed.replace(QUESTION_MARK, '').matchAll(TERM), ([word, alone, phrase = alone]) => ({
    text: normalise(phrase?.trim() ?? withoutLoneQuote(word)),
    quoted: phrase !== undefined,
  })).filter(({ text }) => text.trim() !== '')
}

/** The words and quoted phrases that were typed, normalised, in their order. */
export function termsOf(typed: string): string[] {
  return readTerms(typed).map(({ text }) => text)
}

/** The distinct words of a sentence in any script, normalised, without its punctuation. */
export function wordsOf(sentence: string): string[] {
  const segments = new Intl.Segmenter(undefined, { granularity: 'word' }).segment(normalise(sentence))
  return [...new Set(Array.from(segments).flatMap(({ segment, isWordLike }) => (isWordLike ? segment : [])))]
}

/** One character of Chinese says little, so a run of them is read as overlapping pairs. */
function rankedWords(text: string): string[] {
  return splitWords(text).flatMap((piece, at, pieces) => {
    if (!standsAlone(piece)) return piece
    if (standsAlone(pieces[at + 1])) return `${piece} ${pieces[at + 1]}`
    return standsAlone(pieces[at - 1]) ? [] : piece
  })
}

export function parseQuery(typed: string): Query {
  checkQueryLength(typed)
  const read = readTerms(typed)
  const period = findPeriod(typed)
  const wordsIn = (some: typeof read): string[] => some.flatMap(({ text }) => rankedWords(text))
  const all = wordsIn(read)
  const meaningful = all.filter((word) => !isStopWord(word))
  // "Last March" says when, not what about. A date in digits may well stand in the text.
  const besideTime = new Set(period ? wordsIn(readTerms(period.rest)) : all)
  const topical = meaningful.filter((word) => besideTime.has(word) || /\d/.test(word))
  const words = [topical, meaningful].find(({ length }) => length > 0) ?? all

  const terms = read.map(({ text, quoted }) => {
    const pieces = splitWords(text)
    const own = rankedWords(text).filter((word) => words.includes(word))
    const plain = pieces[0] === text
    const telling = quoted || own.length > 0 || pieces.length === 0
    return { text, quoted, pieces, punctuation: punctuationWords(text), plain, words: own, telling }
  })
  const unions = new Map<string, string[]>()
  for (const [at, word] of all.entries()) {
    const joined = [all[at - 1]?.concat(word), all[at + 1] && word + all[at + 1]]
    unions.set(word, [...(unions.get(word) ?? []), ...joined.flatMap((union) => union ?? [])])
  }
  const humps = new Map((typed.match(/[A-Za-z0-9]+/g) ?? []).map((word) => [fold(word), fold(splitHumps(word))]))
  return { terms, words, humps, unions, period }
}

/** With nothing to find, a request stands for all that its filters keep, and one for a file shows where it is named. */
export function queryOf(request: SearchRequest): Query {
  const file = basename(request.file?.trim() ?? '')
  const query = parseQuery(request.query.trim() === '' && file ? `"${file}"` : request.query)
  if (query.terms.length === 0 && !hasFilters(request))
    throw new UsageError('The search is empty; type something to find.')
  return query
}

export function parsePattern(source: string): RegExp {
  checkQueryLength(source)
  if (source === '') throw new UsageError('The pattern is empty; type something to find.')
  try {
    // Unicode mode refuses escapes that people do write, such as \- and \", so it is on only where it is asked for.
    return new RegExp(source, /\\[pPu]\{|[\u{10000}-\u{10ffff}]/u.test(source) ? 'imu' : 'im')
  } catch (error) {
    throw new UsageError(
      `${error instanceof Error ? error.message : error}; mend the pattern, or search for it as plain text.`,
    )
  }
}
