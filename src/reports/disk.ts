import { join } from 'node:path'
import { listBackups, unfinishedBytes } from '../changes/reclaim/backups.ts'
import { type SizedTable, sizeTables } from '../changes/reclaim/removals.ts'
import { listSnapshots } from '../changes/snapshots.ts'
import { undoPath } from '../changes/undo-file.ts'
import { sessionVersions } from '../store/activity.ts'
import { V1_ONLY_TABLES } from '../store/ownership.ts'
import { fileUsage, type TablePages, tablePages } from '../store/pages.ts'
import { readProjects, scopeOf } from '../store/projects.ts'
import { BULK_KINDS, bulkReader, readBlobs } from '../store/row-sizes.ts'
import { type Store, withStore } from '../store/store.ts'
import { fs } from '../support/builtins.ts'
import { cacheDir, hostDataDir, toolOutputDir } from '../support/paths.ts'
import { fileSize } from '../support/private-files.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { add, commonestFirst } from './counts.ts'
import { DISK_CAUSES, type DiskCause } from './disk-causes.ts'
import { headFinder, topSessions } from './families.ts'

export interface CauseSize {
  cause: DiskCause
  bytes: number
  /** In the store's file or its write-ahead log, as opposed to beside them. */
  inStore: boolean
  reclaimable: boolean
  how: string
}

export interface DiskReport {
  path: string
  fileBytes: number
  walBytes: number
  /** Largest first. */
  causes: CauseSize[]
  projects: { directory: string; bytes: number }[]
  /** The largest, each with its sub-agents. */
  sessions: { id: string; label: string; bytes: number }[]
}

/** Bytes of the file's pages, by cause and by session. */
interface Shares {
  causes: Map<string, number>
  sessions: Map<string, number>
}

export function diskReport(request: { store: string }, task: Task = UNWATCHED): Promise<DiskReport> {
  return withStore(request.store, (store) =>
    store.db.transaction(() => {
      task.progress('Measuring the store', 0, 0)
      const pages = tablePages(store)
      const { fileBytes, walBytes, freeBytes } = fileUsage(store)
      const shares = sharePages(store, pages, task)
      const inPages = [...pages.values()].reduce((sum, { bytes }) => sum + bytes, freeBytes)
      const sizes = {
        ...Object.fromEntries(shares.causes),
        freePages: freeBytes,
        // Pages that are only in the log so far are counted under their tables.
        wal: walBytes - Math.max(0, inPages - fileBytes),
        ...besideStore(store.path),
      }
      return { path: store.path, fileBytes, walBytes, causes: listCauses(sizes), ...byOwner(store, shares.sessions) }
    }),
  )
}

function listCauses(sizes: Partial<Record<DiskCause, number>>): CauseSize[] {
  const causes = (Object.keys(DISK_CAUSES) as DiskCause[]).map((cause) => {
    const { inStore, reclaimable, how } = DISK_CAUSES[cause]
    return { cause, bytes: Math.round(sizes[cause] ?? 0), inStore, reclaimable, how }
  })
  return causes.sort((a, b) => b.bytes - a.bytes)
}

/** A table's pages, with their indexes and slack, are shared out by the size of the values in them. */
function sharePages(store: Store, pages: Map<string, TablePages>, task: Task): Shares {
  const shares: Shares = { causes: new Map(), sessions: new Map() }
  const tables = sizeTables(store, []).filter(({ keys }) => keys.length > 0)
  for (const [table, { bytes }] of pages)
    if (!tables.some((one) => one.table === table)) add(shares.causes, 'other', bytes)

  const total = tables.reduce((sum, { keys }) => sum + keys.length, 0)
  let done = 0
  for (const sized of tables) {
    const scale = (pages.get(sized.table)?.bytes ?? 0) / sized.keys.reduce((sum, { bytes }) => sum + bytes, 0)
    if (sized.table === 'blob') {
      shareBlobs(store, sized, scale, shares)
      continue
    }
    const bulkOf = bulkReader(store, sized)
    const whole = wholeCause(store, sized.table)
    for (const { key, bytes, cause } of sized.keys) {
      task.progress('Measuring sessions', done++, total)
      add(shares.sessions, key, bytes * scale)
      const single = cause === 'leftovers' ? cause : whole
      add(shares.causes, single ?? 'conversation', bytes * scale)
      if (single) continue
      const bulk = bulkOf(key)
      for (const kind of BULK_KINDS) {
        add(shares.causes, kind, bulk[kind] * scale)
        add(shares.causes, 'conversation', -bulk[kind] * scale)
      }
    }
  }
  return shares
}

/** The cause of all that is in a table, if it has one. */
function wholeCause({ generation }: Store, table: string): DiskCause | undefined {
  if (table === 'event') return 'events'
  return generation === 'v2' && V1_ONLY_TABLES.includes(table) ? 'v1Tables' : undefined
}

function shareBlobs(store: Store, { keys }: SizedTable, scale: number, shares: Shares): void {
  for (const { bytes, cause } of keys) add(shares.causes, cause ?? 'images', bytes * scale)
  for (const { bytes, sessionIds } of readBlobs(store)) {
    for (const id of sessionIds) add(shares.sessions, id, (bytes * scale) / sessionIds.length)
  }
}

function byOwner(store: Store, bytesOf: Map<string, number>): Pick<DiskReport, 'projects' | 'sessions'> {
  const sessions = sessionVersions(store)
  const [headOf, known] = [headFinder(sessions), readProjects(store)]
  const [families, projects] = [new Map<string, number>(), new Map<string, number>()]
  for (const session of sessions) {
    const bytes = Math.round(bytesOf.get(session.id) ?? 0)
    add(families, headOf(session.id), bytes)
    add(projects, scopeOf(known, session).directory, bytes)
  }
  return {
    projects: commonestFirst(projects).map(({ name, count }) => ({ directory: name, bytes: count })),
    sessions: topSessions(
      store,
      Array.from(families, ([id, bytes]) => ({ id, bytes })),
      ({ bytes }) => bytes,
    ),
  }
}

function besideStore(storePath: string): Partial<Record<DiskCause, number>> {
  const total = (files: { bytes: number }[]): number => files.reduce((sum, { bytes }) => sum + bytes, 0)
  return {
    hostToolOutput: folderBytes(toolOutputDir()) + folderBytes(join(hostDataDir(), 'shell')),
    hostSnapshots: folderBytes(join(hostDataDir(), 'snapshot')),
    trash: fileSize(undoPath(storePath)) + fileSize(`${undoPath(storePath)}-wal`),
    snapshots: total(listSnapshots(storePath).filter(({ kind }) => kind !== 'reclaim')),
    backups: total(listBackups(storePath)) + unfinishedBytes(storePath),
    index: folderBytes(cacheDir(storePath)),
  }
}

/** Links are not followed, and what cannot be read counts as nothing. */
function folderBytes(folder: string): number {
  try {
    return fs.readdirSync(folder, { withFileTypes: true }).reduce((sum, entry) => {
      const path = join(folder, entry.name)
      if (entry.isDirectory()) return sum + folderBytes(path)
      return entry.isFile() ? sum + fileSize(path) : sum
    }, 0)
  } catch {
    return 0
  }
}
