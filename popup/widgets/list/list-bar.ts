import { formatCount } from '../../../src/support/format.ts'
import type { WindowState } from '../../state/state.ts'
import type { Commands } from '../commands.ts'
import type { Widget } from '../toolkit/gtk.ts'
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
  return column('', several, ...pageBars)
}
