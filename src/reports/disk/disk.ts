import { join } from 'node:path'
import { unfinishedBytes } from '../../maintenance/reclaim/old-files.ts'
import { strandedV1Ids } from '../../maintenance/recovery/stranded.ts'
import { add, commonestFirst } from '../../model/counts.ts'
import { isDamaged } from '../../opencode/faults/reading.ts'
import { shellOutputDir, toolOutputDir } from '../../opencode/files.ts'
import { readProjects, scopeOf } from '../../opencode/projects/projects.ts'
import { sizeTables } from '../../opencode/rows/removals.ts'
import { fileUsage, tablePages } from '../../opencode/rows/sizes.ts'
import { headFinder } from '../../opencode/sessions/tree.ts'
import { sessionVersions } from '../../opencode/sessions/versions.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import { listOldFiles, listSnapshots } from '../../state/snapshots.ts'
import { fs } from '../../support/builtins.ts'
import { UserError } from '../../support/errors.ts'
import { cacheDir, hostDataDir, undoPath } from '../../support/paths.ts'
import { databaseSize, fileSize, totalBytes } from '../../support/private-files.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { labelled, RANKED } from '../summaries.ts'
import { DISK_CAUSES, type DiskCause } from './causes.ts'
import { sharePages } from './shares.ts'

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

export function diskReport(request: { store: string }, task: Task = UNWATCHED): Promise<DiskReport> {
  return withStore(request.store, async (store) => {
    task.progress('Measuring the store', 0, 0)
    const { fileBytes, walBytes, freeBytes, inPages, shares } = await measure(store, task).catch((error) => {
      if (error instanceof UserError || !isDamaged(store)) throw error
      // Damaged pages cannot be traced to their owners, so the file counts as a whole.
      const usage = fileUsage(store)
      const causes = new Map([['other', Math.max(0, usage.fileBytes - usage.freeBytes)]])
      return { ...usage, inPages: usage.fileBytes, shares: { causes, sessions: new Map() } }
    })
    const sizes = {
      ...Object.fromEntries(shares.causes),
      freePages: freeBytes,
      // Pages that are only in the log so far are counted under their tables.
      wal: Math.max(0, walBytes - Math.max(0, inPages - fileBytes)),
      ...besideStore(store.path),
    }
    return { path: store.path, fileBytes, walBytes, causes: listCauses(sizes), ...byOwner(store, shares.sessions) }
  })
}

async function measure(store: Store, task: Task) {
  const { pages, tables, ...usage } = store.transaction(() => ({
    pages: tablePages(store),
    tables: sizeTables(store, strandedV1Ids(store)),
    ...fileUsage(store),
  }))
  const inPages = totalBytes([...pages.values()]) + usage.freeBytes
  return { ...usage, inPages, shares: await sharePages(store, tables, pages, task) }
}

function listCauses(sizes: Partial<Record<DiskCause, number>>): CauseSize[] {
  const causes = (Object.keys(DISK_CAUSES) as DiskCause[]).map((cause) => {
    const { inStore, reclaimable, how } = DISK_CAUSES[cause]
    return { cause, bytes: Math.round(sizes[cause] ?? 0), inStore, reclaimable, how }
  })
  return causes.sort((a, b) => b.bytes - a.bytes)
}

function byOwner(store: Store, bytesOf: Map<string, number>): Pick<DiskReport, 'projects' | 'sessions'> {
  const sessions = sessionVersions(store)
  const [headOf, known] = [headFinder(store, sessions), readProjects(store)]
  const [families, projects] = [new Map<string, number>(), new Map<string, number>()]
  for (const session of sessions) {
    const bytes = Math.round(bytesOf.get(session.id) ?? 0)
    add(families, headOf(session.id), bytes)
    add(projects, scopeOf(known, session).directory, bytes)
  }
  const largest = commonestFirst(families).filter(({ count }) => count > 0)
  return {
    projects: commonestFirst(projects).map(({ name, count }) => ({ directory: name, bytes: count })),
    sessions: labelled(
      store,
      largest.slice(0, RANKED).map(({ name, count }) => ({ id: name, bytes: count })),
    ),
  }
}

function besideStore(storePath: string): Partial<Record<DiskCause, number>> {
  return {
    hostToolOutput: folderBytes(toolOutputDir()) + folderBytes(shellOutputDir()),
    hostSnapshots: folderBytes(join(hostDataDir(), 'snapshot')),
    trash: databaseSize(undoPath(storePath)),
    snapshots: totalBytes(listSnapshots(storePath).filter(({ kind }) => kind !== 'reclaim')),
    backups: totalBytes(listOldFiles(storePath)) + unfinishedBytes(storePath),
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
