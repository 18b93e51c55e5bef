import type { App } from './app.ts'
import { Changer } from './changer.ts'
import { applies, type CommandName, commands, ROW_COMMANDS, refusal } from './commands.ts'
import { installKeyboard } from './keyboard.ts'
import { ContentSearch } from './list/content-search.ts'
import { ListBar } from './list/list-bar.ts'
import { listStatus } from './list/list-status.ts'
import { Strip } from './list/strip.ts'
import { Preview } from './preview/preview.ts'
import { resizeSideWindows } from './side-window.ts'
import { nextFrame } from './toolkit/gtk.ts'
import { rewrapGradually } from './toolkit/rewrap.ts'
import { Work } from './work.ts'

const TOAST_GAP = 8

/** The parts of the main window that can wait until its first frame is on the screen. */
export class Controls {
  readonly work = new Work()
  readonly changer: Changer
  readonly preview: Preview
  readonly #rowStrip: Strip
  readonly #app: App
  readonly #bar: ListBar
  readonly #contentSearch: ContentSearch

  constructor(app: App) {
    this.#app = app
    this.changer = new Changer(app, this.work)
    this.preview = new Preview(app)
    this.#rowStrip = new Strip(app, ROW_COMMANDS, 5)
    this.#bar = new ListBar(app)
    this.#contentSearch = new ContentSearch(app.list, this.work)
    app.list.strip = this.#rowStrip.widget
    app.list.widget.append(this.#bar.widget)
    app.panes.previewHolder.append(this.preview.widget)
    app.panes.onChange = () => {
      rewrapGradually()
      this.preview.update()
      this.#makeRoomForToasts()
    }
    app.shell.onToasts = () => this.#makeRoomForToasts()
    installKeyboard(app)
  }

  async run(name: CommandName): Promise<void> {
    const command = commands[name]
    const { items } = this.#app.list.selection
    if (!applies(command, items)) return
    const refused = refusal(this.#app, command, items)
    if (refused) await this.#app.shell.notify({ text: refused, failed: true })
    else await command.run(this.#app, items)
  }

  update(): void {
    const { list, catalog, panes } = this.#app
    panes.setListAlone(catalog.error !== undefined || (catalog.complete && list.items.length === 0))
    this.#contentSearch.update()
    if (list.isOpen) this.#rowStrip.update()
    this.#bar.update()
    this.preview.update()
    void list.showStatus(listStatus(this.#app))
  }

  /** Toasts lie over the preview. Without one they would cover rows and their buttons, so the list gives way. */
  #makeRoomForToasts(): void {
    const { shell, panes } = this.#app
    const footerHeight = shell.content.getLastChild()?.getAllocatedHeight() ?? 0
    const covered = panes.previewShown ? 0 : shell.toastsHeight - footerHeight
    panes.widget.setMarginBottom(covered > 0 ? covered + TOAST_GAP : 0)
  }

  /** Rows have their new heights only once GTK has applied the new style. */
  async restyle(): Promise<void> {
    resizeSideWindows(this.#app.look)
    await nextFrame(this.#app.shell.window)
    this.#app.list.remeasure()
  }

  /** Runs work that needs the store to itself. Meanwhile the window takes no input and has no connection to it. */
  async alone<Result>(work: () => Promise<Result>): Promise<Result> {
    const { shell, catalog } = this.#app
    const unblock = shell.block()
    await this.work.finish()
    const resume = await catalog.pause()
    await this.work.stop()
    try {
      return await work()
    } finally {
      resume()
      unblock()
    }
  }
}
