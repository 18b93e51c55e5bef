import { dirname } from 'node:path'
import { unscrubbedFlagFile } from '../../changes/trash/scrub.ts'
import { openV1Tables } from '../../opencode/convert/migration.ts'
import { type Cause, type SizedTable, sizeTables } from '../../opencode/rows/removals.ts'
import { fileUsage, type TablePages, tablePages } from '../../opencode/rows/sizes.ts'
import { ancestorIds } from '../../opencode/sessions/tree.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import type { Removal } from '../../sqlite/compact/pair.ts'
import { listOldFiles, type Snapshot } from '../../state/snapshots.ts'
import { unsettledIds } from '../../state/trash.ts'
import { readUndoFile } from '../../state/undo-file.ts'
import { fs } from '../../support/builtins.ts'
import { formatBytes } from '../../support/format.ts'
import { freeSpace, totalBytes } from '../../support/private-files.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { strandedV1Ids } from '../recovery/stranded.ts'
import { type DeadFile, type DeadFiles, deadFileLines, findDeadFiles } from './dead-files.ts'
import { inUseMessage, otherHolders } from './exclusive.ts'
import { unfinishedBytes } from './old-files.ts'
import { planLines } from './plan-lines.ts'

export interface ReclaimRequest {
  store: string
  /** Also drops the event log of the sessions that are kept. */
  events?: boolean
  /** Also empties the v1 tables of a migrated store. */
  v1Tables?: boolean
  /** The paths of the dead files that the user was shown. No other is cleared. */
  files?: readonly string[]
}

/** All sizes are estimates. */
export interface ReclaimPlan {
  /** What would go, what that gives up and what stays, a printable line each. */
  lines: string[]
  /** The file with its write-ahead log. */
  beforeBytes: number
  savedBytes: number
  /** The free space that the new file needs. */
  neededBytes: number
  /** Whether there is anything to do. */
  worthwhile: boolean
  /** Whether that includes the store's own file. */
  rebuilds: boolean
  /** What is dead beside the store, and goes for good. It is not part of `savedBytes`. */
  files: DeadFile[]
  /** What each choice saves, or would. */
  choices: { events: number; v1Tables: number }
  /** Why it cannot run now. */
  blocker: string | null
  /** The old files of earlier runs. */
  backups: Snapshot[]
}

export function planReclaim(request: ReclaimRequest, task: Task = UNWATCHED): Promise<ReclaimPlan> {
  return withStore(request.store, (store) => {
    const { plan } = drawUp(store, request, readUndoFile(store, unsettledIds) ?? [], task, findDeadFiles(store, task))
    const holders = otherHolders(store.path) ?? []
    return holders.length > 0 ? { ...plan, blocker: inUseMessage(holders) } : plan
  })
}

/** A full page of a new file has some room left too. */
const NEW_FILE_SLACK = 1.15

export function drawUp(
  store: Store,
  request: ReclaimRequest,
  unsettled: string[],
  task: Task,
  dead: DeadFiles = { files: [], doubt: null },
): { plan: ReclaimPlan; removals: Removal[] } {
  task.progress('Measuring the store', 0, 0)
  const stranded = strandedV1Ids(store)
  const spared = [...unsettled, ...withAncestors(store, stranded)]
  const { tables, pages } = store.transaction(() => ({
    tables: sizeTables(store, spared),
    pages: tablePages(store),
  }))
  const chosen = (cause: Cause | null): boolean => cause === 'leftovers' || (cause !== null && request[cause] === true)
  const { bytes, neededBytes } = estimate(tables, pages, chosen)

  const removals = tables
    .map(({ table, column, keys }) => ({
      table,
      column,
      keys: keys.filter(({ cause }) => chosen(cause)).map(({ key }) => key),
    }))
    .filter(({ keys }) => keys.length > 0)
  const { fileBytes, walBytes, freeBytes } = fileUsage(store)
  const looseBytes = freeBytes + walBytes
  const removedBytes = bytes.leftovers + (request.events ? bytes.events : 0) + (request.v1Tables ? bytes.v1Tables : 0)
  const savedBytes = Math.round(looseBytes + removedBytes)
  const rebuilds = removals.length > 0 || looseBytes > 0 || fs.existsSync(unscrubbedFlagFile(store.path))
  const free = freeSpace(dirname(store.path)) + unfinishedBytes(store.path) + totalBytes(dead.files)

  const backups = listOldFiles(store.path)
  const sizes = {
    beforeBytes: fileBytes + walBytes,
    savedBytes,
    neededBytes,
    rebuilds,
    worthwhile: rebuilds || dead.files.length > 0,
  }
  const plan = {
    lines: [...planLines(request, { ...sizes, bytes, looseBytes, stranded: stranded.length }), ...deadFileLines(dead)],
    files: dead.files,
    ...sizes,
    choices: { events: Math.round(bytes.events), v1Tables: Math.round(bytes.v1Tables) },
    blocker:
      rebuilds && free < neededBytes
        ? `The disk is too full: the new file needs about ${formatBytes(neededBytes)} beside the store, where ${formatBytes(free)} is free; free some space${backups.length > 0 ? ', which reclaim --drop-backup does' : ''}, or keep less.`
        : null,
    backups,
  }
  return { plan, removals }
}

/** The file's bytes under each cause, and the size of a new file without the chosen ones. */
function estimate(
  tables: SizedTable[],
  pages: Map<string, TablePages>,
  chosen: (cause: Cause | null) => boolean,
): { bytes: Record<Cause, number>; neededBytes: number } {
  const bytes: Record<Cause, number> = { leftovers: 0, events: 0, v1Tables: 0 }
  const keptShares = new Map<string, number>()
  for (const { table, keys } of tables) {
    const all = totalBytes(keys)
    for (const { cause, bytes: own } of keys) {
      if (cause) bytes[cause] += (own / all) * (pages.get(table)?.bytes ?? 0)
      if (chosen(cause)) keptShares.set(table, (keptShares.get(table) ?? 1) - own / all)
    }
  }
  let neededBytes = 0
  for (const [table, { bytes: all, slackBytes }] of pages) {
    neededBytes += Math.round((keptShares.get(table) ?? 1) * Math.min(all, (all - slackBytes) * NEW_FILE_SLACK))
  }
  return { bytes, neededBytes }
}

/** A stranded sub-agent is found, and recovered, by way of the sessions above it. */
function withAncestors({ path }: Store, ids: string[]): string[] {
  if (ids.length === 0) return ids
  const v1 = openV1Tables(path)
  try {
    return ids.flatMap((id) => [id, ...ancestorIds(v1, id)])
  } finally {
    v1.close()
  }
}
