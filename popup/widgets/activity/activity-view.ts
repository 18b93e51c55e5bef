// One report of activity. Every figure is a button that leads to the sessions behind it.
import type { Activity, ActivityPart, ActivityProject } from '../../../src/reports/usage/activity.ts'
import { estimateNotes } from '../../../src/reports/usage/document.ts'
import { formatCount, plural } from '../../../src/support/format.ts'
import { oneLine } from '../../../src/support/text.ts'
import {
  type Bar,
  barsOf,
  leadingMeasure,
  type Measure,
  measuresOf,
  type Plotted,
  SESSIONS,
  type Span,
  spanName,
} from '../../state/activity.ts'
import type { WindowState } from '../../state/state.ts'
import { discard } from '../toolkit/discard.ts'
import { type Button, Gtk, type Widget } from '../toolkit/gtk.ts'
import {
  button,
  column,
  label,
  line,
  named,
  paragraph,
  row,
  setStyle,
  styled,
  wide,
  withTooltip,
} from '../toolkit/widgets.ts'

const PLOT_HEIGHT = 110
/** Up to this many bars have room for a name each. */
const NAMED_BARS = 7
const FIGURE_CHARS = 9
/** How many lines are shown at first, and how many more at each click. */
const LINES = { projects: 8, sessions: 4, models: 8, more: 30 }

interface View {
  activity: Activity
  span: Span
  measures: Measure[]
  /** Lists these sessions, under a name for them. */
  list(name: string, ids: string[]): void
  read(name: string, id: string): void
}

function link(name: string, face: Widget, onClick: () => unknown, classes: string): Button {
  const made = named('Button', name)
  made.setChild(face)
  return styled(made, classes).on('clicked', onClick)
}

function figure(text: string, classes = ''): Widget {
  const cell = label(text, `numeric ${classes}`)
  cell.setXalign(1)
  cell.setWidthChars(FIGURE_CHARS)
  return cell
}

function plot({ activity, span, list }: View, measure: Plotted): Widget {
  const bars = barsOf(activity, span, measure)
  const highest = Math.max(...bars.map(({ value }) => value))
  const barButton = ({ span: own, value, sessionIds }: Bar): Widget => {
    const bar = wide(row('bar'))
    bar.setSizeRequest(-1, value > 0 ? Math.ceil((PLOT_HEIGHT * value) / highest) : 0)
    bar.setValign(Gtk.Align.END)
    if (sessionIds.length === 0) return row('')
    const amounts = [measure !== SESSIONS && measure.format(value), SESSIONS.format(sessionIds.length)]
    const told = `${spanName(own)}: ${amounts.filter(Boolean).join(', ')}`
    return withTooltip(
      link(told, bar, () => list(spanName(own), sessionIds), 'flat period'),
      told,
    )
  }
  const even = (classes: string, cells: Widget[]): Widget =>
    Object.assign(row(classes, ...cells), { homogeneous: true })
  const dayName = ({ span: { first } }: Bar): Widget =>
    Object.assign(line(new Date(`${first}T12:00`).toLocaleDateString('en-GB', { weekday: 'short', day: 'numeric' })), {
      xalign: 0.5,
    })
  const chart = even('plot', bars.map(barButton))
  chart.setSizeRequest(-1, PLOT_HEIGHT)
  return column(
    'spaced',
    line(
      `Highest ${bars[0]?.span.last === span.first ? 'day' : 'run of days'}: ${measure.format(highest)}`,
      'dim small',
    ),
    chart,
    bars.length <= NAMED_BARS
      ? even('dim small', bars.map(dayName))
      : row('dim small', wide(line(span.first)), line(span.last)),
  )
}

function daysCard(view: View): Widget {
  const choices = row('switcher small')
  const card = column('card', row('spaced', wide(line('Over time', 'strong')), choices))
  const buttons = new Map<Plotted, Widget>()
  let shown: Widget | null = null
  const choose = (chosen: Plotted): void => {
    for (const [measure, choice] of buttons) setStyle(choice, 'chosen', measure === chosen)
    discard(shown)
    shown = plot(view, chosen)
    card.append(shown)
  }
  for (const measure of [...view.measures, SESSIONS]) {
    const choice = button(measure.name, () => choose(measure), 'flat')
    buttons.set(measure, choice)
    choices.append(choice)
  }
  choose(leadingMeasure(view.activity.total))
  return card
}

function totals({ activity: { total, sessionIds, files }, measures, list, span }: View): Widget {
  const tiles = [
    ['Sessions', formatCount(sessionIds.length)],
    ['Files changed', formatCount(files)],
    ...measures.map(({ name, of, format }) => [name, format(of(total))]),
  ].map(([name = '', value = '']) => {
    const face = column('', line(value, 'title numeric'), line(name, 'dim small'))
    return link(`${name}: ${value}`, face, () => list(spanName(span), sessionIds), 'card')
  })
  return Object.assign(row('spaced', ...tiles), { homogeneous: true })
}

/** The first few, and a button for more. */
function lines<Part>(parts: Part[], first: number, noun: string, lineOf: (part: Part) => Widget): Widget {
  const shown = column('')
  let count = 0
  const showMore = (added: number): void => {
    for (const part of parts.slice(count, count + added)) shown.append(lineOf(part))
    count += added
    more.setLabel(plural(Math.max(0, parts.length - count), `more ${noun}`))
    more.setVisible(count < parts.length)
  }
  const more = button('', () => showMore(LINES.more), `flat accent small activity-line`)
  more.setHalign(Gtk.Align.START)
  showMore(first)
  return column('', shown, more)
}

function partLine(
  { measures }: View,
  name: string,
  part: ActivityPart & { files?: number },
  open: () => void,
  classes: string,
): Widget {
  const amounts = measures.map(({ of, format }) => figure(of(part) > 0 ? format(of(part)) : '-'))
  const files = part.files === undefined ? [] : [figure(part.files > 0 ? formatCount(part.files) : '-')]
  return link(`Open ${name}`, row('', wide(line(name, classes)), ...files, ...amounts), open, 'flat activity-line')
}

function table({ measures }: View, title: string, extra: string[], body: Widget): Widget {
  const headings = [...extra, ...measures.map(({ name }) => name)].map((name) => figure(name, 'dim'))
  return column('card', row('activity-heading', wide(line(title, 'strong')), ...headings), body)
}

function projectLines(view: View, project: ActivityProject): Widget {
  const name = oneLine(project.label)
  const title = `${name}  ·  ${plural(project.sessions.length, 'session')}`
  return column(
    '',
    partLine(view, title, project, () => view.list(`${name}, ${spanName(view.span)}`, project.sessionIds), 'strong'),
    lines(project.sessions, LINES.sessions, 'session', (session) =>
      partLine(view, session.label, session, () => view.read(session.label, session.key), 'within'),
    ),
  )
}

export function activityView(activity: Activity, span: Span, state: WindowState): Widget {
  const list: View['list'] = (name, ids) => state.showSessions({ name, ids: new Set(ids) })
  const read: View['read'] = (name, id) => {
    list(name, [id])
    state.setReading(true)
  }
  const view: View = { activity, span, measures: measuresOf(activity.total), list, read }
  const projects = lines(activity.projects, LINES.projects, 'project', (project) => projectLines(view, project))
  const models = lines(activity.models, LINES.models, 'model', (model) => {
    const name = oneLine(model.key)
    return partLine(view, name, model, () => list(`${name}, ${spanName(span)}`, model.sessionIds), '')
  })
  const notes = [
    ...estimateNotes(activity.listPrices),
    ...(activity.problems.length > 0
      ? [`${plural(activity.problems.length, 'row')} could not be read; Database lists them.`]
      : []),
  ]
  return column(
    'page activity',
    totals(view),
    daysCard(view),
    table(view, 'Projects', ['Files'], projects),
    table(view, 'Models', [], models),
    ...notes.map((note) => paragraph(oneLine(note, Infinity), 'dim small')),
  )
}
