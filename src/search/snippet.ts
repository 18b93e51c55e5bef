import { MASK, maskSecrets } from '../support/secrets.ts'
import { printable } from '../support/text.ts'
import { collapseSpace, type Query, type Span } from './query.ts'

/** One printable line, in pieces; those that matched are marked. */
export type Snippet = { text: string; match: boolean }[]

const BEFORE = 50
const LENGTH = 180

export function makeSnippet(whole: string, query: Query, masked: boolean): Snippet {
  // Masked before it is cut: half a secret is no longer recognisable.
  const text = masked ? maskSecrets(whole) : whole
  const spans = query.spans(text)
  const focus = spans[0]?.[0] ?? Math.max(0, text.indexOf(MASK))

  let start = Math.max(0, focus - BEFORE)
  if (start > 0) start += text.slice(start, focus).search(/(?<=\s)\S|$/) % (focus - start)
  const end = Math.min(text.length, start + LENGTH)

  const pieces: Snippet = []
  const add = ([from, to]: Span, match: boolean): void => {
    if (to > from) pieces.push({ text: printable(collapseSpace(text.slice(from, to))), match })
  }
  let at = start
  for (const [from, to] of spans.toSorted((a, b) => a[0] - b[0])) {
    if (to <= at || from >= end) continue
    add([at, from], false)
    add([Math.max(at, from), Math.min(to, end)], true)
    at = Math.min(to, end)
  }
  add([at, end], false)
  if (start > 0) pieces.unshift({ text: '…', match: false })
  if (end < text.length) pieces.push({ text: '…', match: false })
  return pieces
}

export function snippetText(snippet: Snippet, highlight: (match: string) => string): string {
  return snippet.map(({ text, match }) => (match ? highlight(text) : text)).join('')
}
