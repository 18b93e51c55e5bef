import { spread } from '../../cache/threads.ts'
import { add } from '../../model/counts.ts'
import { readBlobs } from '../../opencode/rows/blobs.ts'
import { BULK_KINDS, bulkSlices, readBulk, type Slice, wholeKind } from '../../opencode/rows/bulk.ts'
import type { SizedTable } from '../../opencode/rows/removals.ts'
import type { TablePages } from '../../opencode/rows/sizes.ts'
import type { Store } from '../../opencode/store.ts'
import { totalBytes } from '../../support/private-files.ts'
import type { Task } from '../../support/task.ts'

/** Bytes of the file's pages, by cause and by session. */
interface Shares {
  causes: Map<string, number>
  sessions: Map<string, number>
}

const READ_BULK = { module: new URL('../../opencode/rows/bulk.ts', import.meta.url).href, work: readBulk }

/** A table's pages, with their indexes and slack, are shared out by the size of the values in them. */
export async function sharePages(
  store: Store,
  tables: SizedTable[],
  pages: Map<string, TablePages>,
  task: Task,
): Promise<Shares> {
  const shares: Shares = { causes: new Map(), sessions: new Map() }
  const scales = new Map<string, number>()
  for (const [table, { bytes }] of pages) {
    const values = totalBytes(tables.find((sized) => sized.table === table)?.keys ?? [])
    if (values) scales.set(table, bytes / values)
    else add(shares.causes, 'other', bytes)
  }

  const items = tables.flatMap((sized) => shareTable(store, sized, scales.get(sized.table) ?? 0, shares))
  let done = 0
  for await (const bulk of spread(store, READ_BULK, items, () =>
    task.progress('Measuring sessions', done, items.length),
  )) {
    for (const kind of BULK_KINDS) {
      const bytes = bulk[kind] * (scales.get(bulk.table) ?? 0)
      add(shares.causes, kind, bytes)
      add(shares.causes, 'conversation', -bytes)
    }
    done++
  }
  return shares
}

/** Counts mixed rows as conversation for now, and gives the slices to read for the tool output, images and diffs in them. */
function shareTable(store: Store, sized: SizedTable, scale: number, shares: Shares): Slice[] {
  const { table, keys } = sized
  const whole = wholeKind(store, table)
  if (whole === 'images') {
    shareBlobs(store, sized, scale, shares)
    return []
  }
  for (const { key, bytes, cause } of keys) {
    add(shares.sessions, key, bytes * scale)
    add(shares.causes, cause === 'leftovers' ? cause : (whole ?? 'conversation'), bytes * scale)
  }
  if (whole) return []
  const leftovers = keys.filter(({ cause }) => cause === 'leftovers').map(({ key }) => key)
  return bulkSlices(store, sized, totalBytes(keys), leftovers)
}

function shareBlobs(store: Store, { keys }: SizedTable, scale: number, shares: Shares): void {
  for (const { bytes, cause } of keys) add(shares.causes, cause ?? 'images', bytes * scale)
  for (const { bytes, sessionIds } of readBlobs(store)) {
    for (const id of sessionIds) add(shares.sessions, id, (bytes * scale) / sessionIds.length)
  }
}
