// Passes over text that holds no secret, as nearly all does, several times faster than the rules could.
import { strengthOf, TELLING } from './judge.ts'
import { findNamed, NAME_END, nameStart } from './named.ts'
import { findIssued, HINTED_RULES } from './rules.ts'
import { withoutMargins } from './views.ts'

const alternatives = ({ source }: RegExp): string[] => source.split('|')
const HINTS = [...new Set(HINTED_RULES.flatMap(({ hint }) => alternatives(hint)))]
const WORD_HINTS = HINTS.filter((hint) => /^[\w -]{3}/.test(hint))
const WORD_HINT = new RegExp(WORD_HINTS.join('|'), 'iy')
const OTHER_HINTS = HINTS.filter((hint) => !WORD_HINTS.includes(hint)).map((hint) => new RegExp(hint))
const TELLING_WORDS = alternatives(TELLING).map((word) => /[a-z]{2,}/.exec(word.replaceAll('\\b', ''))?.[0] ?? '')
const NAME = new RegExp(NAME_END, 'iy')

/** The low five bits of the last three characters, which are the same in either letter case. */
const nextTrigram = (trigram: number, code: number): number => ((trigram << 5) | (code & 31)) & 0x7fff

/** Whether one of the words starts with these three characters. */
const STARTS_WORD = new Uint8Array(0x8000)
for (const word of [...WORD_HINTS, ...TELLING_WORDS]) {
  const first = Buffer.from(word.padEnd(3, '\0').slice(0, 3)).reduce(nextTrigram, 0)
  STARTS_WORD.fill(1, first, first + (word.length < 3 ? 32 : 1))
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

function hasHintOrName(text: string, codes: Buffer): boolean {
  let nameEnd = 0
  for (let next = 0, trigram = 0; next < codes.length; next++) {
    trigram = nextTrigram(trigram, codes[next] ?? 0)
    if (STARTS_WORD[trigram] === 0) continue
    const at = next - 2
    WORD_HINT.lastIndex = NAME.lastIndex = at
    if (WORD_HINT.test(text)) return true
    if (at < nameEnd || !NAME.test(text)) continue
    nameEnd = NAME.lastIndex
    if (mayHaveValue(text, at, nameEnd)) return true
  }
  return false
}

const SHORTEST_TOKEN = 15
const IN_TOKEN = Uint8Array.from({ length: 256 }, (_, code) => Number(/[\w.:~/+=|%-]/.test(String.fromCharCode(code))))
/** Generated text has a digit, or capitals close together. Paths and names in camel case do not. */
const UNLIKE_WORDS = /\d|[A-Z][a-z]?[A-Z]/
/** The end of a margin, as in `12-`, which a token may follow. */
const MARGIN_END = /(?<=\d|\.[a-z]{1,10})-/g

/** Looks at the long runs of a token's characters, which it finds without visiting every character. */
function hasToken(text: string, codes: Buffer): boolean {
  for (let start = 0; start + SHORTEST_TOKEN <= codes.length; ) {
    let end = start + SHORTEST_TOKEN - 1
    while (end >= start && IN_TOKEN[codes[end] ?? 0] === 1) end--
    if (end < start) {
      for (end = start + SHORTEST_TOKEN; end < codes.length && IN_TOKEN[codes[end] ?? 0] === 1; ) end++
      const run = text.slice(start, end)
      if (UNLIKE_WORDS.test(run) && !findIssued(`${run}\n${run.replace(MARGIN_END, ' ')}`).next().done) return true
    }
    start = end + 1
  }
  return false
}

const SCRATCH = Buffer.allocUnsafeSlow(1024 * 1024)

/** For text that is undisguised, and still has its margins. */
export function mayHoldSecret(text: string): boolean {
  if (OTHER_HINTS.some((hint) => hint.test(text))) return true
  // Bytes are read faster than a string is. What a wide character is mistaken for is then checked in the text.
  const codes =
    text.length > SCRATCH.length ? Buffer.from(text, 'latin1') : SCRATCH.subarray(0, SCRATCH.write(text, 'latin1'))
  return hasHintOrName(text, codes) || hasToken(text, codes)
}
