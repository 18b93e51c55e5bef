import type { ReportDocument, Section } from '../../src/reports/document/document.ts'
import { renderText } from '../../src/reports/document/text.ts'
import type { JobOptions } from '../../src/support/background.ts'
import { describeError } from '../../src/support/errors.ts'
import { printable } from '../../src/support/text.ts'
import { copy } from '../actions/copy.ts'
import type { App } from '../app.ts'
import { SideWindow } from '../side-window.ts'
import { laidOut, type Widget } from '../toolkit/gtk.ts'
import { pageBlock } from '../toolkit/rewrap.ts'
import { statusPage } from '../toolkit/status-page.ts'
import { column } from '../toolkit/widgets.ts'
import { reportSection } from './report-blocks.ts'

export interface ReportPart {
  /** What the progress toast says. */
  doing: string
  /** Where its sections go among those before it; by default, last. */
  afterSection?: string
  read(options: JobOptions): Promise<ReportDocument>
}

/** Opens at once, and shows each part of the report as it is ready. */
export async function showReport(app: App, title: string, subtitle: string, parts: ReportPart[]): Promise<void> {
  const { work } = await app.controls
  const sections: Section[] = []
  const copyAll = (): Promise<void> =>
    copy(window.shell, renderText({ title: `${title}: ${subtitle}`, sections }), 'the whole report')
  const window = new SideWindow(app, {
    title,
    subtitle,
    width: 820,
    actions: [{ label: 'Copy', keys: '<Control><Shift>c', run: copyAll }],
  })
  const page = column('page')
  const widgets: Widget[] = []
  window.setContent(page)

  try {
    for (const { doing, afterSection, read } of parts) {
      const document = await work.watch(window.shell, doing, read, window.signal)
      let at = sections.findIndex(({ title }) => title === afterSection) + 1 || sections.length
      sections.splice(at, 0, ...document.sections)
      for (const section of document.sections) {
        if (window.signal.aborted) return
        const widget = pageBlock(reportSection(section), 1)
        page.insertChildAfter(widget, widgets[at - 1] ?? null)
        widgets.splice(at++, 0, widget)
        if (!section.folded) await laidOut(page)
      }
    }
  } catch (error) {
    if (window.signal.aborted) return
    const text = printable(describeError(error))
    if (sections.length > 0) return window.shell.notify({ text, failed: true })
    const next = { label: 'Try again', run: () => showReport(app, title, subtitle, parts) }
    window.setContent(statusPage({ icon: 'dialog-warning', title: 'No report', text, next }))
  }
}
