import { withTilde } from '../../src/support/paths.ts'
import type { App } from '../app.ts'
import type * as ReportingJobs from '../jobs/reporting.ts'
import type { Item } from '../list/item.ts'
import { showReport } from '../reports/report-window.ts'

export async function showStats(app: App, [item]: Item[]): Promise<void> {
  if (!item) return
  const thread = (await app.controls).work.thread<typeof ReportingJobs>('reporting')
  const request = { store: app.catalog.db, id: item.id }
  await showReport(app, 'Stats', item.label, [
    { doing: 'Reading the session', read: (options) => thread.run('session', request, options) },
  ])
}

export async function showDatabase(app: App): Promise<void> {
  const thread = (await app.controls).work.thread<typeof ReportingJobs>('reporting')
  const request = { store: app.catalog.db }
  await showReport(app, 'Database', withTilde(request.store), [
    { doing: 'Reading the store', read: (options) => thread.run('database', request, options) },
    {
      doing: 'Measuring the disk space',
      afterSection: 'Contents',
      read: (options) => thread.run('disk', request, options),
    },
  ])
}
