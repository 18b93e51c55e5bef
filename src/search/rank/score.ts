// BM25 at two levels: first every family as one document, and then, for the leaders, their best passage as well.
import { DAY } from '../../support/format.ts'
import { KINDS, kindOf, lengthOf, sessionOf } from '../index/schema.ts'
import type { Query } from '../query/query.ts'
import { type Postings, phrase } from './postings.ts'
import type { Family } from './scope.ts'
import type { Variant, Word } from './variants.ts'

const KIND_WEIGHTS: Record<number, number> = {
  [KINDS.title]: 2,
  [KINDS.prompt]: 1,
  [KINDS.reply]: 1,
  [KINDS.input]: 0.7,
  [KINDS.output]: 0.3,
  [KINDS.secret]: 0.1,
  [KINDS.searchCall]: 0.1,
}
/** BM25's saturation `k` and its weight of length `b`. */
const FAMILY = { k: 1.2, b: 0.6 }
const PASSAGE = { k: 0.5, b: 0.4 }
const USUAL_PASSAGE_LENGTH = 256
const BEST_PASSAGE_WEIGHT = 1.5
const PAIR_WEIGHT = 0.5
const PERIOD_WEIGHT = 2
/** What happened is often told some days later. */
const PERIOD_GRACE = 7 * DAY
/** Recency only breaks near ties. */
const RECENCY = { weight: 0.02, halfLife: 30 * DAY }

function saturated(count: number, relativeLength: number, { k, b }: typeof FAMILY): number {
  return (count * (k + 1)) / (count + k * (1 - b + b * relativeLength))
}

const kindWeight = (id: number): number => KIND_WEIGHTS[kindOf(id)] ?? 0

function addTo<Key>(sums: Map<Key, number>, key: Key, amount: number): void {
  sums.set(key, (sums.get(key) ?? 0) + amount)
}

/** A word, two neighbouring words near each other, or a whole phrase. */
interface Feature {
  variants: Variant[]
  /** Higher for a rarer one. */
  weight: number
}

export interface Scored {
  family: Family
  score: number
  /** Those that match, in no order. */
  passages: ScoredPassage[]
}

interface ScoredPassage {
  id: number
  score: number
  /** How often it has the feature that is being counted. */
  uses: number
}

/** The ids of a family's best passages, best first. A large family has tens of thousands, too many to sort for a few. */
export function bestPassages({ passages }: Scored, most = Infinity): number[] {
  const lowest = new Float64Array(passages.map(({ score }) => score)).sort()[passages.length - most] ?? -Infinity
  const best = passages.filter(({ score }) => score >= lowest).sort((a, b) => b.score - a.score || b.id - a.id)
  return best.slice(0, most).map(({ id }) => id)
}

function addPassageScores(passages: Map<number, ScoredPassage>, variants: Variant[], weight: number): void {
  const using: ScoredPassage[] = []
  for (const variant of variants) {
    for (const id of variant.ids) {
      let passage = passages.get(id)
      if (!passage) {
        passage = { id, score: 0, uses: 0 }
        passages.set(id, passage)
      }
      if (passage.uses === 0) using.push(passage)
      passage.uses += variant.weight
    }
  }
  for (const passage of using) {
    const { id, uses } = passage
    passage.score += weight * kindWeight(id) * saturated(uses, lengthOf(id) / USUAL_PASSAGE_LENGTH, PASSAGE)
    passage.uses = 0
  }
}

export class Scorer {
  readonly #postings: Postings
  readonly #features: Feature[] = []
  readonly #scores = new Map<Family, number>()
  /** For each phrase, the families that have its words in a row. */
  readonly #phraseHolders: Set<Family>[] = []
  readonly #timely: Set<Family>
  readonly #usualPassages: number
  readonly #newest: number

  constructor(postings: Postings, query: Query, words: Map<string, Word>) {
    const { families } = postings.scope
    const { period, terms } = query
    this.#postings = postings
    this.#usualPassages = families.reduce((sum, { passages }) => sum + passages, 0) / families.length
    this.#newest = families.reduce((newest, { last }) => Math.max(newest, last), 0)
    this.#timely = new Set(
      period && families.filter(({ first, last }) => last >= period.since && first < period.until + PERIOD_GRACE),
    )

    for (const { variants } of words.values()) this.#addFeature(variants, 1)
    const sequence = query.words.flatMap((text) => words.get(text) ?? [])
    for (const [at, word] of sequence.entries()) {
      const next = sequence[at + 1]
      if (!next || next === word) continue
      const near = word.spellings.flatMap((a) => next.spellings.map((b) => `NEAR(${phrase(a)} ${phrase(b)}, 2)`))
      if (near.length > 0) this.#addFeature([{ ...postings.matching(near.join(' OR ')), weight: 1 }], PAIR_WEIGHT)
    }
    for (const { pieces, quoted } of terms) {
      if (pieces.length < 2 || !(quoted || terms.length === 1)) continue
      const counts = this.#addFeature([{ ...postings.matching(phrase(pieces.join(' '))), weight: 1 }], 1)
      this.#phraseHolders.push(new Set(counts.keys()))
    }
  }

  /** The families that have any of the words, best first by their counts alone. */
  roughOrder(): Family[] {
    const scored = Array.from(this.#scores, ([family, score]) => ({ family, score: score + this.#periodScore(family) }))
    return this.#sorted(scored).map(({ family }) => family)
  }

  /** Scores a few families in full, best first. */
  rescore(families: Family[]): Scored[] {
    const postings = this.#postings
    const sessions = new Set(families.flatMap(({ sessions }) => sessions))
    const wholes = new Map<Family, number>()
    const passages = new Map<number, ScoredPassage>()
    for (const { variants, weight } of this.#features) {
      const own = variants.map(({ ids, rest, weight }) => ({
        weight,
        ids: rest ? postings.within(families, rest) : ids.filter((id) => sessions.has(sessionOf(id))),
      }))
      this.#addFamilyScores(wholes, this.#count(own), weight)
      addPassageScores(passages, own, weight)
    }

    const byFamily = Map.groupBy(passages.values(), ({ id }) => postings.familyOf(id))
    return this.#sorted(
      families.map((family) => {
        const own = byFamily.get(family) ?? []
        const best = own.reduce((most, { score }) => Math.max(most, score), 0)
        const score = (wholes.get(family) ?? 0) + this.#periodScore(family) + BEST_PASSAGE_WEIGHT * best
        const recency = RECENCY.weight * 0.5 ** ((this.#newest - family.last) / RECENCY.halfLife)
        return { family, score: score * (1 + recency), passages: own }
      }),
    )
  }

  #addFeature(variants: Variant[], importance: number): Map<Family, number> {
    const { families } = this.#postings.scope
    const counts = this.#count(variants)
    // A sample reaches back only so far. Its share of the families since then stands for all of them.
    const reach = Math.min(...variants.map(({ ids, rest }) => (rest ? sessionOf(ids.at(-1) ?? 0) : Infinity)))
    const reached = (all: Family[]): number => all.filter(({ sessions }) => (sessions[0] ?? 0) <= reach).length
    const holders =
      reach === Infinity
        ? counts.size
        : (families.length * reached([...counts.keys()])) / Math.max(1, reached(families))
    const weight = importance * this.#rarity(holders)
    this.#features.push({ variants, weight })
    this.#addFamilyScores(this.#scores, counts, weight)
    return counts
  }

  /** The weights of each family's matching passages, each counted once for a variant. */
  #count(variants: Variant[]): Map<Family, number> {
    const counts = new Map<Family, number>()
    for (const { ids, weight } of variants) {
      for (let at = 0; at < ids.length; ) {
        const first = ids[at] ?? 0
        let sum = 0
        for (let id = first; sessionOf(id) === sessionOf(first); id = ids[++at] ?? -1)
          if (id !== ids[at - 1]) sum += kindWeight(id)
        const family = this.#postings.familyOf(first)
        if (family) addTo(counts, family, sum * weight)
      }
    }
    return counts
  }

  #addFamilyScores(scores: Map<Family, number>, counts: Map<Family, number>, weight: number): void {
    counts.forEach((count, family) => {
      addTo(scores, family, weight * saturated(count, family.passages / this.#usualPassages, FAMILY))
    })
  }

  #rarity(holders: number): number {
    return Math.log(1 + (this.#postings.scope.families.length - holders + 0.5) / (holders + 0.5))
  }

  #periodScore(family: Family): number {
    return this.#timely.has(family) ? PERIOD_WEIGHT * this.#rarity(this.#timely.size) : 0
  }

  /** Those that have every phrase come first. */
  #sorted<Item extends Pick<Scored, 'family' | 'score'>>(items: Item[]): Item[] {
    const hasPhrases = ({ family }: Item): boolean => this.#phraseHolders.every((holders) => holders.has(family))
    items.sort((a, b) => b.score - a.score || newestFirst(a.family, b.family))
    return [...items.filter(hasPhrases), ...items.filter((item) => !hasPhrases(item))]
  }
}

export function newestFirst(a: Family, b: Family): number {
  return b.updated - a.updated || (a.head < b.head ? -1 : 1)
}
