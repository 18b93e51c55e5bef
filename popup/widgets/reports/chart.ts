import type { Chart, Point } from '../../../src/reports/document/document.ts'
import { Gtk, type Widget } from '../toolkit/gtk.ts'
import { column, label, line, paragraph, row, styled, wide, withTooltip } from '../toolkit/widgets.ts'

const PLOT_HEIGHT = 96
/** Fewer periods are padded to this many, or one day would be a slab. */
const FEWEST_SLOTS = 14

function timeline({ title, points }: Chart, highest: Point): Widget {
  const [first = '', last = ''] = [points[0]?.label, points.at(-1)?.label]
  const padded = points.length < FEWEST_SLOTS
  const plot = row('plot')
  plot.setHomogeneous(true)
  plot.setSizeRequest(-1, PLOT_HEIGHT)
  for (let slot = points.length; slot < FEWEST_SLOTS; slot++) plot.append(row(''))
  for (const point of points) {
    const bar = row('bar')
    bar.setSizeRequest(-1, point.value > 0 ? Math.ceil((PLOT_HEIGHT * point.value) / highest.value) : 0)
    bar.setValign(Gtk.Align.END)
    plot.append(withTooltip(row('period', wide(bar)), `${point.label}: ${point.text}`))
  }
  return column(
    'spaced',
    row('roomy small', wide(line(title, 'strong')), line(`Highest: ${highest.text}, on ${highest.label}`, 'dim')),
    plot,
    row('dim small', wide(line(padded ? '' : first)), line(padded && first !== last ? `${first} to ${last}` : last)),
  )
}

function bars({ title, points }: Chart, highest: Point): Widget {
  const grid = styled(new Gtk.Grid(), 'table')
  points.forEach((point, y) => {
    const fraction = point.value / highest.value
    const amount = label(point.text, 'numeric')
    amount.setXalign(1)
    const name = paragraph(point.label)
    name.setMaxWidthChars(40)
    grid.attach(name, 0, y, 1, 1)
    grid.attach(new Gtk.ProgressBar({ fraction, hexpand: true, valign: Gtk.Align.CENTER }), 1, y, 1, 1)
    grid.attach(amount, 2, y, 1, 1)
  })
  return column('spaced', line(title, 'strong small'), grid)
}

export function chartWidget(chart: Chart): Widget {
  const [highest] = chart.points.toSorted((a, b) => b.value - a.value)
  if (!highest?.value) return line(`${chart.title}: none`, 'dim')
  return chart.shape === 'timeline' ? timeline(chart, highest) : bars(chart, highest)
}
