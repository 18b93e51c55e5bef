import { formatCount, formatTime } from '../../../src/support/format.ts'
import { withTilde } from '../../../src/support/paths.ts'
import { oneLine } from '../../../src/support/text.ts'
import type { WindowState } from '../../state/state.ts'
import type { Commands } from '../commands.ts'
import { Pango, type Widget } from '../toolkit/gtk.ts'
import { button, column, line, row, wide } from '../toolkit/widgets.ts'

const PAGE_BARS = {
  trash: { text: 'Kept until you empty the trash.', command: 'emptyTrash' },
  stranded: { text: 'Some may have been deleted on purpose.', command: 'recoverAll' },
}

/** Under the list: what can be done with several selected rows, or else with the whole page. */
export function listBar(state: WindowState, commands: Commands, strip: Widget): Widget {
  const count = wide(line('', 'strong small'))
  const deselect = button('Deselect', () => state.select(state.now.selection.index), 'flat accent small')
  const several = column('list-bar', row('caption', count, deselect), strip)
  state.watch(['selected'], ({ selection, selected }) => {
    several.setVisible(selection.keys.size > 1)
    count.setLabel(`${formatCount(selected.length)} selected`)
  })

  const pageBars = Object.entries(PAGE_BARS).map(([page, { text, command }]) => {
    const action = commands.button(command, commands.get(command).danger ? 'danger small' : 'small')
    const bar = row('list-bar caption', wide(line(text, 'dim small')), action)
    state.watch(['page', 'selection'], (now) => bar.setVisible(now.page === page && now.selection.keys.size === 1))
    return bar
  })
  const backupName = wide(line('', 'strong small', Pango.EllipsizeMode.MIDDLE))
  const backupBar = row('list-bar caption', backupName, commands.button('closeBackup', 'small'))
  state.watch(['page', 'backup'], ({ page, backup }) => {
    backupBar.setVisible(page === 'stranded' && backup !== undefined)
    const asOf = backup?.asOf === undefined ? '' : `, as of ${formatTime(backup.asOf)}`
    backupName.setLabel(`Backup in ${oneLine(withTilde(backup?.from ?? ''))}${asOf}`)
  })

  const warning = wide(line('The store is damaged.', 'danger small'))
  const damage = row('list-bar caption', warning, commands.button('repair', 'small'))
  state.watch(['damaged', 'error'], ({ damaged, error }) => damage.setVisible(damaged && !error))

  const amongName = wide(line('', 'strong small'))
  const among = row('list-bar caption', amongName, commands.button('clearFilters', 'small'))
  state.watch(['page', 'filter'], ({ page, filter }) => {
    among.setVisible(page === 'sessions' && filter.among !== undefined)
    amongName.setLabel(`From Activity: ${filter.among?.name}`)
  })
  return column('', damage, backupBar, among, several, ...pageBars)
}
