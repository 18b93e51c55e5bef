import { fields, list, number, optionalText, text } from '../support/narrow.ts'
import type { ToolCall } from './message.ts'

const FILE_HEADER = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\r?$/gm

/** The files that the text of a `patch` or `apply_patch` call names. */
export function patchedFiles(patchText: string): string[] {
  return Array.from(patchText.matchAll(FILE_HEADER), ([, file]) => text(file))
}

export interface TouchedFile {
  /** As the call gave it: absolute, or relative to the session's directory. */
  path: string
  action: 'read' | 'changed'
}

const READERS = ['read']
const WRITERS = ['write', 'edit', 'multiedit']
export const PATCHERS = ['patch', 'apply_patch']

/** The files that a call of a built-in tool named, whether or not it succeeded. */
export function touchedFiles({ name, input, metadata }: ToolCall): TouchedFile[] {
  const { path, filePath, patchText } = fields(input)
  if (PATCHERS.includes(name)) {
    const named = patchedFiles(text(patchText))
    const reported = list(metadata.files).map((entry) => text(fields(entry).filePath ?? fields(entry).file))
    return [...new Set(named.length > 0 ? named : reported)]
      .filter(Boolean)
      .map((file) => ({ path: file, action: 'changed' }))
  }
  const file = optionalText(filePath) ?? optionalText(path)
  if (file && READERS.includes(name)) return [{ path: file, action: 'read' }]
  return file && WRITERS.includes(name) ? [{ path: file, action: 'changed' }] : []
}

export interface ChangedLines {
  additions: number
  deletions: number
}

/** As the tool reported them. A file that was written whole counts as all added. */
export function changedLines({ name, status, input, metadata }: ToolCall): ChangedLines[] {
  if (status !== 'completed') return []
  const diffs = (metadata.filediff ? [metadata.filediff] : list(metadata.files)).map(fields)
  if (diffs.length > 0)
    return diffs.map((diff) => ({ additions: number(diff.additions), deletions: number(diff.deletions) }))
  const written = name === 'write' ? text(fields(input).content) : ''
  return written ? [{ additions: written.replace(/\n$/, '').split('\n').length, deletions: 0 }] : []
}

/** The lines of a file that a `read` call gave back, without their numbers. */
export function linesRead({ name, output }: ToolCall): string[] {
  return READERS.includes(name) ? Array.from(output.matchAll(/^\d+[:|] ?(.*)$/gm), ([, line]) => text(line)) : []
}
