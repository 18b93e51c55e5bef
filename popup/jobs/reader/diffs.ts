import { basename } from 'node:path'
import { type FileChange, unifiedDiff } from '../../../src/model/diff.ts'
import { escapeMarkup } from '../markup.ts'
import { splitMarkup } from './bounded.ts'
import { card, cut, LONGEST_TEXT, type Style } from './cutting.ts'
import type { Code } from './markdown.ts'
import type { LineCounts, Piece } from './rows.ts'

const TONES: Record<string, Code['tone']> = { '+': 'added', '-': 'removed', '@': 'hunk' }
const KINDS = { create: ' (new)', overwrite: ' (written whole)', edit: '', delete: ' (deleted)' }

export function countLines(changes: FileChange[]): LineCounts {
  const lines = changes.flatMap(({ hunks }) => hunks.flatMap((hunk) => hunk.lines))
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length
  return { added: count('+'), removed: count('-') }
}

/** One file's change as a card: its name, and then each run of added, removed or unchanged lines. */
export function diffPieces(change: FileChange, name: string, style: Style): Piece[] {
  const { path, movedFrom, kind, hunks } = change
  const text = hunks
    .flatMap(({ header, lines }, index) =>
      index === 0 && (header === '@@' || kind !== 'edit') ? lines : [header, ...lines],
    )
    .join('\n')
  const caption = {
    tone: 'hunk' as const,
    markup: `<b>${escapeMarkup(name)}</b>${KINDS[kind]}${movedFrom ? ` (was ${escapeMarkup(movedFrom)})` : ''}`,
    copy: text.length <= LONGEST_TEXT ? { what: 'diff', text: `${unifiedDiff([change], { raw: true })}\n` } : undefined,
  }
  return cut(text, LONGEST_TEXT, style, (shown) => {
    const lines = shown === '' ? [] : shown.split('\n')
    // Coloured as one text, so that a comment or a string may span lines.
    const code = lines.map((line) => (line.startsWith('@') ? '' : line.slice(1).replace(/\r$/, ''))).join('\n')
    const painted = splitMarkup(style.colour(code, basename(path).split('.').at(-1) ?? ''), { everyLine: true })
    const runs: Omit<Code, 'kind'>[] = []
    for (const [index, line] of lines.entries()) {
      const sign = line.charAt(0)
      const tone = TONES[sign]
      const markup = tone === 'hunk' ? escapeMarkup(line) : `${escapeMarkup(sign)} ${painted[index]?.markup ?? ''}`
      const last = runs.at(-1)
      if (last && last.tone === tone) last.markup += `\n${markup}`
      else runs.push({ tone, markup })
    }
    return card([caption, ...runs])
  })
}
