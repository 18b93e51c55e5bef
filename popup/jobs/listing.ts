// Reads the list on the reader thread, which remembers what the window has, and sends only what differs.
import { crc32 } from 'node:zlib'
import { pinsForListing } from '../../src/changes/pinned.ts'
import { listSessions, type SortKey, sortSessions, treeTotal } from '../../src/store/listing.ts'
import type { Session } from '../../src/store/model.ts'
import { readProjects, scopeOf } from '../../src/store/projects.ts'
import { childSessions } from '../../src/store/sessions.ts'
import { type Store, withStore } from '../../src/store/store.ts'
import { subagentCounts } from '../../src/store/tree.ts'
import { formatBytes, formatCost } from '../../src/support/format.ts'
import { isFolder } from '../../src/support/paths.ts'
import type { Task } from '../../src/support/task.ts'
import { type Item, toItem } from '../list/item.ts'

export interface Listing {
  ids: string[]
  /** For each sort, indexes into `ids`. Size and cost take a scan, so they come only when asked for. */
  orders: Partial<Record<SortKey, Uint32Array>>
  children: Map<string, Item[]>
}

/** The window takes in each batch in one go, so it must be small enough not to stall it. */
const BATCH = 1000

/** A checksum of each item that the window has. */
let sent = new Map<string, number>()
const totals = new Map<string, { updated: number; total: number }>()

function itemMaker(store: Store): (session: Session) => Item {
  const projects = readProjects(store)
  const subagents = subagentCounts(store)
  const pinned = new Set(pinsForListing(store))
  const folders = new Map<string, boolean>()
  const isMissing = (directory: string): boolean => {
    if (!folders.has(directory)) folders.set(directory, isFolder(directory))
    return !folders.get(directory)
  }
  return (session) =>
    Object.assign(toItem(session), {
      project: scopeOf(projects, session).directory,
      subagents: subagents.get(session.id) ?? 0,
      pinned: pinned.has(session.id),
      folderMissing: isMissing(session.directory),
    })
}

function weigh(store: Store, { id, updated }: Item, measure: 'size' | 'cost'): number {
  const key = `${measure} ${id}`
  const known = totals.get(key)
  if (known?.updated === updated) return known.total
  const total = treeTotal(store, id, measure)
  totals.set(key, { updated, total })
  return total
}

function sendChanged(items: Item[], task: Task): void {
  const now = new Map(items.map((item) => [item.id, crc32(JSON.stringify(item))]))
  const changed = items.filter((item) => sent.get(item.id) !== now.get(item.id))
  for (let start = 0; start < changed.length; start += BATCH) task.emit(changed.slice(start, start + BATCH))
  sent = now
}

export function list(input: { db: string; sort: SortKey; expanded: string[] }, task: Task): Promise<Listing> {
  return withStore(input.db, (store) => {
    const makeItem = itemMaker(store)
    const items = listSessions(store).sessions.map(makeItem)
    const indexes = new Map(items.map((item, index) => [item.id, index]))

    const weights = new Map<Item, number>()
    if (input.sort === 'size' || input.sort === 'cost') {
      for (const item of items) {
        task.progress(`Adding up the ${input.sort} of each session`, weights.size, items.length)
        const weight = weigh(store, item, input.sort)
        weights.set(item, weight)
        item.amount = input.sort === 'size' ? formatBytes(weight) : formatCost(weight)
      }
    }

    const orders: Listing['orders'] = {}
    for (const sort of new Set<SortKey>(['updated', 'created', 'name', input.sort])) {
      const sorted = sortSessions(items, sort, (item) => weights.get(item) ?? 0)
      orders[sort] = Uint32Array.from(sorted, (item) => indexes.get(item.id) ?? 0)
    }

    // One member of a parent cycle is listed at the top, and must not come again under the others.
    const childrenOf = (id: string): Item[] =>
      childSessions(store, id)
        .filter((child) => !indexes.has(child.id))
        .map(makeItem)
    const children = new Map(input.expanded.map((id) => [id, childrenOf(id)]))

    sendChanged(items, task)
    return { ids: [...indexes.keys()], orders, children }
  })
}

export function countMessages({ db, ids }: { db: string; ids: string[] }): Promise<Map<string, number>> {
  return withStore(db, (store) => new Map(ids.map((id) => [id, store.dialect.messageCount(id)])))
}
