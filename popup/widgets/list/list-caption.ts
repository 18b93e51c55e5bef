import { formatCount, plural } from '../../../src/support/format.ts'
import { kindChoices, projectChoices, sortChoices } from '../../state/choices.ts'
import { SORT_LABELS } from '../../state/preferences.ts'
import type { WindowState } from '../../state/state.ts'
import type { Commands } from '../commands.ts'
import type { Button, Widget } from '../toolkit/gtk.ts'
import { menuButton } from '../toolkit/menu.ts'
import { icon, label, line, row, setStyle, wide } from '../toolkit/widgets.ts'

/** The palette and the search box reach the rest. */
const MOST_PROJECTS = 60

/** Over the list: how many sessions it has, and the menus that filter and sort it. */
export class ListCaption {
  readonly widget: Widget
  readonly filterButton: Button
  readonly sortButton: Button

  constructor(state: WindowState, commands: Commands) {
    const total = line('', 'dim')
    const archived = commands.button('goToArchived', 'flat accent')
    const sortName = label('')
    const face = (text: Widget): Widget => row('spaced', text, icon('pan-down'))
    const filters = () => [kindChoices(state), projectChoices(state).slice(0, MOST_PROJECTS + 1)]
    this.filterButton = menuButton('Filter', face(label('Filter')), filters)
    this.sortButton = menuButton('Sort', face(sortName), () => [sortChoices(state)])
    this.widget = row('list-caption', total, archived, wide(row('')), this.filterButton, this.sortButton)

    state.watch(['entries'], ({ entries, complete, page, sort, filter, error }) => {
      const listed = entries.filter(({ depth, hit }) => depth === 0 && !hit)
      const inArchive = listed.filter(({ item }) => item.place === 'archived').length
      const working = `${formatCount(listed.length - inArchive)} working`
      total.setLabel(page === 'sessions' ? working : plural(listed.length, 'session'))
      total.setVisible(complete && listed.length > 0)
      archived.setLabel(`${formatCount(inArchive)} archived`)
      archived.setVisible(complete && inArchive > 0)
      sortName.setLabel(SORT_LABELS[sort])
      setStyle(this.filterButton, 'accent', filter.project !== undefined || filter.only !== undefined)
      this.widget.setVisible(!error)
    })
  }
}
