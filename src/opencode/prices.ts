// List prices, from the model catalogue that either generation of OpenCode has fetched to this machine.
import { join } from 'node:path'
import type { Price } from '../model/prices.ts'
import { fs } from '../support/builtins.ts'
import { fields, isFields, number, parseJson } from '../support/narrow.ts'
import { cacheHome } from '../support/paths.ts'
import { internals } from './internals.ts'
import type { Store } from './store.ts'

/** Megabytes of JSON, so it is read only when its stamp has changed. */
export interface Catalogue {
  stamp: string
  /** By `provider/model`, those that are not free. */
  read(): Record<string, Price>
}

const KEY = 'models-dev:v2:catalog'

/** v2 keeps it in its store. */
export function storedCatalogue(store: Store): Catalogue | undefined {
  const { db, schema } = internals(store)
  if (!schema.has('kv', 'time_updated')) return undefined
  const row = db.get('SELECT time_updated FROM kv WHERE key = ?', KEY)
  const body = (): unknown => fields(parseJson(db.value('SELECT value FROM kv WHERE key = ?', KEY))).body
  return row && { stamp: `${store.path}:${row.time_updated}`, read: () => parsePrices(body()) }
}

/** v1 keeps it in a file. */
export function fileCatalogue(): Catalogue | undefined {
  const file = join(cacheHome(), 'opencode', 'models.json')
  const stats = fs.statSync(file, { throwIfNoEntry: false })
  return stats && { stamp: `${stats.size}:${stats.ctimeMs}`, read: () => parsePrices(fs.readFileSync(file, 'utf8')) }
}

function parsePrices(json: unknown): Record<string, Price> {
  const prices = Object.entries(fields(parseJson(json))).flatMap(([provider, listing]) =>
    Object.entries(fields(fields(listing).models)).flatMap(([id, model]) => {
      const price = parsePrice(fields(model).cost)
      return price.input > 0 || price.output > 0 ? [[`${provider}/${id}`, price] as const] : []
    }),
  )
  return Object.fromEntries(prices)
}

function parsePrice(cost: unknown): Price {
  const { text, input, output, cache_read, cache_write } = fields(cost)
  if (!isFields(text))
    return {
      input: number(input),
      output: number(output),
      cacheRead: number(cache_read),
      cacheWrite: number(cache_write),
    }

  // v2's form, in which a model for speech or images may be priced by something else than tokens.
  const perToken = (rate: unknown): Record<string, unknown> =>
    (fields(rate).unit ?? 'token') === 'token' ? fields(rate) : {}
  const cache = fields(perToken(text.input).cache)
  // Writing has a price for each lifetime of the cache, the usual one first.
  const write = cache.write ?? fields(cache.explicit).write
  return {
    input: number(perToken(text.input).price),
    output: number(perToken(text.output).price),
    cacheRead: number(cache.read),
    cacheWrite: number(isFields(write) ? Object.values(write)[0] : write),
  }
}
