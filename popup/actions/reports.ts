import { renderText } from '../../src/reports/document/text.ts'
import type { JobOptions } from '../../src/support/background.ts'
import { withTilde } from '../../src/support/paths.ts'
import type { Item } from '../jobs/item.ts'
import type * as ReportingJobs from '../jobs/reporting.ts'
import { failureText } from '../state/window-words.ts'
import { reportSection } from '../widgets/reports/report-blocks.ts'
import { SideWindow } from '../widgets/side-window.ts'
import { laidOut, type Widget } from '../widgets/toolkit/gtk.ts'
import { statusPage } from '../widgets/toolkit/status-page.ts'
import { button, column } from '../widgets/toolkit/widgets.ts'
import type { Context } from './context.ts'

type Section = ReportingJobs.ReportSection

interface ReportPart {
  /** What the progress toast says. */
  doing: string
  /** Where its sections go among those before it; by default, last. */
  afterSection?: string
  read(options: JobOptions): Promise<Section[]>
}

/** Opens at once, and shows each part of the report as it is ready. */
export async function showReport(
  context: Context,
  title: string,
  subtitle: string,
  parts: ReportPart[],
): Promise<void> {
  const { work, commands } = context
  const sections: Section[] = []
  const copyAll = (): void =>
    window.shell.copy(renderText({ title: `${title}: ${subtitle}`, sections }), 'the whole report')
  const actions = [{ label: 'Copy', keys: '<Control><Shift>c', run: copyAll }]
  const window = new SideWindow(context, { title, subtitle, width: 820, actions })
  // A command asks in the main window, which the report would cover, and then makes its figures out of date.
  const commandButton = (name: string): Widget =>
    button(commands.get(name).label, () => {
      window.shell.window.close()
      return commands.run(name)
    })
  const page = column('page')
  const widgets: Widget[] = []
  window.setContent(page)

  try {
    for (const { doing, afterSection, read } of parts) {
      const added = await work.watch(doing, read, window)
      let at = sections.findIndex(({ title }) => title === afterSection) + 1 || sections.length
      sections.splice(at, 0, ...added)
      for (const section of added) {
        if (window.signal.aborted) return
        const widget = reportSection(section, () => section.commands?.map(commandButton) ?? [])
        page.insertChildAfter(widget, widgets[at - 1] ?? null)
        widgets.splice(at++, 0, widget)
        if (!section.folded) await laidOut(page)
      }
    }
  } catch (error) {
    if (window.signal.aborted) return
    const text = failureText(error)
    if (sections.length > 0) return window.shell.notify({ text, failed: true })
    const next = { label: 'Try again', run: () => showReport(context, title, subtitle, parts) }
    window.setContent(statusPage({ icon: 'dialog-warning', title: 'No report', text, next }))
  }
}

export async function showStats(context: Context, [item]: Item[]): Promise<void> {
  if (!item) return
  const thread = context.threads.get<typeof ReportingJobs>('reporting')
  const request = { store: context.state.now.db, id: item.id }
  await showReport(context, 'Stats', item.label, [
    { doing: 'Reading the session', read: (options) => thread.run('session', request, options) },
  ])
}

export async function showDatabase(context: Context): Promise<void> {
  // No other job takes as much memory, and a new thread can reuse that of the old ones only once they are gone.
  await context.threads.endIdle()
  const thread = context.threads.get<typeof ReportingJobs>('reporting')
  const request = { store: context.state.now.db }
  await showReport(context, 'Database', withTilde(request.store), [
    { doing: 'Reading the store', read: (options) => thread.run('database', request, options) },
    {
      doing: 'Measuring the disk space',
      afterSection: 'Contents',
      read: (options) => thread.run('disk', request, options),
    },
  ])
}
