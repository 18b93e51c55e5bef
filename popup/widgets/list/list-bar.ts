import { formatCount, formatTime } from '../../../src/support/format.ts'
import { withTilde } from '../../../src/support/paths.ts'
import { oneLine } from '../../../src/support/text.ts'
import type { Snapshot, WindowState } from '../../state/state.ts'
import type { Commands } from '../commands.ts'
import { discard } from '../toolkit/discard.ts'
import { Pango, type Widget } from '../toolkit/gtk.ts'
import { button, column, line, row, wide } from '../toolkit/widgets.ts'

interface Bar {
  /** What it says, while it is shown. */
  text(now: Snapshot): string | false | undefined
  style: string
  command: string
}

const onPage = (page: string, text: string) => (now: Snapshot) =>
  now.page === page && now.selection.keys.size === 1 && text

function backupName({ from, asOf }: NonNullable<Snapshot['backup']>): string {
  return `Backup in ${oneLine(withTilde(from))}${asOf === undefined ? '' : `, as of ${formatTime(asOf)}`}`
}

const BARS: Bar[] = [
  { text: ({ damaged, error }) => damaged && !error && 'The store is damaged.', style: 'danger', command: 'repair' },
  {
    text: ({ page, backup }) => page === 'stranded' && backup && backupName(backup),
    style: 'strong',
    command: 'closeBackup',
  },
  {
    text: ({ page, filter: { among } }) => page === 'sessions' && among && `From Activity: ${among.name}`,
    style: 'strong',
    command: 'clearFilters',
  },
  { text: onPage('trash', 'Kept until you empty the trash.'), style: 'dim', command: 'emptyTrash' },
  { text: onPage('stranded', 'Some may have been deleted on purpose.'), style: 'dim', command: 'recoverAll' },
]

/** Under the list: what can be done with several selected rows, or else with the whole page. */
export function listBar(state: WindowState, commands: Commands, strip: Widget): Widget {
  const count = wide(line('', 'strong small'))
  const deselect = button('Deselect', () => state.select(state.now.selection.index), 'flat accent small')
  const several = column('list-bar', row('caption', count, deselect), strip)
  state.watch(['selected'], ({ selection, selected }) => {
    several.setVisible(selection.keys.size > 1)
    count.setLabel(`${formatCount(selected.length)} selected`)
  })

  const bars = column('')
  let shown = ''
  state.watch(['page', 'selection', 'filter', 'backup', 'damaged', 'error'], (now) => {
    const texts = BARS.map(({ text }) => text(now) || '')
    if (texts.join() === shown) return
    shown = texts.join()
    while (bars.getFirstChild()) discard(bars.getFirstChild())
    for (const [index, { style, command }] of BARS.entries()) {
      const text = texts[index]
      if (!text) continue
      const action = commands.button(command, commands.get(command).danger ? 'danger small' : 'small')
      bars.append(row('list-bar caption', wide(line(text, `${style} small`, Pango.EllipsizeMode.MIDDLE)), action))
    }
  })
  return column('', bars, several)
}
