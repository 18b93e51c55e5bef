// Finds the rows of a store that hold something redacted.

import { spread } from '../cache/threads.ts'
import { asBuffer } from '../opencode/export/stored-json.ts'
import { ownerOf, type Redaction, Redactions } from '../opencode/redaction/redactor.ts'
import { placeOf, type RowBatch, readTextRows, rowName, textRowBatches } from '../opencode/redaction/text-rows.ts'
import type { Store } from '../opencode/store.ts'
import type { Task } from '../support/task.ts'

/** A larger value does not fit in a string. */
export const ROW_LIMIT = 500 * 1024 * 1024

export interface HoldingRow {
  table: string
  rowid: number
  /** Empty where it belongs to none. */
  session: string
  /** What decides whether a redaction applies to it. */
  owner: string
  bytes: number
  places: string[]
}

export interface Holding {
  rows: HoldingRow[]
  /** The names of rows that would hold the text afterwards too, in an id or the like, or that are too large to read. */
  stuck: string[]
}

interface Search extends RowBatch {
  redactions: readonly Redaction[]
}

export function searchRows(store: Store, { redactions: all, ...batch }: Search, tick: () => void): Holding {
  const redactions = new Redactions(all)
  const holding: Holding = { rows: [], stuck: [] }
  const asBytes = (row: object): Buffer[] =>
    Object.values(row).flatMap((value) =>
      typeof value === 'string' ? Buffer.from(value) : value instanceof Uint8Array ? asBuffer(value) : [],
    )
  for (const found of readTextRows(store, batch, ROW_LIMIT)) {
    tick()
    const { table, row, rowid, session, bytes } = found
    const owner = ownerOf(found)
    const redactor = redactions.for(owner)
    if (found.isSkipped && !redactor.isIdle) holding.stuck.push(rowName(found))
    if (!asBytes(row).some((value) => redactor.mayChange(value))) continue
    const changes = redactor.changes(found)
    const places = Object.keys(changes).map((column) => placeOf(table, column))
    if (places.length > 0) holding.rows.push({ table, rowid, session, owner, bytes, places })
    if (asBytes({ ...row, ...changes }).some((value) => redactor.holds(value))) holding.stuck.push(rowName(found))
  }
  return holding
}

export async function findHolding(store: Store, redactions: readonly Redaction[], task: Task): Promise<Holding> {
  const searches = textRowBatches(store).map((batch) => ({ ...batch, redactions }))
  const found: Holding[] = []
  const tick = (): void => task.progress('Looking for the text', found.length, searches.length)
  for await (const one of spread(store, { module: import.meta.url, work: searchRows }, searches, tick)) found.push(one)
  return { rows: found.flatMap(({ rows }) => rows), stuck: found.flatMap(({ stuck }) => stuck) }
}
