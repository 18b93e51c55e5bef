// Secrets and their redaction, in the words that the CLI and the window share.
import { plural } from '../support/format.ts'
import { REDACTED } from '../support/secrets/fingerprints.ts'

export const NONE_FOUND = 'No secret was found.'
export const ROTATE = 'Rotate those that are real.'
export const REDACTION_REACH = 'The automatic snapshots go too, and it is kept out of all history that comes in later.'

export const unlistedWords = (count: number): string =>
  plural(count, 'placeholder or test value', 'placeholders and test values')

interface Extent {
  chosen: { what: string }
  sessions: readonly unknown[]
  files: readonly unknown[]
  rows: number
  undoRows: number
}

export function redactionHeading({ chosen: { what }, sessions, rows, undoRows, files }: Extent): string {
  return `This replaces ${what} with ${REDACTED} for good, in ${plural(rows, 'row')} of ${plural(sessions.length, 'session')}, ${plural(undoRows, 'row')} of the trash and undo records, and ${plural(files.length, 'file')}.`
}
