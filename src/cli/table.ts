import { alignRows } from '../support/columns.ts'
import { truncate } from '../support/text.ts'

type StringWidth = typeof import('string-width')

/** Latin letters and the ellipsis take one cell each. */
const NARROW = /^[ -~\xa1-\xac\xae-\u02ff…]*$/

export function displayWidth(text: string): number {
  if (NARROW.test(text)) return text.length
  // Loaded on demand: it costs a start more than the whole list does.
  const require = process.getBuiltinModule('node:module').createRequire(import.meta.url)
  try {
    return (require('string-width') as StringWidth).default(text)
  } catch {
    // A checkout without `npm install` still lists, with its columns a little off.
    return text.length
  }
}

/** One line for each row, in aligned columns. Cells must be printable single lines. */
export function alignColumns(rows: readonly (readonly string[])[], rightAligned: readonly number[] = []): string[] {
  return alignRows(rows, rightAligned, displayWidth)
}

/** A printable line, cut to so many cells. */
export function fitted(line: string, width: number): string {
  let length = Math.min(line.length, 2 * width)
  while (length > 1 && displayWidth(truncate(line, length)) > width) length--
  return truncate(line, length)
}
