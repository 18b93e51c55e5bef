import { isListPage } from '../state/facts.ts'
import type { WindowState } from '../state/state.ts'
import type { Commands } from './commands.ts'
import { footer } from './footer.ts'
import { Header } from './header.ts'
import { SessionList } from './list/session-list.ts'
import { panes } from './panes.ts'
import { Gtk, type Widget } from './toolkit/gtk.ts'
import type { Shell } from './toolkit/shell.ts'
import { column, line } from './toolkit/widgets.ts'

export interface FrameOptions {
  state: WindowState
  commands: Commands
  shell: Shell
  countMessages(id: string): void
  pages: string[]
  /** Makes the widget of a page that is not the list, when it is first shown. */
  createPage(page: string): Promise<Widget | undefined>
  demoStore: string | undefined
}

const DEMO_NOTICE = 'Demo store: these sessions are made up, and no OpenCode store of yours is touched.'
const SNAPSHOT_NOTICE =
  'Snapshot, for reading only. To go on with a session, switch to your store and use Recover under Stranded.'
const TOAST_GAP = 8

/** Puts the main window together. What it offers to commands is what is not state: the focus, menus and scrolling. */
export class Frame {
  /** Empty in the first frame, since the reader has nothing to show until its thread has started. */
  readonly readerPane = column('')
  readonly list: SessionList
  readonly search: Header['search']
  readonly #header: Header

  constructor({ state, commands, shell, countMessages, pages, createPage, demoStore }: FrameOptions) {
    const { window, content } = shell
    commands.offerIn(window)
    const header = new Header(state, commands, window, pages)
    const stack = new Gtk.Stack({ hhomogeneous: false, vhomogeneous: false })
    // Before what has the focus is hidden, or GTK passes it on to A-, which the next Space or Enter would press.
    state.watch(['page', 'entries'], (now, before) => {
      const hides = isListPage(now.page) && (!isListPage(before.page) || now.entries.length === 0)
      if (hides && window.getFocus()?.isAncestor(stack)) window.setFocus(null)
    })
    const list = new SessionList(state, commands, countMessages)
    this.#header = header
    this.list = list
    this.search = header.search

    const banner = line('', 'banner')
    state.watch(['db', 'storeInfo'], ({ db, storeInfo }) => {
      const notice = storeInfo.snapshot ? SNAPSHOT_NOTICE : db === demoStore ? DEMO_NOTICE : ''
      banner.setLabel(notice)
      banner.setVisible(notice !== '')
    })

    stack.addNamed(panes(state, window, list.widget, this.readerPane), 'list')
    state.watch(['page'], async ({ page }) => {
      const name = isListPage(page) ? 'list' : page
      const created = stack.getChildByName(name) ? undefined : await createPage(page)
      if (created && !stack.getChildByName(name)) stack.addNamed(created, name)
      if (state.now.page === page) stack.setVisibleChildName(name)
    })
    const bottom = footer(state, commands)
    for (const part of [header.widget, banner, stack, bottom]) content.append(part)

    const inSearchBox = (): boolean => window.getFocus()?.isAncestor(header.search) ?? false
    window.on('notify::focus-widget', () => {
      if (state.now.reading && inSearchBox()) state.setReading(false)
    })
    state.watch(['reading'], ({ reading }, before) => {
      if (!reading && before.reading && !inSearchBox()) list.focus()
    })

    // Toasts lie over the reader. Without it they would cover rows and their buttons, so the list gives way.
    const makeRoomForToasts = (): void => {
      const covered = state.now.readerShown ? 0 : shell.toastsHeight - bottom.getAllocatedHeight()
      list.setBottomMargin(covered > 0 ? covered + TOAST_GAP : 0)
    }
    shell.watchToasts(makeRoomForToasts)
    state.watch(['readerShown'], makeRoomForToasts)

    window.setFocus(header.search)
  }

  openMenu(menu: 'main' | 'sort' | 'filter' | 'more'): void {
    if (menu === 'main') this.#header.menuButton.activate()
    else void this.list.openMenu(menu)
  }
}
