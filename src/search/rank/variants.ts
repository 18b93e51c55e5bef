// What may stand for each word of a query. A word of the vocabulary counts only through passages that the request may
// see, so no other project and no secret has a say in it.
import type { Query } from '../query/query.ts'
import { formPrefix, isStopWord, slipBetween, splitsOf, stem } from '../text/words.ts'
import { type Postings, phrase, type Sample } from './postings.ts'

const FORM_WEIGHT = 0.7
const INSIDE_WEIGHT = 0.3
/** A word that is one letter off is often just another word, as `core` is beside `chore`. */
const EDIT_WEIGHT = 0.5
/** A shorter word is inside too many others for that to mean anything. */
const SHORTEST_INSIDE = 3
const SHORTEST_TYPO = 4
const MOST_SPELLINGS = 3

export interface Variant extends Sample {
  weight: number
  /** What was found in place of the word. Absent where the word is there as it was typed, if only inside another. */
  instead?: string
}

export interface Word {
  text: string
  variants: Variant[]
  /** Its main spellings, with which it is looked for near its neighbours. */
  spellings: string[]
  /** Whether it may be in passages that no variant names. */
  broad: boolean
  /** Whether it is nowhere, and was taken for a typo. */
  corrected: boolean
}

function otherForms(postings: Postings, word: string): string[] {
  const [prefix, root] = [formPrefix(word), stem(word)]
  if (prefix === undefined) return []
  return postings.vocabulary
    .containing(prefix, { atStart: true })
    .filter((other) => other !== word && other.length < root.length + 9 && stem(other) === root)
}

/** The one word that was most likely meant: a swap of two letters before any other slip, and then the most used. */
function correction(postings: Postings, word: string): string | undefined {
  if (word.length < SHORTEST_TYPO || /\d/.test(word)) return undefined
  // One slip leaves one of the two ends as it was.
  const half = word.length >> 1
  const start = postings.vocabulary.containing(word.slice(0, half), { atStart: true })
  const end = postings.vocabulary.containing(word.slice(half + 1), { atEnd: true })
  const slips = word.length > SHORTEST_TYPO ? ['swap', 'edit'] : ['swap']
  return [...new Set([...start, ...end])]
    .map((meant) => ({ meant, slip: slips.indexOf(slipBetween(word, meant) ?? '') }))
    .filter(({ slip }) => slip >= 0)
    .map((candidate) => ({ ...candidate, uses: postings.uses(candidate.meant).ids.length }))
    .filter(({ uses }) => uses > 0)
    .sort((a, b) => a.slip - b.slip || b.uses - a.uses)[0]?.meant
}

/** Undefined for a mistyped stop word, which is left out like the word that was meant. */
function expand(postings: Postings, query: Query, text: string): Word | undefined {
  const word: Word = { text, variants: [], spellings: [], broad: false, corrected: false }
  const add = (sample: Sample, weight: number, instead?: string): boolean =>
    sample.ids.length > 0 && word.variants.push({ ...sample, weight, instead }) > 0
  const addSpelling = (spelling: string, weight: number): void => {
    if (add(postings.uses(spelling), weight, spelling.includes(text) ? undefined : spelling))
      word.spellings.push(spelling)
  }
  const isSampled = (): boolean => word.variants.some(({ rest, instead }) => rest && !instead)

  if (text.includes(' ')) {
    add(postings.matching(phrase(text)), 1)
    return { ...word, broad: isSampled() }
  }
  addSpelling(text, 1)
  const isCommon = isSampled()
  const forms = otherForms(postings, text)
  for (const form of forms) addSpelling(form, FORM_WEIGHT)

  const isFound = word.variants.length > 0
  const longer = (): string[] =>
    postings.vocabulary.containing(text).filter((other) => other !== text && !forms.includes(other))
  const inside = isCommon || (isFound && text.length < SHORTEST_INSIDE) ? undefined : postings.allUses(longer())
  if (inside) add({ ids: inside }, isFound ? INSIDE_WEIGHT : 1)

  const splits = new Set([query.humps.get(text) ?? text, ...(isCommon ? [] : splitsOf(text))])
  for (const split of splits) if (split !== text) add(postings.matching(phrase(split)), 1, split)
  for (const union of query.unions.get(text) ?? []) add(postings.uses(union), 1)
  word.broad = !inside || isSampled()

  const meant = word.variants.length > 0 || word.broad ? undefined : correction(postings, text)
  if (meant !== undefined) {
    if (isStopWord(meant) && query.words.length > 1) return undefined
    word.corrected = true
    const trust = slipBetween(text, meant) === 'swap' ? 1 : EDIT_WEIGHT
    addSpelling(meant, trust)
    for (const form of otherForms(postings, meant)) addSpelling(form, trust * FORM_WEIGHT)
  }
  word.spellings.splice(word.variants[0]?.rest ? 1 : MOST_SPELLINGS)
  return word
}

export function expandWords(postings: Postings, query: Query): Map<string, Word> {
  const words = [...new Set(query.words)].flatMap((text) => expand(postings, query, text) ?? [])
  return new Map(words.map((word) => [word.text, word]))
}
