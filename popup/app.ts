import type { Server } from 'node:net'
import type { SortKey } from '../src/opencode/sessions/listing.ts'
import { describeError } from '../src/support/errors.ts'
import type { CommandName } from './commands.ts'
import type { Controls } from './controls.ts'
import { Footer } from './footer.ts'
import { Header } from './header.ts'
import { listen } from './instance.ts'
import type { Filter } from './list/arrange.ts'
import { Catalog } from './list/catalog.ts'
import { SessionList, type View } from './list/session-list.ts'
import { Look } from './look/look.ts'
import { Panes } from './panes.ts'
import { readSort, saveSort } from './preferences.ts'
import { raise, showFloating } from './toolkit/floating.ts'
import { onFailure } from './toolkit/gtk.ts'
import { Shell } from './toolkit/shell.ts'
import { line, showIcons } from './toolkit/widgets.ts'

export interface AppOptions {
  db: string
  current: string | undefined
  demo: boolean
}

const DEMO_NOTICE = 'Demo store: these sessions are made up, and no OpenCode store of yours is touched.'
const SNAPSHOT_NOTICE =
  'Snapshot, for reading only. To go on with a session, switch to your store and use Recover under Stranded.'

/** The main window. It holds what the first frame needs; `Controls` adds the rest once that is on the screen. */
export class App {
  readonly firstStore: string
  readonly look = new Look()
  readonly shell: Shell
  readonly list: SessionList
  readonly header: Header
  readonly panes: Panes
  readonly #footer: Footer
  readonly #demoStore: string | undefined
  readonly #banner = line('', 'banner')
  readonly #loaded = Promise.withResolvers<Controls>()
  #controls: Controls | undefined
  #server: Server | undefined

  constructor({ db, current, demo }: AppOptions) {
    this.firstStore = db
    this.#demoStore = demo ? db : undefined
    this.shell = new Shell(demo ? 'OpenCode Sessions (demo)' : 'OpenCode Sessions', 1120, 700)
    const { window, content } = this.shell
    this.panes = new Panes(window, this.look)
    this.list = new SessionList(new Catalog(db, current, readSort()), this.panes.listSize)
    this.panes.setList(this.list.widget)
    this.header = new Header(this)
    this.#footer = new Footer(this)
    for (const part of [this.header.widget, this.#banner, this.panes.widget, this.#footer.widget]) content.append(part)

    onFailure((error) => this.report(error))
    this.list.onChange = () => this.#update()
    this.look.onChange = () => this.#restyle()
    window.on('close-request', () => {
      void this.quit()
      return true
    })
    this.#showCatalog()
    window.setFocus(this.header.search)
  }

  get catalog(): Catalog {
    return this.list.catalog
  }

  get controls(): Promise<Controls> {
    return this.#loaded.promise
  }

  show(): Promise<void> {
    return showFloating(this.shell.window)
  }

  /** Makes this the window that later starts on its store raise. */
  async listen(): Promise<boolean> {
    this.#server?.close()
    this.#server = await listen(this.catalog.db, (current) => {
      this.catalog.current = current ?? this.catalog.current
      void this.catalog.reload()
      void raise(this.shell.window)
    })
    return this.#server !== undefined
  }

  async finishStarting(): Promise<void> {
    showIcons()
    const following = this.catalog.follow()
    const { Controls } = await import('./controls.ts')
    this.#controls = new Controls(this)
    this.#loaded.resolve(this.#controls)
    this.#update()
    this.look.followDesktop()
    for (const signal of ['SIGTERM', 'SIGINT']) process.once(signal, () => this.quit())
    await following
  }

  async run(command: CommandName): Promise<void> {
    await (await this.controls).run(command)
  }

  report(error: unknown): void {
    if (error instanceof Error && error.name === 'Cancelled') return
    void this.shell.notify({ text: describeError(error, this.catalog.db), failed: true })
  }

  search(query: string): void {
    this.list.hits = []
    this.list.matchingSubagents = new Map()
    this.setFilter({ ...this.list.filter, query })
  }

  setFilter(filter: Filter): void {
    this.list.filter = filter
    this.list.restart()
  }

  setView(view: View): void {
    this.list.view = view
    this.list.restart()
    void this.catalog.reload()
  }

  setSort(sort: SortKey): void {
    this.catalog.sort = sort
    this.list.restart()
    void this.catalog.reload()
    saveSort(sort)
  }

  async switchStore(db: string): Promise<void> {
    const { current, sort } = this.catalog
    await this.catalog.close()
    this.list.catalog = new Catalog(db, current, sort)
    Object.assign(this.list, {
      view: 'sessions',
      filter: { query: '' },
      hits: [],
      matchingSubagents: new Map(),
      stranded: undefined,
    })
    this.header.clearSearch()
    this.#showCatalog()
    await Promise.all([this.listen(), this.catalog.follow()])
  }

  /** The window goes at once; the process stays until no change is half made. */
  async quit(): Promise<void> {
    this.shell.window.setVisible(false)
    this.#server?.close()
    await this.#controls?.work.finish()
    process.exit(0)
  }

  #showCatalog(): void {
    const { catalog, list } = this
    catalog.onChange = () => list.update()
    catalog.messageCounts.onChange = () => list.redraw()
    list.restart()
    const current = list.entries.findIndex(({ item }) => item.id === catalog.current)
    if (current > 0) list.select((selection) => selection.only(current))
  }

  #update(): void {
    const demoNotice = this.catalog.db === this.#demoStore ? DEMO_NOTICE : ''
    const notice = this.catalog.standing.snapshot ? SNAPSHOT_NOTICE : demoNotice
    this.#banner.setLabel(notice)
    this.#banner.setVisible(notice !== '')
    this.header.update()
    this.#controls?.update()
    this.#footer.update()
  }

  #restyle(): void {
    this.panes.fit()
    this.#controls?.restyle()
  }
}
