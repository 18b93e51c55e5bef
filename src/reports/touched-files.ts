import type { ToolCall } from '../store/model.ts'
import { patchedFiles } from '../store/patch-text.ts'
import { fields, list, optionalText, text } from '../support/narrow.ts'

export interface TouchedFile {
  /** As the call gave it: absolute, or relative to the session's directory. */
  path: string
  action: 'read' | 'changed'
}

const READERS = ['read']
const WRITERS = ['write', 'edit', 'multiedit']
const PATCHERS = ['patch', 'apply_patch']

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
