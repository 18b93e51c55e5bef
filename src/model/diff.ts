// What an edit, a write or a patch did to files, and the same as a unified diff.

import { diffLines } from '../support/line-diff.ts'
import { type Fields, fields, list, optionalText, text } from '../support/narrow.ts'
import { findSecrets, MASK } from '../support/secrets.ts'
import { linesOf } from '../support/text.ts'
import type { ToolCall } from './message.ts'
import { PATCHERS, touchedFiles } from './tool-calls.ts'

export interface Hunk {
  /** It has line numbers only where OpenCode recorded them. */
  header: string
  /** Each starts with a space, `-` or `+`. */
  lines: string[]
}

export interface FileChange {
  /** As the call gave it: absolute, or relative to the session's directory. */
  path: string
  movedFrom: string | null
  /** Of a file that was overwritten, OpenCode keeps only the new text. */
  kind: 'create' | 'overwrite' | 'edit' | 'delete'
  hunks: Hunk[]
}

const UNPLACED = '@@'

/** Empty for a call of any other tool. For a call that failed, it is what was attempted. */
export function fileChanges(call: ToolCall): FileChange[] {
  const { name, metadata } = call
  const input = fields(call.input)
  if (PATCHERS.includes(name)) return patchChanges(text(input.patchText), list(metadata.files).map(fields))
  const path = touchedFiles(call).find(({ action }) => action === 'changed')?.path
  if (path === undefined) return []
  if (name === 'write') return typeof input.content === 'string' ? [written(path, input.content, call)] : []

  const recorded = hunksIn(recordedPatch(fields(list(metadata.files)[0] ?? metadata)))
  const hunks =
    recorded.length > 0
      ? recorded
      : list(input.edits ?? [input])
          .map(fields)
          .flatMap(replacement)
  return hunks.length > 0 ? [{ path, movedFrom: null, kind: 'edit', hunks }] : []
}

function written(path: string, content: string, { metadata, output }: ToolCall): FileChange {
  const isNew = metadata.exists === false || output.startsWith('Created')
  const lines = linesOf(content).map((line) => `+${line}`)
  const header = `@@ -0,0 +1,${lines.length} @@${isNew ? '' : ' the whole file'}`
  return {
    path,
    movedFrom: null,
    kind: isNew ? 'create' : 'overwrite',
    hunks: lines.length > 0 ? [{ header, lines }] : [],
  }
}

function replacement({ oldString, newString, replaceAll }: Fields): Hunk[] {
  if (typeof oldString !== 'string' || typeof newString !== 'string') return []
  const header = replaceAll === true ? `${UNPLACED} every occurrence` : UNPLACED
  return [{ header, lines: diffLines(linesOf(oldString), linesOf(newString)) }]
}

function recordedPatch({ patch, diff, filediff }: Fields): string[] {
  const lines = linesOf(optionalText(patch) ?? optionalText(diff) ?? text(fields(filediff).patch))
  const start = lines.findIndex((line) => line.startsWith('@@'))
  return start < 0 ? [] : lines.slice(start)
}

function hunksIn(lines: string[]): Hunk[] {
  const hunks: Hunk[] = [{ header: UNPLACED, lines: [] }]
  for (const line of lines) {
    if (line.startsWith('@@')) hunks.push({ header: line, lines: [] })
    else if (/^[ +-]/.test(line)) hunks.at(-1)?.lines.push(line)
  }
  return hunks.filter((hunk) => hunk.lines.length > 0)
}

const PATCH_KINDS: Record<string, FileChange['kind']> = { Add: 'create', Update: 'edit', Delete: 'delete' }

/** OpenCode records a diff for each file of a patch, in the patch's order. */
function patchChanges(patchText: string, recorded: Fields[]): FileChange[] {
  const sections = patchText.split(/^\*\*\* (?=(?:Add|Update|Delete) File:)/m).slice(1)
  return sections.map((section, index) => {
    const [heading = '', ...lines] = linesOf(section)
    const [, verb = '', named = ''] = /^(\w+) File: *(.*)/.exec(heading) ?? []
    const movedTo = /^\*\*\* Move to: *(.+)/.exec(lines[0] ?? '')?.[1]
    const applied = recorded.length === sections.length ? hunksIn(recordedPatch(recorded[index] ?? {})) : []
    return {
      path: movedTo ?? named,
      movedFrom: movedTo ? named : null,
      kind: PATCH_KINDS[verb] ?? 'edit',
      hunks: applied.length > 0 ? applied : hunksIn(lines),
    }
  })
}

/**
 * Masks the old text and the new as they stood in the file, since a mark at the start of each line could hide a secret.
 * Every line stays, so a key that was replaced still shows as a change.
 */
function maskedHunks(hunks: Hunk[]): Hunk[] {
  const lines = hunks.flatMap((hunk) => hunk.lines)
  const [before, after] = [maskedSide(lines, '+'), maskedSide(lines, '-')]
  const masked = lines.map((line, index) => {
    const forms = [...new Set([before.get(index), after.get(index)])].filter((form) => form && form !== line)
    return forms.length > 1 ? ` ${MASK}` : (forms[0] ?? line)
  })
  let taken = 0
  return hunks.map(({ header, lines: { length } }) => {
    taken += length
    return { header, lines: masked.slice(taken - length, taken) }
  })
}

/** The lines that lack this mark, masked as one text, by their index. */
function maskedSide(lines: string[], mark: string): Map<number, string> {
  const kept = [...lines.entries()].filter(([, line]) => !line.startsWith(mark))
  const side = kept.map(([, line]) => line.slice(1)).join('\n')
  let [masked, at] = ['', 0]
  for (const { start, end } of findSecrets(side)) {
    masked += side.slice(at, start) + side.slice(start, end).replace(/[^\n]+/g, MASK)
    at = end
  }
  const shown = (masked + side.slice(at)).split('\n')
  return new Map(kept.map(([index, line], row) => [index, line.charAt(0) + shown[row]]))
}

/** Masked unless `raw`. Empty where there are no changes. */
export function unifiedDiff(changes: readonly FileChange[], { raw = false } = {}): string {
  return changes
    .flatMap(({ path, movedFrom, kind, hunks }) => [
      `--- ${kind === 'create' || kind === 'overwrite' ? '/dev/null' : (movedFrom ?? path)}`,
      `+++ ${kind === 'delete' ? '/dev/null' : path}`,
      ...(raw ? hunks : maskedHunks(hunks)).flatMap(({ header, lines }) => [header, ...lines]),
    ])
    .join('\n')
}
