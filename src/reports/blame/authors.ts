// Replays a file's changes, oldest first, against its lines of today, to see which change wrote each.
import type { Hunk } from '../../model/diff.ts'
import type { FileEdit } from './history.ts'
import { FULL_SUPPORT, LineFinder, looseKey, spacelessKey } from './matching.ts'

/** What is known so far of one line. */
interface Origin {
  /** Null for a line that was there before a session first saw it. */
  author: FileEdit | null
  support: number
  /** The session that has taken it out since. Someone must have put it back. */
  removedBy?: string
}

const SHORTEST_FRAGMENT = 4

const side = (lines: string[], ...marks: string[]): string[] =>
  lines.filter((line) => marks.includes(line.charAt(0))).map((line) => line.slice(1))

class Replay {
  readonly origins = new Map<number, Origin>()
  readonly #lines: readonly string[]
  readonly #finder: LineFinder
  /** For each session, the time up to which its reads have been looked at. */
  readonly #seenUntil = new Map<string, number>()

  constructor(lines: readonly string[]) {
    this.#lines = lines
    this.#finder = new LineFinder(lines)
  }

  apply(edit: FileEdit): void {
    const { kind, hunks } = edit.change
    const removed = side(
      hunks.flatMap(({ lines }) => lines),
      '-',
    )
    const shifted = new LineFinder(removed, spacelessKey)
    const standing = new Set<number>()

    for (const hunk of hunks) {
      const marked = this.#wholeLines(hunk).filter((line) => !line.startsWith('-'))
      const added = [...marked.keys()].filter((index) => marked[index]?.startsWith('+'))
      // What a change takes out and puts back, it has only moved, indented or wrapped.
      const moved = new Set(shifted.find(side(marked, '+')).flatMap(({ sources }) => sources))
      const fresh = new Set(added.filter((_, place) => !moved.has(place)))
      const matches = this.#finder.find(side(marked, ' ', '+'))
      // What the session read tells what a write replaced, and which lines only look like those that it added.
      if (matches.some(({ support }) => kind === 'overwrite' || support < FULL_SUPPORT)) this.#seeReads(edit)
      for (const { line, sources, support } of matches) {
        standing.add(line)
        if (sources.some((source) => fresh.has(source))) this.#claim(line, edit, support)
        else if (!this.origins.has(line)) this.origins.set(line, { author: null, support })
      }
    }

    if (edit.reverted) return
    const gone = kind === 'edit' ? this.#finder.find(removed).map(({ line }) => line) : this.origins.keys()
    for (const line of gone) {
      const origin = this.origins.get(line)
      if (origin && !standing.has(line)) origin.removedBy = edit.session.id
    }
  }

  #seeReads({ session, time, readBefore }: FileEdit): void {
    const reads = readBefore(this.#seenUntil.get(session.id) ?? 0)
    this.#seenUntil.set(session.id, time)
    for (const { line, support } of reads.flatMap((lines) => this.#finder.find(lines)))
      if (!this.origins.has(line)) this.origins.set(line, { author: null, support })
  }

  #claim(line: number, edit: FileEdit, support: number): void {
    const known = this.origins.get(line)
    const { reverted, session, change } = edit
    if (!known) this.origins.set(line, { author: edit, support })
    else if (reverted) return
    else if (known.author?.reverted) this.origins.set(line, { author: edit, support })
    // It was cut in one call and pasted in another.
    else if (known.removedBy === session.id) known.removedBy = undefined
    else if (known.removedBy || (change.kind !== 'overwrite' && support >= Math.max(1, known.support)))
      this.origins.set(line, { author: edit, support })
  }

  /** Where OpenCode kept no diff, an edit may hold only part of a line. It counts if just one line has that part. */
  #wholeLines({ header, lines }: Hunk): string[] {
    if (/^@@ -\d/.test(header)) return lines
    const kept = lines.filter((line) => !line.startsWith('-'))
    return kept.map((marked, index) => {
      const fragment = marked.slice(1).trim()
      if ((index > 0 && index < kept.length - 1) || fragment.length < SHORTEST_FRAGMENT) return marked
      const [only, another] = this.#lines.filter((line) => line.includes(fragment))
      return only !== undefined && another === undefined ? marked.charAt(0) + only : marked
    })
  }
}

/** For each line, the change that wrote it, or null if none of these did. `edits` are oldest first. */
export function authorsOf(lines: readonly string[], edits: readonly FileEdit[]): (FileEdit | null)[] {
  const replay = new Replay(lines)
  for (const edit of edits) replay.apply(edit)
  const authors = lines.map((_, line) => replay.origins.get(line)?.author ?? null)
  // A bracket that a formatter has put on a line of its own belongs with the line above.
  for (const [line, text] of lines.entries())
    if (!replay.origins.has(line) && text.trim() !== '' && looseKey(text) === '')
      authors[line] = authors[line - 1] ?? null
  return authors
}
