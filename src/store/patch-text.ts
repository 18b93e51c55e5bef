import { text } from '../support/narrow.ts'

const FILE_HEADER = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\r?$/gm

/** The files that the text of a `patch` or `apply_patch` call names. */
export function patchedFiles(patchText: string): string[] {
  return Array.from(patchText.matchAll(FILE_HEADER), ([, file]) => text(file))
}
