import { describeError } from '../../../src/support/errors.ts'
import { formatTime } from '../../../src/support/format.ts'
import { printable } from '../../../src/support/text.ts'
import { isInStore } from '../../jobs/item.ts'
import type { Page, PageRequest } from '../../jobs/reader/page.ts'
import type { Entry } from '../../state/arrange.ts'
import type { ReadingThread } from '../../state/follower.ts'
import type { Snapshot, WindowState } from '../../state/state.ts'
import type { Commands } from '../commands.ts'
import { discard } from '../toolkit/discard.ts'
import { laidOut, type Widget } from '../toolkit/gtk.ts'
import { addShortcuts, always } from '../toolkit/shortcuts.ts'
import { type Status, statusPage } from '../toolkit/status-page.ts'
import { button, centred, column, iconButton, line, row, wide } from '../toolkit/widgets.ts'
import { ConversationView } from './conversation-view.ts'

const START = { from: 0 }
const END = { to: Number.MAX_SAFE_INTEGER }

const IN_TRASH: Status = { icon: 'user-trash', title: 'In the trash', text: 'Restore this session to read it.' }
const EMPTY: Status = { icon: 'text-x-generic', title: 'No messages', text: 'Nothing was said in this session.' }

const LINE = 0.1

/** The conversation of the session under the cursor. The rest of the window knows only this class's public members. */
export class Reader {
  readonly widget: Widget
  readonly #state: WindowState
  readonly #thread: () => Promise<ReadingThread>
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

  constructor(state: WindowState, commands: Commands, thread: () => Promise<ReadingThread>) {
    this.#state = state
    this.#thread = thread
    this.#resume = centred(commands.button('resume', 'suggested-action'))
    const back = iconButton('go-previous', 'Back to the list', () => state.setReading(false))
    this.#toolbar = row(
      'toolbar',
      back,
      wide(column('heading-text', this.#title, this.#started)),
      centred(button('Start', () => this.goTo('start'), 'flat small')),
      centred(button('End', () => this.goTo('end'), 'flat small')),
      this.#resume,
    )
    this.#holder.setVexpand(true)
    this.#holder.setFocusable(true)
    this.widget = column('', this.#toolbar, this.#holder)
    const steps = { Up: -LINE, Down: LINE, Page_Up: -1, Page_Down: 1 }
    addShortcuts(this.widget, [
      ...Object.entries(steps).map(([key, pages]) => always(key, () => this.scrollByPages(pages))),
      always('Home', () => this.goTo('start')),
      always('End', () => this.goTo('end')),
    ])

    state.watch(['narrow'], ({ narrow }) => back.setVisible(narrow))
    state.watch(['textSize'], () => this.#view?.keepPlace())
    state.watch(['cursor', 'readerShown', 'stamp'], (now) => this.#update(now))
  }

  focus(): void {
    this.#holder.grabFocus()
  }

  #update(now: Snapshot): void {
    const entry = now.readerShown ? now.cursor : undefined
    this.#entry = entry
    this.#toolbar.setVisible(entry !== undefined && entry.item.place !== 'trash')
    if (entry) {
      this.#title.setLabel(entry.item.label)
      const inSubagent = entry.hit && entry.hit.sessionId !== entry.item.id
      this.#started.setLabel(inSubagent ? 'In one of its sub-agents' : `Started ${formatTime(entry.item.created)}`)
      this.#resume.setVisible(isInStore(entry.item) && !now.storeInfo.snapshot)
    }
    const key = entry && [now.db, now.page, entry.key, entry.hit?.messageId, entry.hit && now.filter.query].join('\n')
    const storeChanged = now.stamp !== this.#stamp
    this.#stamp = now.stamp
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
    const { db } = this.#state.now
    if (!this.#entry) return () => undefined
    const { item, hit } = this.#entry
    if (item.place === 'trash') return () => IN_TRASH
    const source = item.source ?? { db }
    const request = { source, sessionId: hit?.sessionId ?? item.id, query: hit?.words ?? '' }
    const read = async (at: PageRequest['at']): Promise<Page> =>
      (await this.#thread()).run('readPage', { ...request, at })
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
