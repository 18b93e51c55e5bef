import type { WindowState } from '../state/state.ts'
import type { Commands } from './commands.ts'
import type { Button, Widget, Window } from './toolkit/gtk.ts'
import { headerBar } from './toolkit/header-bar.ts'
import { menuButton } from './toolkit/menu.ts'
import { icon, iconButton, named, row, setStyle, wide } from './toolkit/widgets.ts'

export class Header {
  readonly widget: Widget
  readonly search = wide(named('Entry', 'Search sessions'))
  readonly menuButton: Button

  /** Each page has a command of its own name, which shows it. */
  constructor(state: WindowState, commands: Commands, window: Window, pages: string[]) {
    const tabs = pages.map((page) => {
      const tab = commands.button(page, 'flat')
      state.watch(['page'], (now) => setStyle(tab, 'chosen', now.page === page))
      return tab
    })

    const clear = iconButton('edit-clear', 'Clear search', () => {
      state.setFilter({ query: '' }, state.now.page)
      this.search.grabFocus()
    })
    clear.setCanFocus(false)
    this.search.setPlaceholderText('Search')
    this.search.setMaxWidthChars(36)
    this.search.on('changed', () => state.search(this.search.getText()))
    state.watch(['filter'], ({ filter: { query } }) => {
      if (this.search.getText() !== query) this.search.setText(query)
      clear.setVisible(query !== '')
    })
    const searchBox = row('search', icon('system-search'), this.search, clear)
    searchBox.setHexpand(false)

    const palette = commands.bind(iconButton('system-run', 'Commands'), 'palette')
    this.menuButton = menuButton('Main menu', icon('open-menu'), () => commands.menu('main'))
    this.widget = headerBar(window, [row('switcher', ...tabs)], searchBox, [palette, this.menuButton])
  }
}
