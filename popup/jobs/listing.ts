// Reads the list on the reader thread, which remembers what the window has, and sends only what differs.

import { crc32 } from 'node:zlib'
import { treeWeigher } from '../../src/cache/totals.ts'
import type { Session } from '../../src/model/session.ts'
import { readProjects, scopeOf } from '../../src/opencode/projects/projects.ts'
import { forEachSession, type SortKey, sortSessions } from '../../src/opencode/sessions/listing.ts'
import { childSessions } from '../../src/opencode/sessions/lookup.ts'
import { subagentCounts } from '../../src/opencode/sessions/tree.ts'
import { type Store, withStore } from '../../src/opencode/store.ts'
import { pinsForListing } from '../../src/state/pins.ts'
import { isFolder } from '../../src/support/paths.ts'
import type { Task } from '../../src/support/task.ts'
import { type Item, toItem } from '../list/item.ts'

/** An item that is new or has changed, and the number by which listings refer to it. */
export type Update = [slot: number, item: Item]

export interface Listing {
  /** The slots in each order. Size and cost take a scan, so they come only when asked for. */
  orders: Partial<Record<SortKey, Uint32Array>>
  /** By id, the size or the cost, if that is the sort that was asked for. */
  weights: Map<string, number>
  children: Map<string, Item[]>
}

/** All that this thread keeps of a session whose item is on its way to the window. */
interface Listed extends Pick<Item, 'id' | 'label' | 'created' | 'updated'> {
  slot: number
}

/** Small enough that a batch is gone before either thread's garbage collector would set it aside to keep. */
const BATCH = 50

/** By id, the items that the window has. */
const slots = new Map<string, number>()
const checksums: number[] = []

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

/** Sends the items that the window lacks, or that have changed. */
function sendItems(store: Store, makeItem: (session: Session) => Item, task: Task): Listed[] {
  const listed: Listed[] = []
  const changed: Update[] = []
  try {
    forEachSession(store, 'top', (session) => {
      const item = makeItem(session)
      const { id, label, created, updated } = item
      const slot = slots.get(id) ?? checksums.length
      listed.push({ id, label, created, updated, slot })
      const sum = crc32(JSON.stringify(item))
      if (checksums[slot] === sum) return
      slots.set(id, slot)
      checksums[slot] = sum
      if (changed.push([slot, item]) === BATCH) task.emit(changed.splice(0))
    })
  } finally {
    task.emit(changed)
  }
  return listed
}

export function list(input: { db: string; sort: SortKey; expanded: string[] }, task: Task): Promise<Listing> {
  return withStore(input.db, async (store) => {
    const makeItem = itemMaker(store)
    const sessions = sendItems(store, makeItem, task)

    const weights = new Map<string, number>()
    if (input.sort === 'size' || input.sort === 'cost') {
      const weigh = await treeWeigher(store, input.sort, task)
      for (const { id } of sessions) weights.set(id, weigh(id))
    }

    const orders: Listing['orders'] = {}
    for (const sort of new Set<SortKey>(['updated', 'created', 'name', input.sort])) {
      const sorted = sortSessions(sessions, sort, ({ id }) => weights.get(id) ?? 0)
      orders[sort] = new Uint32Array(sorted.map(({ slot }) => slot))
    }

    const listed = new Set(sessions.map(({ id }) => id))
    // One member of a parent cycle is listed at the top, and must not come again under the others.
    const childrenOf = (id: string): Item[] =>
      childSessions(store, id)
        .filter((child) => !listed.has(child.id))
        .map(makeItem)
    const children = new Map(input.expanded.map((id) => [id, childrenOf(id)]))

    for (const id of slots.keys()) if (!listed.has(id)) slots.delete(id)
    return { orders, weights, children }
  })
}

export function countMessages({ db, ids }: { db: string; ids: string[] }): Promise<Map<string, number>> {
  return withStore(db, (store) => new Map(ids.map((id) => [id, store.reader.messageCount(id)])))
}
