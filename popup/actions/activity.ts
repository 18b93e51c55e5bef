import type * as ReportingJobs from '../jobs/reporting.ts'
import { ActivityPage } from '../widgets/activity/activity-page.ts'
import type { Widget } from '../widgets/toolkit/gtk.ts'
import type { Context } from './context.ts'

export function activityPage({ state, threads, work, shell }: Context): Widget {
  let last: AbortController | undefined
  return new ActivityPage(state, (moments) => {
    last?.abort()
    last = new AbortController()
    const thread = threads.get<typeof ReportingJobs>('reporting')
    const request = { store: state.now.db, ...moments }
    return work.watch('Adding up', (options) => thread.run('activity', request, options), {
      shell,
      signal: last.signal,
    })
  }).widget
}
