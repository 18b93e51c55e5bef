// How any report is shown. Every string is one printable line of plain text, never markup.

export interface Fact {
  label: string
  value: string
}

export interface Column {
  title: string
  /** Aligned to the right. */
  numeric?: boolean
}

export interface FactGroup {
  heading: string
  items: Fact[]
}

export interface Point {
  label: string
  value: number
  /** The value as it is shown. */
  text: string
}

export interface Chart {
  type: 'chart'
  title: string
  /** `timeline` has a point for every period, oldest first. `bars` compares parts of a whole, largest first. */
  shape: 'timeline' | 'bars'
  points: Point[]
}

export type Block =
  | { type: 'facts'; facts: Fact[] }
  | { type: 'table'; columns: Column[]; rows: string[][] }
  | { type: 'groups'; groups: FactGroup[] }
  | { type: 'note'; text: string }
  | Chart

export interface Section {
  title: string
  /** A few words that stand for the section while it is folded, such as `214 files`. */
  summary?: string
  /** Whether it is long enough to start folded. */
  folded: boolean
  blocks: Block[]
}

export interface ReportDocument {
  title: string
  sections: Section[]
}
