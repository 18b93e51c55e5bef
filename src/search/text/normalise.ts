// The form in which texts and terms are compared.
import { fold } from '../../support/text.ts'

/** A range of a text, in UTF-16 units. */
export type Span = [start: number, end: number]

/** Any run of white space counts as one space, so that a phrase is found across lines. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: SQLite stops reading text at a NUL
const GAP = /[\s\x00\ufffe\uffff]{2,}|[^\S ]|[\x00\ufffe\uffff]/g

export function collapseSpace(text: string): string {
  return text.replace(GAP, ' ')
}

export function normalise(text: string): string {
  return fold(collapseSpace(text).toWellFormed())
}

/** What may change its length: a gap, or a character outside ASCII with all that can combine with it. */
const CLUSTER = /[\s\0\ufffe\uffff]{2,}|\P{ASCII}(?:\p{M}|[\u1160-\u11ff\uff9e\uff9f])*/gu

/** Takes spans of `normalise(text)` back to `text`. */
export function originalSpans(text: string, spans: Span[]): Span[] {
  const last = spans.reduce((most, [, end]) => Math.max(most, end), -1)
  const shifts: { normal: Span; original: Span }[] = []
  let lost = 0
  for (const { 0: cluster, index } of text.matchAll(CLUSTER)) {
    if (index - lost > last) break
    const { length } = normalise(cluster)
    if (length === cluster.length) continue
    shifts.push({ normal: [index - lost, index - lost + length], original: [index, index + cluster.length] })
    lost += cluster.length - length
  }

  const original = (offset: number, side: 0 | 1): number => {
    let [low, high] = [0, shifts.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if ((shifts[middle]?.normal[0] ?? 0) <= offset) low = middle + 1
      else high = middle
    }
    const shift = shifts[low - 1]
    if (!shift) return offset
    if (offset >= shift.normal[1]) return shift.original[1] + offset - shift.normal[1]
    return shift.original[offset === shift.normal[0] ? 0 : side]
  }
  return spans.map(([start, end]) => [original(start, 0), original(end, 1)])
}
