// Whether a family matches exactly, closely or not at all. The index settles a plain word, and the store all else.
import type { Query, Term } from '../query/query.ts'
import { type Closeness, EXACT } from '../query/request.ts'
import { normalise } from '../text/normalise.ts'
import { isStopWord, standsAlone } from '../text/words.ts'
import { type Postings, phrase } from './postings.ts'
import type { PassageReader } from './reader.ts'
import type { Family } from './scope.ts'
import type { Variant, Word } from './variants.ts'

/** Beyond so many words that start or end with a piece of a term, looking them up takes longer than reading. */
const MOST_EXPANSIONS = 1000
const MOST_PAIRS = 200
const FEW_CANDIDATES = 500
/** So few passages are read sooner than they are narrowed down. */
const FEW_TO_READ = 20

function cached<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const values = new Map<Key, Value>()
  return (key) => {
    if (!values.has(key)) values.set(key, compute(key))
    return values.get(key) as Value
  }
}

export class Judge {
  readonly #postings: Postings
  readonly #reader: PassageReader
  readonly #words: Map<string, Word>
  /** Those that are quickest to rule a family out come first. */
  readonly #terms: Term[]
  readonly #holders = cached(({ ids }: Variant) => new Set(ids.map((id) => this.#postings.familyOf(id))))
  readonly #candidates = cached((term: Term) => this.#findCandidates(term))
  /** Terms whose candidates are known, and then say all. */
  readonly #narrowed = new Set<Term>()

  constructor(postings: Postings, reader: PassageReader, query: Query, words: Map<string, Word>) {
    this.#postings = postings
    this.#reader = reader
    this.#words = words
    this.#terms = query.terms.toSorted((a, b) => b.text.length - a.text.length)
  }

  readonly isExact = cached((family: Family): boolean => {
    const mayHold = (word: Word): boolean => word.broad || this.#holdsAsTyped(family, word)
    return this.#words.values().every(mayHold) && this.#terms.every((term) => this.#holds(family, term))
  })

  /** It needs each quoted phrase, and all the words of at least one term, so that nonsense finds nothing. */
  isClose(family: Family): boolean {
    const hasWordsOf = (term: Term): boolean => {
      const words = term.words.flatMap((text) => this.#words.get(text) ?? [])
      // Single letters among punctuation, as in `(a+b)`, are no words.
      if (words.length === 0 || (!term.plain && words.every(({ text }) => /^[a-z0-9]{1,2}$/.test(text)))) return false
      const present = words.filter((word) => this.#variantIn(family, word)).length
      // In Chinese a term is a whole sentence, and half of its pairs of characters span two words.
      return present >= (words.some(({ text }) => text.includes(' ')) ? words.length / 2 : words.length)
    }
    return this.#terms.every((term) => !term.quoted || this.#holds(family, term)) && this.#terms.some(hasWordsOf)
  }

  closeness(family: Family): Closeness {
    if (this.isExact(family)) return EXACT
    const closeness: Closeness = { match: 'close', changed: [], missing: [] }
    const { changed, missing } = closeness
    for (const word of this.#words.values()) {
      const variant = this.#variantIn(family, word)
      if (variant?.instead) changed.push({ typed: word.text, found: variant.instead })
      else if (!variant && !this.#holdsAsPart(family, word)) missing.push(word.text.replace(' ', ''))
    }
    if (changed.length + missing.length > 0) return closeness

    // Every word that counts is there, so what differs is punctuation, or a word such as "the".
    const lacking = this.#terms.filter((term) => !this.#holds(family, term))
    const worthNaming = lacking.filter(({ text }) => !isStopWord(text))
    for (const { text, words, pieces } of worthNaming.length > 0 ? worthNaming : lacking) {
      const found = (words.some((word) => word.includes(' ')) ? pieces : words).join(' ')
      // Words that only stand far apart are no other form of the term.
      const isInRow = (row: string): boolean => !row.includes(' ') || this.#postings.withPhrase(family, row).length > 0
      if (words.some((word) => this.#words.has(word)) && isInRow(found)) changed.push({ typed: text, found })
      else missing.push(text)
    }
    return closeness
  }

  /** The family's passages that hold a term, found as they are asked for. One may come twice. */
  *passagesWith(family: Family, term: Term): Generator<number> {
    const isIn = (id: number): boolean => normalise(this.#reader.read(id)?.searched ?? '').includes(term.text)
    const confirmed = (ids: number[]): Iterable<number> => (term.plain ? ids : ids.values().filter(isIn))
    // As whole words it is quick to find, and that is how most families have it.
    if (term.pieces.length > 0 && !this.#narrowed.has(term))
      yield* confirmed(this.#postings.withPhrase(family, term.pieces.join(' ')))
    const candidates = this.#candidates(term)
    if (candidates) this.#narrowed.add(term)
    if (candidates) yield* confirmed(candidates.get(family) ?? [])
    else for (const id of this.#postings.within([family])) if (this.#reader.mayHold(id, term.text) && isIn(id)) yield id
  }

  #holds(family: Family, term: Term): boolean {
    const word = term.plain ? this.#words.get(term.text) : undefined
    if (word && this.#holdsAsTyped(family, word)) return true
    return (!word || word.broad) && !this.passagesWith(family, term).next().done
  }

  /** Part of a word that is too common to look up has no variants, and may be there all the same. */
  #holdsAsPart(family: Family, { text, broad, variants }: Word): boolean {
    return broad && variants.length === 0 && this.#terms.some((term) => term.text === text && this.#holds(family, term))
  }

  #holdsAsTyped(family: Family, { variants }: Word): boolean {
    return variants.some((variant) => !variant.instead && this.#holders(variant).has(family))
  }

  /** One that is as typed, if there is any. */
  #variantIn(family: Family, word: Word): Variant | undefined {
    const isThere = (variant: Variant): boolean =>
      this.#holders(variant).has(family) ||
      (!!variant.rest && this.#postings.within([family], variant.rest, 1).length > 0)
    const { variants } = word
    return (
      variants.find((variant) => !variant.instead && isThere(variant)) ??
      variants.find((variant) => variant.instead && isThere(variant))
    )
  }

  /** The passages that may hold a term, or undefined if the index cannot narrow them. */
  #findCandidates(term: Term): Map<Family | undefined, number[]> | undefined {
    const ids = this.#withPieces(term) ?? this.#withPunctuation(term)
    const inOrder = ids && [...ids].sort((a, b) => a - b)
    return inOrder && Map.groupBy(inOrder, (id) => this.#postings.familyOf(id))
  }

  /** Each of a term's runs may be part of a longer one. */
  #withPunctuation({ punctuation }: Term): Set<number> | undefined {
    const postings = this.#postings
    let ids: Set<number> | undefined
    for (const run of punctuation.toSorted((a, b) => b.length - a.length)) {
      if (ids && ids.size <= FEW_CANDIDATES) break
      const having = new Set(postings.withAny(postings.vocabulary.containing(run)))
      ids = ids?.intersection(having) ?? having
    }
    return ids
  }

  /** A term's first piece may be the end of a longer word, and its last piece the start of one. */
  #withPieces({ pieces, text }: Term): Iterable<number> | undefined {
    if (pieces.length === 0) return undefined
    const postings = this.#postings
    const expansions = (at: number): string[] => {
      const piece = pieces[at] ?? ''
      const atStart = at > 0 || !text.startsWith(piece)
      const atEnd = at < pieces.length - 1 || !text.endsWith(piece)
      if (standsAlone(piece) || (atStart && atEnd)) return [piece]
      return postings.vocabulary.containing(piece, { atStart, atEnd, most: MOST_EXPANSIONS })
    }
    const middle = pieces.slice(1, -1).join(' ')
    const withMiddle = middle ? postings.matching(phrase(middle)).ids : undefined
    if (withMiddle && withMiddle.length <= FEW_TO_READ) return withMiddle
    const [firsts, lasts] = [expansions(0), expansions(pieces.length - 1)]

    // Each of these is a list of phrases, of which a candidate must have one.
    let tests = [firsts, lasts]
    if (pieces.length === 1) tests = [firsts]
    else if (middle) tests = [firsts.map((word) => `${word} ${middle}`), lasts.map((word) => `${middle} ${word}`)]
    else if (firsts.length * lasts.length <= MOST_PAIRS) tests = [firsts.flatMap((a) => lasts.map((b) => `${a} ${b}`))]
    tests = tests.filter(({ length }) => length <= MOST_EXPANSIONS).sort((a, b) => a.length - b.length)

    const [first = middle ? [middle] : undefined, second] = tests
    if (!first) return undefined
    let ids = new Set(postings.withAny(first))
    if (second && ids.size > FEW_CANDIDATES) ids = ids.intersection(new Set(postings.withAny(second)))
    return ids
  }
}
