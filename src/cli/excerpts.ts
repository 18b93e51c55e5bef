import { plural } from '../support/format.ts'
import { oneLine, printable } from '../support/text.ts'

const MOST_LINES = 40

/** Stored text, made printable and set in from the margin. */
export function indented(text: string): string {
  return printable(text).replace(/^(?=.)/gm, '    ')
}

/** The start of a long diff, with the command that prints all of it. */
export function shortened(diff: string, partId: string): string {
  const lines = diff.split('\n')
  if (lines.length <= MOST_LINES) return diff
  const rest = `… ${plural(lines.length - MOST_LINES, 'more line')}: opencode-session ${oneLine(partId)}`
  return [...lines.slice(0, MOST_LINES), rest].join('\n')
}
