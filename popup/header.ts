import type { App } from './app.ts'
import type { CommandName } from './commands.ts'
import type { View } from './list/session-list.ts'
import { SORT_LABELS } from './preferences.ts'
import type { Button, Widget } from './toolkit/gtk.ts'
import { headerBar, menuButton } from './toolkit/header-bar.ts'
import { button, icon, iconButton, label, named, row, setStyle, wide } from './toolkit/widgets.ts'

const VIEWS: [View, string, CommandName][] = [
  ['sessions', 'Sessions', 'showSessions'],
  ['trash', 'Trash', 'showTrash'],
  ['stranded', 'Stranded', 'showStranded'],
]

const menus = (): Promise<typeof import('./menus.ts')> => import('./menus.ts')

export class Header {
  readonly widget: Widget
  readonly search = wide(named('Entry', 'Search sessions'))
  readonly sortButton: Button
  readonly filterButton: Button
  readonly menuButton: Button
  /** Whether the user has typed since the last change to the store, so that Ctrl+Z means the typing. */
  typedLast = false
  readonly #app: App
  readonly #views = new Map<View, Button>()
  readonly #sortName = label('')

  constructor(app: App) {
    this.#app = app
    for (const [view, text, command] of VIEWS) {
      const choice = button(text, () => app.run(command), 'flat')
      this.#views.set(view, choice)
    }

    const clear = iconButton('edit-clear', 'Clear search', () => this.clearSearch())
    clear.setVisible(false)
    clear.setCanFocus(false)
    this.search.setPlaceholderText('Search')
    this.search.setMaxWidthChars(36)
    this.search.on('changed', () => {
      clear.setVisible(this.search.getText() !== '')
      this.typedLast = true
      app.search(this.search.getText())
    })

    const sortFace = row('spaced', this.#sortName, icon('pan-down'))
    this.sortButton = menuButton('Sort', sortFace, async () => (await menus()).sortMenu(app))
    const filterFace = row('spaced', label('Filter'), icon('pan-down'))
    this.filterButton = menuButton('Filter', filterFace, async () => (await menus()).filterMenu(app))
    this.menuButton = menuButton('Main menu', icon('open-menu'), async () => (await menus()).mainMenu(app))

    const searchBox = row('search', icon('system-search'), this.search, clear)
    searchBox.setHexpand(false)
    const end = [this.filterButton, this.sortButton, this.menuButton]
    this.widget = headerBar(app.shell.window, [row('switcher', ...this.#views.values())], searchBox, end)
  }

  clearSearch(): void {
    this.search.setText('')
    this.typedLast = false
    this.search.grabFocus()
  }

  update(): void {
    const { view, sort, filter } = this.#app.list
    for (const [name, choice] of this.#views) setStyle(choice, 'chosen', name === view)
    this.#sortName.setLabel(SORT_LABELS[sort])
    setStyle(this.filterButton, 'accent', filter.project !== undefined || filter.only !== undefined)
  }
}
