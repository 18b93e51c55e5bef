// Parsing a catalogue takes longer than a whole report, so the prices that were looked up in it are kept.
import { join } from 'node:path'
import { findPrice, type ListPrice } from '../model/prices.ts'
import { releaseStore } from '../opencode/locate.ts'
import { type Catalogue, fileCatalogue, storedCatalogue } from '../opencode/prices.ts'
import { openStore, type Store } from '../opencode/store.ts'
import { fs } from '../support/builtins.ts'
import { fields, isFields, number, parseJson, text } from '../support/narrow.ts'
import { cacheDir, realPath } from '../support/paths.ts'
import { makePrivateDir, writePrivate } from '../support/private-files.ts'
import { inspect } from '../support/processes.ts'

/** By `provider/model`; null for a model that has none. */
export type ListPrices = Map<string, ListPrice | null>

export function listPrices(store: Store, models: readonly string[]): ListPrices {
  if (models.length === 0) return new Map()
  // A snapshot or a store from elsewhere may have no catalogue, though the one in use does.
  const usual = realPath(releaseStore()) === store.path ? undefined : inspect(() => openStore(releaseStore()))
  try {
    const catalogues = [fileCatalogue(), storedCatalogue(store), usual && storedCatalogue(usual)]
    return lookUp(
      cacheDir(store.path),
      catalogues.filter((one) => one !== undefined),
      models,
    )
  } finally {
    usual?.close()
  }
}

function lookUp(folder: string, catalogues: Catalogue[], models: readonly string[]): ListPrices {
  if (catalogues.length === 0) return new Map()
  const file = join(folder, 'prices.json')
  const stamp = catalogues.map((one) => one.stamp).join()
  const kept = fields(parseJson(inspect(() => fs.readFileSync(file, 'utf8'))))
  const entries = Object.entries(kept.stamp === stamp ? fields(kept.prices) : {})
  const prices: ListPrices = new Map(entries.map(([model, price]) => [model, parseKept(price)]))
  const missing = models.filter((model) => !prices.has(model))
  if (missing.length === 0) return prices

  const listed = Object.assign({}, ...catalogues.map(({ read }) => read()))
  for (const model of missing) prices.set(model, findPrice(listed, model))
  // A report works on a full or read-only disk too.
  inspect(() => {
    makePrivateDir(folder)
    writePrivate(file, JSON.stringify({ stamp, prices: Object.fromEntries(prices) }))
  })
  return prices
}

function parseKept(price: unknown): ListPrice | null {
  if (!isFields(price)) return null
  return {
    input: number(price.input),
    output: number(price.output),
    cacheRead: number(price.cacheRead),
    cacheWrite: number(price.cacheWrite),
    listedAs: text(price.listedAs),
  }
}
