// Passes over text that holds no secret, as nearly all does, several times faster than the rules could.
import { strengthOf, TELLING } from './judge.ts'
import { findNamed, NAME_END, nameStart } from './named.ts'
import { findIssued, HINTED_RULES } from './rules.ts'
import { withoutMargins } from './views.ts'

const alternatives = ({ source }: RegExp): string[] => source.split('|')
const HINTS = [...new Set(HINTED_RULES.flatMap(({ hint }) => alternatives(hint)))]
const WORD_HINTS = HINTS.filter((hint) => /^[\w -]{3}/.test(hint))
const WORD_HINT = new RegExp(WORD_HINTS.join('|'), 'iy')
/** Each with its last character, which is found far sooner than a pattern is. */
const OTHER_HINTS = HINTS.filter((hint) => !WORD_HINTS.includes(hint)).map((hint) => ({
  mark: hint.slice(-1),
  pattern: new RegExp(hint),
}))
const TELLING_WORDS = alternatives(TELLING).map((word) => /[a-z]{2,}/.exec(word.replaceAll('\\b', ''))?.[0] ?? '')
const NAME = new RegExp(NAME_END, 'iy')

/**
 * Characters go by their low five bits, which are the same in either letter case. For each three, this has a bit for
 * every fourth with which they start one of the words.
 */
const FOURTHS = new Int32Array(0x8000)
for (const word of [...WORD_HINTS, ...TELLING_WORDS]) {
  const [start = ''] = /^[\w -]{1,4}(?![?*{])/.exec(word) ?? []
  const [a = 0, b = 0, c, d] = Buffer.from(start).map((code) => code & 31)
  for (let third = c ?? 0; third <= (c ?? 31); third++) {
    const trigram = (a << 10) | (b << 5) | third
    FOURTHS[trigram] = (FOURTHS[trigram] ?? 0) | (d === undefined ? -1 : 1 << d)
  }
}

/** Where one of the words may start next, or -1. This loop calls nothing, which makes it three times as quick. */
function nextWord(codes: Uint8Array, from: number, fourths = FOURTHS): number {
  for (let at = from, trigram = 0; at < codes.length; at++) {
    const code = (codes[at] ?? 0) & 31
    if (((fourths[trigram] ?? 0) >>> code) & 1 && at >= from + 3) return at - 3
    trigram = ((trigram << 5) | code) & 0x7fff
  }
  return -1
}

const LONGEST_LINE = 1000
/** What follows a name whose value may be on a later line. */
const LEFT_OPEN = /^[^\w)]*$|^ ?: ?[|>]|[=(]\s*$|<\/|>\S*\s*$|^\S*>|"""|'''/

/** Tries the rule for named values on the one line in which a name ends at `end`. */
function mayHaveValue(text: string, at: number, end: number): boolean {
  const name = text.slice(nameStart(text, at, end) ?? end, end)
  // Its start may be a margin, as in `app.yml-12-pass`.
  if (!strengthOf(name) && !strengthOf(name.slice(name.lastIndexOf('-') + 1))) return false
  const [from, to] = [text.lastIndexOf('\n', at) + 1, text.indexOf('\n', end) + 1 || text.length]
  if (to - from > LONGEST_LINE || LEFT_OPEN.test(text.slice(end, to))) return true
  const line = text.slice(from, to)
  const { text: bare } = withoutMargins({ text: line, original: (same) => same }, () => false)
  return line.includes('\v') || !findNamed(bare).next().done
}

function hasHintOrName(text: string, codes: Uint8Array): boolean {
  let nameEnd = 0
  for (let at = nextWord(codes, 0); at >= 0; at = nextWord(codes, at + 1)) {
    WORD_HINT.lastIndex = NAME.lastIndex = at
    if (WORD_HINT.test(text)) return true
    if (at < nameEnd || !NAME.test(text)) continue
    nameEnd = NAME.lastIndex
    if (mayHaveValue(text, at, nameEnd)) return true
  }
  return false
}

const SHORTEST_TOKEN = 15
const [OUTSIDE, PLAIN, CAPITAL, DIGIT] = [0, 1, 2, 3]
/** What each byte is within a token. */
const CLASSES = Uint8Array.from({ length: 256 }, (_, code) =>
  [/[^\w.:~/+=|%-]/, /[^A-Z\d]/, /[A-Z]/, /\d/].findIndex((kind) => kind.test(String.fromCharCode(code))),
)
/** The end of a margin, as in `12-`, which a token may follow. */
const MARGIN_END = /(?<=\d|\.[a-z]{1,10})-/g

/** The long runs of a token's characters that have a digit, or capitals close together, as paths and names do not. */
function unlikeWords(text: string, codes: Uint8Array, classes = CLASSES): string[] {
  const runs: string[] = []
  for (let start = 0; start + SHORTEST_TOKEN <= codes.length; ) {
    // Looking back from where a token could first end passes over most characters.
    let end = start + SHORTEST_TOKEN - 1
    while (end >= start && classes[codes[end] ?? 0] !== OUTSIDE) end--
    if (end < start) {
      let isUnlike = false
      for (let kind = PLAIN, capital = -Infinity; kind !== OUTSIDE; ) {
        kind = classes[codes[++end] ?? 0] ?? OUTSIDE
        if (kind < CAPITAL) continue
        isUnlike ||= kind === DIGIT || end - capital <= 2
        capital = end
      }
      if (isUnlike) runs.push(text.slice(start, end))
    }
    start = end + 1
  }
  return runs
}

function hasToken(text: string, codes: Uint8Array): boolean {
  const lines = unlikeWords(text, codes).join('\n')
  if (lines === '') return false
  const bare = lines.replace(MARGIN_END, ' ')
  return findIssued(lines).length > 0 || (bare !== lines && findIssued(bare).length > 0)
}

const SCRATCH = Buffer.allocUnsafeSlow(1024 * 1024)

/** For text that is undisguised, and still has its margins. */
export function mayHoldSecret(text: string): boolean {
  if (OTHER_HINTS.some(({ mark, pattern }) => text.includes(mark) && pattern.test(text))) return true
  // Bytes are read faster than a string is. What a wide character is mistaken for is then checked in the text.
  const room = text.length + 2 > SCRATCH.length ? Buffer.allocUnsafe(text.length + 2) : SCRATCH
  const length = room.write(text, 'latin1')
  // A short word at the very end needs something to follow it.
  room[length] = room[length + 1] = 0
  const codes = new Uint8Array(room.buffer, room.byteOffset, length + 2)
  return hasHintOrName(text, codes) || hasToken(text, codes)
}
