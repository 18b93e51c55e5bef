// What every view of the reader is made of: entries, such as messages, each a run of rows that are quick to lay out.
import type { Span } from '../../../src/search/text/normalise.ts'
import { formatCount } from '../../../src/support/format.ts'
import { oneLine } from '../../../src/support/text.ts'
import type { Matcher } from './highlight.ts'
import type { Block } from './markdown.ts'

/** Where a link leads: to a session, at a message or else its start, or to a file's diffs or other sessions. */
export type Target = { sessionId: string; messageId?: string } | { path: string; others?: boolean }

export interface Badge {
  text: string
  tone: 'success' | 'warning' | 'danger'
}

export interface Fold {
  kind: 'fold'
  title: string
  detail: string
  badges: Badge[]
  failed?: boolean
  open: boolean
}

export type Piece =
  | Block
  | Fold
  | { kind: 'heading'; title: string; detail: string }
  | { kind: 'image'; name: string; bytes: Uint8Array }
  | { kind: 'remark'; markup: string; failed: boolean }
  | { kind: 'link'; title: string; detail: string; badges: Badge[]; number?: number; button?: true; target: Target }
  /** The lower edge of a prompt's bubble. */
  | { kind: 'end' }

/** A piece, and for a fold what it hides. */
export type Nested = Piece & { inside?: Piece[] }

export interface Row {
  /** Rises through a view, and stays the same as folds open and close. */
  key: number
  piece: Piece
  /** The key of the fold that it is in. */
  fold?: number
  /** For each of its texts, where that matches what is sought. */
  marks: Span[][]
}

export interface Entry {
  index: number
  rows: Row[]
  message?: { id: string; sessionId: string; prompt: boolean; queued: boolean }
  /** Differs once it has changed in the store. */
  version?: string
}

/** Entries with no gap between their indexes. */
export interface Page {
  entries: Entry[]
  total: number
}

/** A page starts at an index, or ends before one. With both, it is exactly that range. */
export type Range = { from: number; to?: number } | { from?: undefined; to: number }

const KEYS_PER_ENTRY = 2 ** 24
const PAGE_ENTRIES = 16
const PAGE_TIME = 15

export const firstKey = (index: number): number => index * KEYS_PER_ENTRY
export const entryIndex = (key: number): number => Math.floor(key / KEYS_PER_ENTRY)

export function remark(markup: string, failed = false): Piece {
  return { kind: 'remark', markup, failed }
}

export interface LineCounts {
  added: number
  removed: number
}

export function countBadges({ added, removed }: LineCounts): Badge[] {
  const badges: Badge[] = [
    { text: `+${formatCount(added)}`, tone: 'success' },
    { text: `−${formatCount(removed)}`, tone: 'danger' },
  ]
  return badges.filter((_, index) => [added, removed][index])
}

export function fold(title: string, detail: string, inside: Piece[], more: Partial<Fold> = {}): Nested {
  return { kind: 'fold', title, detail: oneLine(detail.slice(0, 2000), 160), badges: [], open: false, ...more, inside }
}

/** The markup of each text that can be selected and found, in the order in which the widgets make their labels. */
function markupsOf(piece: Piece): string[] {
  if ('markup' in piece) return [piece.markup]
  if (piece.kind === 'table') return piece.rows.flat()
  return 'blocks' in piece ? piece.blocks.flatMap(markupsOf) : []
}

export function plainText(markup: string): string {
  return markup.replace(/<[^>]*>|&#(\d+);/g, (_, code?: string) => (code ? String.fromCharCode(Number(code)) : ''))
}

export function rowsOf(index: number, pieces: Nested[], match?: Matcher): Row[] {
  let key = firstKey(index)
  const row = (piece: Piece, fold?: number): Row => {
    const marks = match ? markupsOf(piece).map((markup) => match(plainText(markup))) : []
    return { key: key++, piece, fold, marks }
  }
  return pieces.flatMap(({ inside = [], ...piece }) => {
    const own = row(piece)
    return [own, ...inside.map((hidden) => row(hidden, own.key))]
  })
}

/** Every match in an entry, in order. */
export function marksIn(rows: Row[]): { row: Row; text: number; span: Span }[] {
  return rows.flatMap((row) => row.marks.flatMap((spans, text) => spans.map((span) => ({ row, text, span }))))
}

/** Makes as many entries as are quick to make, and at least one. */
export function pageOf(total: number, { from, to }: Range, entry: (index: number) => Entry): Page {
  const entries: Entry[] = []
  const deadline = performance.now() + PAGE_TIME
  const end = Math.min(to ?? total, total)
  const step = from === undefined ? -1 : 1
  const isExact = from !== undefined && to !== undefined
  for (let index = from ?? end - 1; index >= 0 && index < end; index += step) {
    entries.push(entry(index))
    if (!isExact && (entries.length >= PAGE_ENTRIES || performance.now() > deadline)) break
  }
  return { entries: step < 0 ? entries.reverse() : entries, total }
}
