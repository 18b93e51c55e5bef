import { describeError } from '../../src/support/errors.ts'
import { formatTime } from '../../src/support/format.ts'
import { printable } from '../../src/support/text.ts'
import type { App } from '../app.ts'
import type { Entry } from '../list/arrange.ts'
import { isInStore } from '../list/item.ts'
import { discard } from '../toolkit/discard.ts'
import { laidOut, type Widget } from '../toolkit/gtk.ts'
import { type Status, statusPage } from '../toolkit/status-page.ts'
import { button, column, line, row, wide } from '../toolkit/widgets.ts'
import { ConversationView } from './conversation-view.ts'
import type { Page, PageRequest } from './page.ts'

const START = { from: 0 }
const END = { to: Number.MAX_SAFE_INTEGER }

const IN_TRASH: Status = { icon: 'user-trash', title: 'In the trash', text: 'Restore this session to read it.' }
const EMPTY: Status = { icon: 'text-x-generic', title: 'No messages', text: 'Nothing was said in this session.' }

/** The conversation of the session under the cursor. */
export class Preview {
  readonly widget: Widget
  readonly #app: App
  readonly #title = line('', 'strong')
  readonly #started = line('', 'dim small')
  readonly #resume: Widget
  readonly #toolbar: Widget
  readonly #holder = column('')
  #entry: Entry | undefined
  #shownKey: string | undefined
  #stamp = ''
  #view: ConversationView | undefined
  /** What to show next. Holding down an arrow key skips the sessions that it passes while one is being read. */
  #wanted: PageRequest['at'] | undefined
  #loading = false

  constructor(app: App) {
    this.#app = app
    this.#resume = button('Resume', () => app.run('resume'), 'suggested')
    this.#toolbar = row(
      'toolbar',
      wide(column('', this.#title, this.#started)),
      button('Start', () => this.goTo('start'), 'flat small'),
      button('End', () => this.goTo('end'), 'flat small'),
      this.#resume,
    )
    this.#holder.setVexpand(true)
    this.widget = column('', this.#toolbar, this.#holder)
  }

  update(): void {
    const { list, catalog, panes } = this.#app
    const entry = panes.previewShown ? list.selection.cursor : undefined
    this.#entry = entry
    this.#toolbar.setVisible(entry !== undefined && entry.item.place !== 'trash')
    if (entry) {
      this.#title.setLabel(entry.item.label)
      const inSubagent = entry.hit && entry.hit.sessionId !== entry.item.id
      this.#started.setLabel(inSubagent ? 'In one of its sub-agents' : `Started ${formatTime(entry.item.created)}`)
      this.#resume.setVisible(isInStore(entry.item) && !catalog.standing.snapshot)
    }
    const key =
      entry && [catalog.db, list.view, entry.key, entry.hit?.messageId, entry.hit && list.filter.query].join('\n')
    const storeChanged = catalog.stamp !== this.#stamp
    this.#stamp = catalog.stamp
    if (key === this.#shownKey && !(storeChanged && !this.#view)) {
      if (storeChanged) void this.#view?.refreshEnd()
      return
    }
    // The title has changed already, and must not stand over another session's words.
    if (key !== this.#shownKey) this.#holder.setOpacity(0)
    this.#shownKey = key
    const messageId = entry?.hit?.messageId
    void this.#load(messageId ? { messageId } : START)
  }

  goTo(place: 'start' | 'end'): void {
    void this.#load(place === 'start' ? START : END)
  }

  scrollByPages(pages: number): void {
    this.#view?.scrollByPages(pages)
  }

  async #load(at: PageRequest['at']): Promise<void> {
    this.#wanted = at
    if (this.#loading) return
    this.#loading = true
    while (this.#wanted) {
      const wanted = this.#wanted
      this.#wanted = undefined
      // The list draws its new selection first.
      const [content] = await Promise.all([this.#contentAt(wanted), laidOut(this.widget)])
      if (!this.#wanted) this.#show(content())
    }
    this.#loading = false
  }

  async #contentAt(at: PageRequest['at']): Promise<() => ConversationView | Status | undefined> {
    const { catalog, list } = this.#app
    if (!this.#entry) return () => undefined
    const { item, hit } = this.#entry
    if (item.place === 'trash') return () => IN_TRASH
    const source = item.source ?? { db: catalog.db }
    const request = { source, sessionId: hit?.sessionId ?? item.id, query: hit ? list.filter.query : '' }
    const read = async (at: PageRequest['at']): Promise<Page> =>
      (await catalog.reader).run('readPage', { ...request, at })
    try {
      const page = await read(at)
      return () => (page.total === 0 ? EMPTY : new ConversationView(page, at === END, read))
    } catch (error) {
      return () => ({
        icon: 'dialog-warning',
        title: 'Cannot read this session',
        text: printable(describeError(error)),
      })
    }
  }

  #show(content: ConversationView | Status | undefined): void {
    this.#holder.setOpacity(1)
    this.#view?.close()
    discard(this.#holder.getFirstChild())
    this.#view = content instanceof ConversationView ? content : undefined
    if (content) this.#holder.append(content instanceof ConversationView ? content.widget : statusPage(content))
  }
}
