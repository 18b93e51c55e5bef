import { printable } from '../../src/support/text.ts'

/** Stored text as Pango markup that shows it as it is. */
export function escapeMarkup(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
}
