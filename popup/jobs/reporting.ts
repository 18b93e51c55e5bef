import { databaseReport } from '../../src/reports/database/database.ts'
import { databaseDocument } from '../../src/reports/database/document.ts'
import { diskReport } from '../../src/reports/disk/disk.ts'
import { diskDocument } from '../../src/reports/disk/document.ts'
import type { ReportDocument } from '../../src/reports/document/document.ts'
import { sessionDocument } from '../../src/reports/session/document.ts'
import { sessionStats } from '../../src/reports/session/stats.ts'
import type { Task } from '../../src/support/task.ts'

export async function session(request: { store: string; id: string }, task: Task): Promise<ReportDocument> {
  return sessionDocument(await sessionStats(request, task))
}

export async function database(request: { store: string }, task: Task): Promise<ReportDocument> {
  return databaseDocument(await databaseReport(request, task))
}

export async function disk(request: { store: string }, task: Task): Promise<ReportDocument> {
  return diskDocument(await diskReport(request, task))
}
