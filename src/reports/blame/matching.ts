// Finds lines that a session saw or wrote in a file as it is today, though they have moved or been reformatted.
import { commonLines, positionsOf } from '../../support/line-diff.ts'

/** A line without what formatters change. One that is left empty can be placed only by its neighbours. */
export const looseKey = (line: string): string => line.replace(/[\s'"`,;()]/g, '')
export const spacelessKey = (line: string): string => line.replace(/\s/g, '')

/** A line that is more common than this is found only beside others. */
const MOST_REPEATS = 20
const LONGEST_REWRAPPED_LINE = 200
const PREFIX = 4
/** So many characters are evidence by themselves: of a line that the file has once, and of any run of lines. */
const TELLING_LINE = 12
const TELLING_RUN = 40
const NEIGHBOURS = 2
export const FULL_SUPPORT = 2 * NEIGHBOURS
/** How many new lines may have come between the last run of a passage and its short lines after that. */
const SLACK = 8

export interface Match {
  /** The index of a line of the file. */
  line: number
  /** The indexes of the lines that it came from, which are several if they have been joined. */
  sources: number[]
  /** How many of its nearest neighbours match too. */
  support: number
}

/** The lines that have a key, joined, so that a text compares equal wherever its lines are broken. */
class Joined {
  readonly indexes: number[] = []
  readonly keys: string[] = []
  /** Where each key starts, and at last where the text ends. */
  readonly starts = [0]
  readonly text: string

  constructor(lines: readonly string[], keyOf: (line: string) => string) {
    for (const [index, key] of lines.map(keyOf).entries()) {
      if (key === '') continue
      this.indexes.push(index)
      this.keys.push(key)
      this.starts.push(this.start(this.keys.length - 1) + key.length)
    }
    this.text = this.keys.join('')
  }

  start(row: number): number {
    return this.starts[row] ?? this.text.length
  }
}

/** Rows of the file that have the same text as rows of a passage. */
interface Block {
  file: [first: number, end: number]
  passage: [first: number, end: number]
}

type Placed = Block & Pick<Match, 'support'>

const range = ([first, end]: [number, number]): number[] =>
  Array.from({ length: end - first }, (_, step) => first + step)

export class LineFinder {
  readonly #lines: readonly string[]
  readonly #keyOf: (line: string) => string
  readonly #file: Joined
  readonly #rows: Map<string, number[]>
  /** The lengths of the keys, by how they start. */
  readonly #lengths = new Map<string, Set<number>>()

  constructor(lines: readonly string[], keyOf = looseKey) {
    this.#lines = lines
    this.#keyOf = keyOf
    this.#file = new Joined(lines, keyOf)
    this.#rows = positionsOf(this.#file.keys)
    for (const key of this.#file.keys.filter(({ length }) => length <= LONGEST_REWRAPPED_LINE)) {
      const prefix = key.slice(0, PREFIX)
      this.#lengths.set(prefix, (this.#lengths.get(prefix) ?? new Set<number>()).add(key.length))
    }
  }

  /** Where consecutive lines stand in the file. The longest runs are placed first, and no line is used twice. */
  find(lines: readonly string[]): Match[] {
    const passage = new Joined(lines, this.#keyOf)
    const [usedInFile, usedInPassage] = [new Set<number>(), new Set<number>()]
    const isFree = (block: Block): boolean => !usedInFile.has(block.file[0]) && !usedInPassage.has(block.passage[0])
    const placed: Placed[] = []
    const place = (block: Block, support: number): void => {
      for (const row of range(block.passage)) usedInPassage.add(row)
      for (const row of range(block.file)) usedInFile.add(row)
      placed.push({ ...block, support })
    }
    for (const whole of this.#runs(passage).sort((a, b) => this.#length(b) - this.#length(a))) {
      const run = whole.filter(isFree)
      if (!this.#isTelling(run, passage)) continue
      // Where the passage ends, no neighbour speaks against it.
      const before = run[0]?.passage[0] === 0 ? NEIGHBOURS : 0
      const after = run.at(-1)?.passage[1] === passage.keys.length ? NEIGHBOURS : 0
      for (const [index, block] of run.entries())
        place(block, Math.min(NEIGHBOURS, before + index) + Math.min(NEIGHBOURS, after + run.length - 1 - index))
    }
    for (const block of this.#between(placed, passage)) if (isFree(block)) place(block, 0)

    const matches = placed.flatMap((block) => {
      const sources = range(block.passage).map((row) => passage.indexes[row] ?? 0)
      return range(block.file).map((row) => ({ line: this.#file.indexes[row] ?? 0, sources, support: block.support }))
    })
    return this.#withKeyless(matches, lines)
  }

  /** Lines too short or common to tell anything, such as `}`, that stand in their order between those that do. */
  #between(placed: Block[], passage: Joined): Block[] {
    const inOrder = placed.toSorted((a, b) => a.passage[0] - b.passage[0])
    return (inOrder.length > 0 ? [undefined, ...inOrder] : []).flatMap((above, index) => {
      const below = inOrder[index]
      const [first, end] = [above?.passage[1] ?? 0, below?.passage[0] ?? passage.keys.length]
      const reach = end - first + SLACK
      const from = above?.file[1] ?? Math.max(0, (below?.file[0] ?? 0) - reach)
      const to = below && below.file[0] >= from ? below.file[0] : from + reach
      if (first >= end) return []
      return commonLines(passage.keys.slice(first, end), this.#file.keys.slice(from, to)).map(
        ({ old, now }): Block => ({ file: [from + now, from + now + 1], passage: [first + old, first + old + 1] }),
      )
    })
  }

  #length(run: Block[]): number {
    return run.reduce((sum, { file: [first, end] }) => sum + this.#file.start(end) - this.#file.start(first), 0)
  }

  #isTelling(run: Block[], passage: Joined): boolean {
    const length = this.#length(run)
    const isUnique = ({ file: [row] }: Block): boolean => this.#rows.get(this.#file.keys[row] ?? '')?.length === 1
    if (length === passage.text.length || (run.length > 1 && length >= TELLING_RUN)) return true
    return length >= TELLING_LINE && run.some(isUnique)
  }

  #runs(passage: Joined): Block[][] {
    const runs: Block[][] = []
    const seen = new Set<string>()
    for (const row of passage.keys.keys()) {
      for (const fileRow of this.#seeds(passage, row)) {
        if (seen.has(`${fileRow} ${row}`)) continue
        const ahead = this.#extend(passage, fileRow, row, 1)
        if (ahead.length === 0) continue
        const run = [...this.#extend(passage, fileRow, row, -1).reverse(), ...ahead]
        for (const block of run) seen.add(`${block.file[0]} ${block.passage[0]}`)
        runs.push(run)
      }
    }
    return runs
  }

  /** Rows of the file that are this row of the passage, or else its start, or it and what follows. */
  #seeds({ keys, starts, text }: Joined, row: number): number[] {
    const start = starts[row] ?? 0
    const same = this.#rows.get(keys[row] ?? '')
    const lengths = [...(this.#lengths.get(text.slice(start, start + PREFIX)) ?? [])]
    const groups = same ? [same] : lengths.map((length) => this.#rows.get(text.slice(start, start + length)) ?? [])
    // A passage may hold nothing but common lines, so its first is always tried.
    return groups.flatMap((rows) => (rows.length <= MOST_REPEATS ? rows : row === 0 ? rows.slice(0, 1) : []))
  }

  /** The blocks that follow, or come before, these two line breaks. A block ends where both texts break a line. */
  #extend(passage: Joined, fileRow: number, passageRow: number, step: 1 | -1): Block[] {
    const blocks: Block[] = []
    const keyAt = ({ keys }: Joined, row: number): string | undefined => keys[step > 0 ? row : row - 1]
    const span = (from: number, to: number): [number, number] => (step > 0 ? [from, to] : [to, from])
    const join = (text: string, key: string): string => (step > 0 ? text + key : key + text)
    const leads = (long: string, short: string): boolean => (step > 0 ? long.startsWith(short) : long.endsWith(short))
    let [fileEnd, passageEnd, ours, theirs] = [fileRow, passageRow, '', '']
    for (;;) {
      const fromFile = ours.length <= theirs.length
      const key = fromFile ? keyAt(this.#file, fileEnd) : keyAt(passage, passageEnd)
      if (key === undefined) return blocks
      if (fromFile) [ours, fileEnd] = [join(ours, key), fileEnd + step]
      else [theirs, passageEnd] = [join(theirs, key), passageEnd + step]
      if (ours === theirs) {
        blocks.push({ file: span(fileRow, fileEnd), passage: span(passageRow, passageEnd) })
        ;[fileRow, passageRow, ours, theirs] = [fileEnd, passageEnd, '', '']
      } else if (!leads(ours, theirs) && !leads(theirs, ours)) return blocks
    }
  }

  /** Adds blank lines and lone brackets that stand beside a match in both texts. */
  #withKeyless(matches: Match[], passage: readonly string[]): Match[] {
    const found = new Map(matches.map((match) => [match.line, match]))
    for (const step of [1, -1]) {
      for (const { line, sources, support } of matches) {
        let source = (sources.at(step > 0 ? -1 : 0) ?? 0) + step
        for (let next = line + step; !found.has(next); next += step, source += step) {
          const text = this.#lines[next]
          if (text === undefined || this.#keyOf(text) !== '' || !isAlike(text, passage[source], this.#keyOf)) break
          found.set(next, { line: next, sources: [source], support })
        }
      }
    }
    return [...found.values()]
  }
}

function isAlike(keyless: string, other: string | undefined, keyOf: (line: string) => string): boolean {
  return other !== undefined && keyOf(other) === '' && (keyless.trim() === '') === (other.trim() === '')
}
