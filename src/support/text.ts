import { UserError } from './errors.ts'
import { formatCount } from './format.ts'

const NON_ASCII = /[^\0-\x7f]+/g
const ACCENTS = /[\u0300-\u036f]/g
const FOLDED_LETTERS: Record<string, string> = {
  ς: 'σ',
  ß: 'ss',
  ı: 'i',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  '‘': "'",
  '’': "'",
  '“': '"',
  '”': '"',
}

/** Text in a form that compares equal whatever its letter case, accents, style of quotes or Unicode normalisation. */
export function fold(text: string): string {
  return text.toLowerCase().replace(NON_ASCII, foldRun)
}

function foldRun(run: string): string {
  return run
    .normalize('NFKD')
    .toLowerCase()
    .replace(ACCENTS, '')
    .replace(/[ςßıøłđ‘’“”]/g, (letter) => FOLDED_LETTERS[letter] ?? letter)
    .normalize('NFC')
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it removes
const CONTROLS = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g

/** Keeps lines and tabs; escapes, NULs and direction overrides, which a terminal or label would obey, become U+FFFD. */
export function printable(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(CONTROLS, '\ufffd').toWellFormed()
}

/** At most `limit` UTF-16 units, ending in an ellipsis if cut. */
export function truncate(text: string, limit: number): string {
  if (text.length <= limit) return text
  return `${text.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, '')}…`
}

/** Stored text made fit for one line of a list. */
export function oneLine(text: string, limit = 200): string {
  return printable(truncate(text.replace(/\s+/g, ' ').trim(), limit))
}

/** A Markdown code block that nothing inside it can close. */
export function fenced(text: string, language = ''): string {
  let fence = '```'
  if (text.includes(fence)) {
    for (const [run] of text.matchAll(/`{3,}/g)) if (run.length >= fence.length) fence = `${run}\``
  }
  return `${fence}${language}\n${text}${text.endsWith('\n') ? '' : '\n'}${fence}`
}

/** One line of stored text that Markdown shows as it is. */
export function escapeMarkdown(line: string): string {
  return line.replace(/[\\`*_[\]<>|~&#]/g, '\\$&')
}

export const QUERY_LIMIT = 1000

export function checkQueryLength(query: string): void {
  if (query.length <= QUERY_LIMIT) return
  throw new UserError(
    `The query has ${formatCount(query.length)} characters and the limit is ${formatCount(QUERY_LIMIT)}; search for a shorter piece of it.`,
  )
}

/** Not `localeCompare`, whose tables take a third of a start to load. */
export function isOlder(version: string, than: string): boolean {
  const padded = (name: string): string => name.replace(/\d+/g, (digits) => digits.padStart(20, '0'))
  return padded(version) < padded(than)
}

/** Without their line breaks. An empty text has none. */
export function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\r?\n$/, '').split(/\r?\n/)
}
