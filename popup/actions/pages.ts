import type { Widget } from '../widgets/toolkit/gtk.ts'
import { type Context, lazy } from './context.ts'

interface Page {
  label: string
  /** Makes its widget, when it is first shown. The pages of the list have none of their own. */
  create?(context: Context): Promise<Widget>
  /** Runs each time that the page is chosen. */
  load?(context: Context): unknown
}

/** The pages of the header, in order. Each gets a command of its name, and the key Alt with its number. */
export const PAGES: Record<string, Page> = {
  sessions: { label: 'Sessions' },
  trash: { label: 'Trash', load: ({ follower }) => follower.reload() },
  stranded: { label: 'Stranded', load: lazy(() => import('./recovery.ts'), 'findStranded') },
  activity: { label: 'Activity', create: lazy(() => import('./activity.ts'), 'activityPage') },
}
