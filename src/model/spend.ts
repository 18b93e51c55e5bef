import { formatDate, MINUTE } from '../support/format.ts'
import type { Message } from './message.ts'
import type { Session, Tokens } from './session.ts'

export interface Paid {
  cost: number
  tokens: Tokens
}

export interface Spend extends Paid {
  /** Calls of a model. */
  steps: number
}

/** What one agent spent on one model within a quarter of an hour. */
export interface SpendEntry extends Spend {
  /** When that quarter began. */
  time: number
  model: string
  agent: string
  compaction: boolean
}

/** Every time zone's midnight falls on a multiple of this, so entries add up to local days wherever they are read. */
export const QUARTER = 15 * MINUTE

const UNKNOWN = 'unknown'

export function noSpend(): Spend {
  return { steps: 0, cost: 0, tokens: { input: 0, output: 0, reasoning: 0, cacheRead: 0, cacheWrite: 0 } }
}

export function addSpend(sum: Spend, { steps, cost, tokens }: Spend): void {
  sum.steps += steps
  sum.cost += cost
  sum.tokens.input += tokens.input
  sum.tokens.output += tokens.output
  sum.tokens.reasoning += tokens.reasoning
  sum.tokens.cacheRead += tokens.cacheRead
  sum.tokens.cacheWrite += tokens.cacheWrite
}

export function totalSpend(parts: Iterable<Spend>): Spend {
  const sum = noSpend()
  for (const part of parts) addSpend(sum, part)
  return sum
}

export function tokenCount({ input, output, reasoning, cacheRead, cacheWrite }: Tokens): number {
  return input + output + reasoning + cacheRead + cacheWrite
}

/** Null for a message that called no model. */
export function spendOf({ role, cost, tokens, created, model, agent }: Message): SpendEntry | null {
  if (role !== 'assistant' && cost === 0 && !tokens?.input) return null
  return {
    time: Math.floor(created / QUARTER) * QUARTER,
    model: model ?? UNKNOWN,
    agent: agent ?? UNKNOWN,
    compaction: role === 'compaction',
    steps: 1,
    cost,
    tokens: tokens ?? noSpend().tokens,
  }
}

/** A fork starts with copies of its source's messages. They keep their times, which on v1 is all that marks them. */
export function isCopy(message: Message, session: Pick<Session, 'created'>): boolean {
  return message.created < session.created
}

export interface SpendRow extends Spend {
  key: string
}

export function groupSpend<Entry extends Spend>(entries: Iterable<Entry>, keyOf: (entry: Entry) => string): SpendRow[] {
  const rows = new Map<string, SpendRow>()
  for (const entry of entries) {
    const key = keyOf(entry)
    let row = rows.get(key)
    if (!row) {
      row = { key, ...noSpend() }
      rows.set(key, row)
    }
    addSpend(row, entry)
  }
  return [...rows.values()]
}

/** Gives the local date of a time. Neighbours mostly share one, and finding it is slow. */
function dayFinder(): (time: number) => string {
  let day = { key: '', start: 0, end: 0 }
  return (time) => {
    if (time < day.start || !(time < day.end)) {
      const start = new Date(time).setHours(0, 0, 0, 0)
      day = { key: formatDate(time), start, end: new Date(time).setHours(24, 0, 0, 0) }
    }
    return day.key
  }
}

export function byDay(entries: SpendEntry[]): SpendRow[] {
  const dayOf = dayFinder()
  return oldestFirst(groupSpend(entries, ({ time }) => dayOf(time)))
}

export function oldestFirst<Row extends SpendRow>(days: Row[]): Row[] {
  return days.toSorted((a, b) => (a.key < b.key ? -1 : 1))
}

export const providerOf = (model: string): string =>
  model.includes('/') ? model.slice(0, model.indexOf('/')) : UNKNOWN
