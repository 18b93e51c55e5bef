// How text is cut into words, and which words resemble each other.
import { fold } from '../../support/text.ts'

/** In scripts that are written without spaces, and among emoji, each character is a word. */
const ALONE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー\p{Extended_Pictographic}]/gu
const SEPARATOR = /[^\p{L}\p{N}\p{M}\p{Extended_Pictographic}]/gu
/** As SQLite's `ascii` tokenizer sees it. */
const WORD = /[a-z0-9\x80-\uffff]+/g
const HUMP = /(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g
/** An identifier from its first hump on, with what stands before that as a group. Few words have a capital to start from. */
const CAMEL_CASE =
  /[A-Z](?:(?<=[a-z].)|[A-Z][a-z]{2})(?<=(?<![A-Za-z0-9])([A-Za-z0-9]{2,44}))([A-Za-z0-9]{0,40})(?![A-Za-z0-9])/g

// biome-ignore lint/suspicious/noControlCharactersInRegex: they end a run, as white space does
const PUNCTUATION = /[^\p{L}\p{N}\p{M}\p{Extended_Pictographic}\s\x00-\x1f\x7f\ufffe\uffff]+/gu
const ASCII_PUNCTUATION = '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~'
/**
 * These runs, and so their parts, are in so many passages that reading soon finds one. They are left out of the index,
 * where they would take as much room as all other punctuation.
 */
const COMMON_RUNS = new Set(
  `_ [ ] { < > = | + ? ! # @ ... -- ** (); ), ). ): (( )) }); }, }; (" ") ", ": "; ". (' ') ', (\` \`) \`. \`, /. ./`
    .split(' ')
    .flatMap((run) => [run, ...partsOf(run)]),
)
/** The parts of a longer run are too many to list. */
const LONGEST_COMPARED = 6

/** SQLite cuts a word at 32,768 bytes, so a longer one goes in as pieces that overlap by more than any query. */
const PIECE = 4000
const LONG_WORD = /(?<![a-z0-9\x80-\uffff])[a-z0-9\x80-\uffff]{8001}[a-z0-9\x80-\uffff]*/g

export const standsAlone = (word = ''): boolean => word > '\x7f' && word.search(ALONE) === 0

function spaced(folded: string): string {
  return folded.replace(/\0|[^\0-\x7f]+/g, (run) => run.replace(SEPARATOR, ' ').replace(ALONE, ' $& '))
}

export function splitWords(folded: string): string[] {
  return spaced(folded).match(WORD) ?? []
}

/** All that a text contains, but for itself. */
function partsOf(whole: string): string[] {
  const parts: string[] = []
  for (let start = 0; start < whole.length; start++)
    for (let end = start + 1; end <= whole.length - Number(start === 0); end++) parts.push(whole.slice(start, end))
  return parts
}

/**
 * The distinct runs of punctuation, such as `=>`, as words. The tokenizer drops ASCII's 32 marks, so the 32 control
 * characters from U+0080, which no other word has, stand for them. A part of a run is then a part of its word.
 */
export function punctuationWords(folded: string): string[] {
  const standIn = (mark: string): string => String.fromCharCode(0x80 + ASCII_PUNCTUATION.indexOf(mark))
  const runs = [...new Set(folded.match(PUNCTUATION))].filter((run) => !COMMON_RUNS.has(run))
  // A short run needs no word of its own where a longer one has it.
  const inside = new Set(runs.filter(({ length }) => length <= LONGEST_COMPARED).flatMap(partsOf))
  return runs.filter((run) => !inside.has(run)).map((run) => run.replace(/[!-~]/g, standIn))
}

/** The words of what `indexedText` gave. */
export function indexedWords(indexed: string): string[] {
  return indexed.match(WORD) ?? []
}

/** `getUserById` becomes `get User By Id`. */
export const splitHumps = (identifiers: string): string => identifiers.replace(HUMP, ' ')

/** What the tokenizer is given: the text's punctuation, the folded text, and the parts of each identifier in it. */
export function indexedText(text: string): string {
  const identifiers = new Set<string>()
  for (const [, start, end] of text.matchAll(CAMEL_CASE)) identifiers.add(`${start}${end}`)
  const parts = splitHumps([...identifiers].join(' '))
  const folded = fold(`${text} ${parts}`.toWellFormed())
  const indexed = [...punctuationWords(folded), spaced(folded)].join(' ')
  return indexed.length > 2 * PIECE ? indexed.replace(LONG_WORD, inPieces) : indexed
}

function inPieces(word: string): string {
  const piece = (_: unknown, at: number): string => word.slice(at * PIECE, (at + 2) * PIECE).toWellFormed()
  return Array.from({ length: Math.ceil(word.length / PIECE) - 1 }, piece).join(' ')
}

const STOP_WORDS = new Set(
  `a an the and or but if of to in on at by for with from as into about is are was were be been being am do does did
   has have had will would can could should it its this that these those i we you he she they me us him her them my
   our your his their what when where which who whom why how there s t ll ve
   isn aren wasn weren don doesn didn hasn hadn couldn shouldn wouldn`.split(/\s+/),
)

/** Whether an English word says nothing of what a question is about. */
export const isStopWord = (word: string): boolean => STOP_WORDS.has(word)

/** Light on purpose: stronger rules join `comment` to `come`, and `apply` to `app`. */
export function stem(word: string): string {
  if (word.length > 40) return word
  return word
    .replace(/(?<=..)ie[sd]$/, 'y')
    .replace(/(?<=..[^su])s$/, '')
    .replace(/(?<=[aeiouy].*)(?<=...)(ing|ed)$|(?<=.{5})(ly|ment|ion|er)$/, '')
    .replace(/(?<=...)e$/, '')
    .replace(/(?<=..)([a-z])\1$/, '$1')
}

/** What every form of a word starts with. A very short word has no other forms. */
export function formPrefix(word: string): string | undefined {
  const root = stem(word)
  return root.length < 3 ? undefined : root.replace(/(?<=..)y$/, '')
}

/** Each way to read a compound as two words: `time zone`, but also `ti mezone`. */
export function splitsOf(word: string): string[] {
  const cuts = word.length > 24 || /[\ud800-\udfff]/.test(word) ? 0 : word.length - 3
  return Array.from({ length: cuts }, (_, at) => `${word.slice(0, at + 2)} ${word.slice(at + 2)}`)
}

/** How one slip of the fingers turns one word into the other, if it does. */
export function slipBetween(a: string, b: string): 'swap' | 'edit' | undefined {
  if (a === b || Math.abs(a.length - b.length) > 1) return undefined
  let at = 0
  while (a[at] === b[at]) at++
  if (a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2)) return 'swap'
  return a.slice(at + Number(a.length >= b.length)) === b.slice(at + Number(b.length >= a.length)) ? 'edit' : undefined
}
