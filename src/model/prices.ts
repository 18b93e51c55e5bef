import type { Tokens } from './session.ts'

/** US dollars for a million tokens. */
export type Price = Record<'input' | 'output' | 'cacheRead' | 'cacheWrite', number>

export interface ListPrice extends Price {
  /** The catalogue's entry that it is from, as `provider/model`. */
  listedAs: string
}

/** Reasoning is billed as output. */
export function costAt(price: Price, { input, output, reasoning, cacheRead, cacheWrite }: Tokens): number {
  const written = (output + reasoning) * price.output
  return (input * price.input + written + cacheRead * price.cacheRead + cacheWrite * price.cacheWrite) / 1e6
}

/** Providers spell one model as `claude-sonnet-4.5`, `claude-sonnet-4-5` or `anthropic/Claude-Sonnet-4.5`. */
const modelName = (id: string): string =>
  id
    .slice(id.lastIndexOf('/') + 1)
    .toLowerCase()
    .replaceAll('.', '-')

/** A subscription lists its models as free, or drops old ones. Such a model gets the price that most providers ask. */
export function findPrice(prices: Record<string, Price>, model: string): ListPrice | null {
  const own = Object.hasOwn(prices, model) && prices[model]
  if (own) return { ...own, listedAs: model }

  const name = modelName(model)
  const offers = Object.entries(prices)
    .filter(([id]) => modelName(id) === name)
    .map(([listedAs, price]) => ({ ...price, listedAs }))
  // Most of a session's tokens are read from the cache, so an entry without that price would give far too little.
  const complete = offers.filter(({ cacheRead }) => cacheRead > 0)
  const alike = Map.groupBy(complete.length > 0 ? complete : offers, ({ input, output }) => `${input} ${output}`)
  const commonest = [...alike.values()].sort((a, b) => b.length - a.length)[0] ?? []
  return commonest.sort((a, b) => b.cacheWrite - a.cacheWrite || a.listedAs.length - b.listedAs.length)[0] ?? null
}
