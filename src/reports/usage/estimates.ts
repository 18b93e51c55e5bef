// A subscription records tokens at a cost of 0. What they would have cost is kept apart from what was spent.
import { listPrices } from '../../cache/prices.ts'
import { costAt, type ListPrice } from '../../model/prices.ts'
import { addSpend, noSpend, type Paid, providerOf, type Spend, tokenCount } from '../../model/spend.ts'
import type { Store } from '../../opencode/store.ts'

export interface Usage extends Spend {
  /** What the steps that were recorded as free would cost at list price. It is no part of `cost`. */
  estimatedCost: number
  /** The tokens of such steps whose model has no known price. */
  unpricedTokens: number
}

export interface UsageRow extends Usage {
  key: string
  /** The session's title, in a report by session. */
  label?: string
}

export const isUnpaid = ({ cost, tokens }: Paid): boolean => cost === 0 && tokenCount(tokens) > 0

/** By `provider/model`, the prices behind the estimates. Null for a model that has none. */
export type UsedPrices = Record<string, ListPrice | null>

type ModelSpend = Spend & { model: string }

export function pricesFor(store: Store, cells: readonly ModelSpend[]): UsedPrices {
  const models = [...new Set(cells.filter(isUnpaid).map(({ model }) => model))].sort()
  const prices = listPrices(store, models)
  return Object.fromEntries(models.map((model) => [model, prices.get(model) ?? null]))
}

export function withEstimate<Cell extends ModelSpend>(cell: Cell, prices: UsedPrices): Cell & Usage {
  const price = prices[cell.model]
  const unpaid = isUnpaid(cell)
  return {
    ...cell,
    estimatedCost: unpaid && price ? costAt(price, cell.tokens) : 0,
    unpricedTokens: unpaid && !price ? tokenCount(cell.tokens) : 0,
  }
}

export function totalUsage(parts: Iterable<Usage>): Usage {
  const sum = { ...noSpend(), estimatedCost: 0, unpricedTokens: 0 }
  for (const part of parts) {
    addSpend(sum, part)
    sum.estimatedCost += part.estimatedCost
    sum.unpricedTokens += part.unpricedTokens
  }
  // Rounding keeps a sum from depending on how its parts were grouped.
  const round = (dollars: number): number => Number(dollars.toFixed(12))
  return { ...sum, cost: round(sum.cost), estimatedCost: round(sum.estimatedCost) }
}

export function groupUsage<Part extends Usage>(parts: Part[], keyOf: (part: Part) => string): UsageRow[] {
  return Array.from(Map.groupBy(parts, keyOf), ([key, members]) => ({ key, ...totalUsage(members) }))
}

/** By what was spent, then by the estimate, then by tokens. */
export function heaviestFirst<Row extends UsageRow>(rows: Row[]): Row[] {
  return rows.toSorted(
    (a, b) =>
      b.cost - a.cost ||
      b.estimatedCost - a.estimatedCost ||
      tokenCount(b.tokens) - tokenCount(a.tokens) ||
      (a.key < b.key ? -1 : 1),
  )
}

/** Adds up rows whose keys are `provider/model`. */
export function byProvider(models: UsageRow[]): UsageRow[] {
  return heaviestFirst(groupUsage(models, ({ key }) => providerOf(key)))
}
