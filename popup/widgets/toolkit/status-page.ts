import { Gtk, type Widget } from './gtk.ts'
import { button, centred, column, icon, paragraph, scrolled } from './widgets.ts'

interface Step {
  label: string
  run: () => unknown
}

export interface Status {
  icon: string
  title: string
  text: string
  next?: Step
  /** Less likely steps, under that one. */
  others?: Step[]
}

/** What stands in place of content that is missing: why, and a button for the next step. */
export function statusPage(status: Status): Widget {
  const page = column('status-page', icon(status.icon))
  for (const text of [paragraph(status.title, 'title'), paragraph(status.text, 'dim')]) {
    text.setJustify(Gtk.Justification.CENTER)
    text.setXalign(0.5)
    page.append(text)
  }
  if (status.next) page.append(centred(button(status.next.label, status.next.run, 'pill suggested-action')))
  for (const { label, run } of status.others ?? []) page.append(centred(button(label, run, 'flat accent')))
  page.setValign(Gtk.Align.CENTER)
  return scrolled(page)
}
