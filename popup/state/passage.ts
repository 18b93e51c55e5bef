import { type Entry, entryIndex, type Page, type Range, type Row } from '../jobs/reader/rows.ts'

/** One view of the reader, such as a conversation or the diffs of a file. */
export interface Source {
  /** Entries whose versions are `known` may come back without their rows. */
  read(at: Range, known?: string[]): Promise<Page>
  /** The folds that were opened or closed, by key. */
  folds: Map<number, boolean>
}

/** How many entries are kept on each side of those that have widgets. */
const ENTRIES_KEPT = 24

/** The stretch of a view that is in memory. */
export class Passage {
  readonly source: Source
  total: number
  /** Its rows, less those in closed folds. */
  lines: { row: Row; entry: Entry }[] = []
  #entries: Entry[]

  constructor(source: Source, { entries, total }: Page) {
    this.source = source
    this.total = total
    this.#entries = entries
    this.#arrange()
  }

  get from(): number {
    return this.#entries[0]?.index ?? this.total
  }

  get to(): number {
    return this.from + this.#entries.length
  }

  entry(index: number): Entry | undefined {
    return this.#entries[index - this.from]
  }

  isOpen({ key, piece }: Row): boolean {
    return this.source.folds.get(key) ?? (piece.kind === 'fold' && piece.open)
  }

  setOpen(key: number, open: boolean): void {
    this.source.folds.set(key, open)
    this.#arrange()
  }

  /** Reads on at one end, and forgets what is far beyond the key `inUse` at the other. */
  async extend(side: 'earlier' | 'later', inUse: () => number | undefined): Promise<void> {
    const { entries, total } = await this.source.read(side === 'earlier' ? { to: this.from } : { from: this.to })
    const key = inUse()
    const isNear = ({ index }: Entry): boolean =>
      key === undefined || (side === 'earlier' ? index - entryIndex(key) : entryIndex(key) - index) <= ENTRIES_KEPT
    const kept = this.#entries.filter(({ index }) => index < total).filter(isNear)
    this.#entries = side === 'earlier' ? [...entries, ...kept] : [...kept, ...entries]
    this.total = total
    this.#arrange()
  }

  /** Reads what it holds again, and takes whatever has changed. */
  async refresh(): Promise<void> {
    const had = new Map(this.#entries.flatMap((entry) => (entry.version ? [[entry.version, entry]] : [])))
    const { entries, total } = await this.source.read({ from: this.from, to: this.to }, [...had.keys()])
    this.#entries = entries.map((entry) => had.get(entry.version ?? '') ?? entry)
    this.total = total
    this.#arrange()
  }

  #arrange(): void {
    this.lines = this.#entries.flatMap((entry) => {
      const open = new Set(entry.rows.filter((row) => this.isOpen(row)).map(({ key }) => key))
      return entry.rows.filter(({ fold }) => fold === undefined || open.has(fold)).map((row) => ({ row, entry }))
    })
  }
}
