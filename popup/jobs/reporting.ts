import { databaseReport } from '../../src/reports/database/database.ts'
import { databaseDocument } from '../../src/reports/database/document.ts'
import type { DiskCause } from '../../src/reports/disk/causes.ts'
import { diskReport } from '../../src/reports/disk/disk.ts'
import { diskDocument } from '../../src/reports/disk/document.ts'
import type { Section } from '../../src/reports/document/document.ts'
import { sessionDocument } from '../../src/reports/session/document.ts'
import { sessionStats } from '../../src/reports/session/stats.ts'
import type { Task } from '../../src/support/task.ts'

export { activityReport as activity } from '../../src/reports/usage/activity.ts'

/** A section, with the commands that are offered as buttons under it. */
export type ReportSection = Section & { commands?: string[] }

const BY_RECLAIM = { how: 'Yes, with Reclaim disk space', command: 'reclaim' }
const BY_DELETING = { how: 'Only by deleting sessions, as with Clean up', command: 'clean' }

/** Where the report names a command of the CLI, what the window says and offers in its place. */
const REMEDIES: Record<DiskCause, { how: string; command: string } | undefined> = {
  conversation: BY_DELETING,
  toolOutput: BY_DELETING,
  images: BY_DELETING,
  diffs: BY_DELETING,
  events: BY_RECLAIM,
  v1Tables: { ...BY_RECLAIM, how: `${BY_RECLAIM.how}, which keeps stranded sessions` },
  leftovers: BY_RECLAIM,
  freePages: BY_RECLAIM,
  wal: BY_RECLAIM,
  backups: BY_RECLAIM,
  hostToolOutput: { ...BY_RECLAIM, how: 'That of sessions which no longer exist, with Reclaim disk space' },
  hostSnapshots: { ...BY_RECLAIM, how: 'Abandoned packs and projects without sessions, with Reclaim disk space' },
  trash: { how: 'The trash, with Empty trash', command: 'emptyTrash' },
  snapshots: { how: 'By hand: Switch store lists them', command: 'switchStore' },
  other: undefined,
  index: undefined,
}

function withButtons(section: Section): ReportSection {
  const cells = new Set(section.blocks.flatMap((block) => (block.type === 'table' ? block.rows.flat() : [])))
  const offered = Object.values(REMEDIES).flatMap((remedy) => (remedy && cells.has(remedy.how) ? remedy.command : []))
  return { ...section, commands: [...new Set(offered)] }
}

export async function session(request: { store: string; id: string }, task: Task): Promise<ReportSection[]> {
  return sessionDocument(await sessionStats(request, task)).sections
}

export async function database(request: { store: string }, task: Task): Promise<ReportSection[]> {
  return databaseDocument(await databaseReport(request, task)).sections
}

export async function disk(request: { store: string }, task: Task): Promise<ReportSection[]> {
  const report = await diskReport(request, task)
  const causes = report.causes.map((size) => ({ ...size, how: REMEDIES[size.cause]?.how ?? size.how }))
  return diskDocument({ ...report, causes }).sections.map(withButtons)
}
