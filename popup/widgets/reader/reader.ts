import { Cancelled } from '../../../src/support/errors.ts'
import { isInStore } from '../../jobs/item.ts'
import type { Piece, Target } from '../../jobs/reader/rows.ts'
import type { FoundAt } from '../../state/finding.ts'
import type { ReadingThread } from '../../state/follower.ts'
import { Passage, type Source } from '../../state/passage.ts'
import { SessionViews } from '../../state/session-views.ts'
import type { Snapshot, WindowState } from '../../state/state.ts'
import { failureText } from '../../state/window-words.ts'
import type { Commands } from '../commands.ts'
import { after, laidOut, type Widget } from '../toolkit/gtk.ts'
import type { Status } from '../toolkit/status-page.ts'
import { column } from '../toolkit/widgets.ts'
import { type Place, START } from './feed.ts'
import { FindBar } from './find-bar.ts'
import { Heading, type Tab } from './heading.ts'
import { Pane } from './pane.ts'

/** What the reader asks of the rest of the window. */
export interface ReaderHost {
  copy(text: string, what: string): void
  /** Links to the sessions that changed a file, other than this one and its sub-agents. */
  othersThatChanged(path: string, sessionId: string): Promise<Piece[]>
}

/** Where the reader is. `sessionId` is the conversation's, which may be a sub-agent. */
interface View {
  tab: Tab
  sessionId: string
  inside?: string
}

interface Visit {
  view: View
  passage: Passage
  place: Place
}

/** Reads what is to be shown, and gives the function that shows it. */
type Load = (views: SessionViews, signal: AbortSignal) => Promise<() => void>

const IN_TRASH: Status = { icon: 'user-trash', title: 'In the trash', text: 'Restore this session to read it.' }
const READING: Status = { icon: 'view-refresh', title: 'Reading…', text: '' }
const NOTHING: Record<Tab, Status> = {
  conversation: { icon: 'text-x-generic', title: 'No messages', text: 'Nothing was said in this session.' },
  outline: { icon: 'view-list', title: 'No prompts', text: 'Nothing was typed in this session.' },
  changes: {
    icon: 'document-save',
    title: 'No changes',
    text: 'This session edited no file. What its shell commands changed is not listed.',
  },
}
/** A line is at most this many times as wide as the text size in points, which is about 100 characters. */
const LINE_WIDTH = 68
const PATIENCE = 400

const keyOf = ({ db, page, cursor }: Snapshot): string =>
  [db, page, cursor?.key, cursor?.hit?.messageId, cursor?.hit?.words].join('\n')

/** The session under the cursor. The rest of the window knows only this class's public members. */
export class Reader {
  readonly widget: Widget
  readonly #state: WindowState
  readonly #thread: () => Promise<ReadingThread>
  readonly #host: ReaderHost
  readonly #heading: Heading
  readonly #pane: Pane
  readonly #findBar: FindBar
  #views: SessionViews | undefined
  #view: View = { tab: 'conversation', sessionId: '' }
  /** The view that is on the screen, which lags `#view` while that is read. */
  #shownView: View | undefined
  /** The views that Back returns to. */
  #trail: Visit[] = []
  /** Where the conversation was left for another tab. */
  #left: Visit | undefined
  /** The query that the passage on the screen has its marks for. */
  #markedFor: string | undefined
  #shownKey: string | undefined
  #stamp = ''
  #loading = new AbortController()
  #turn: Promise<unknown> = Promise.resolve()

  constructor(state: WindowState, commands: Commands, thread: () => Promise<ReadingThread>, host: ReaderHost) {
    this.#state = state
    this.#thread = thread
    this.#host = host
    this.#heading = new Heading(
      commands,
      () => state.setReading(false),
      () => this.back(),
    )
    this.#pane = new Pane(
      {
        copy: host.copy,
        copyMessage: async ({ sessionId, id: messageId }) => {
          const address = this.#views?.address
          if (address)
            host.copy(await (await thread()).run('messageText', { ...address, sessionId, messageId }), 'the message')
        },
        canFork: ({ queued }) => !queued && this.#writable,
        fork({ id }) {
          if (state.now.selected.length > 1) state.select(state.now.selection.index)
          return commands.run('fork', id)
        },
        follow: (target) => this.#follow(target),
      },
      () => state.setReading(true),
      (place) => this.goTo(place),
    )
    this.#findBar = new FindBar({
      scan: async (sought, signal, onEmit) => {
        const address = this.#views?.address
        return address ? (await thread()).run('findInSession', { ...address, sought }, { signal, onEmit }) : []
      },
      here: () => ({
        sessionId: this.#view.sessionId,
        index: this.#view.tab === 'conversation' ? this.#pane.topIndex : 0,
      }),
      show: (found) => (found ? this.#showMatch(found) : this.#markAgain()),
      closed: () => this.focus(),
    })
    this.widget = column('', this.#heading.widget, this.#findBar.widget, this.#pane.widget)

    state.watch(['narrow'], ({ narrow }) => this.#heading.back.setVisible(narrow))
    state.watch(['textSize'], ({ textSize }) => this.#pane.feed.setLineWidth(LINE_WIDTH * textSize))
    state.watch(
      ['storeInfo'],
      (now, before) => now.storeInfo.snapshot !== before.storeInfo.snapshot && this.#pane.feed.redraw(),
    )
    state.watch(['cursor', 'readerShown', 'stamp'], (now) => this.#update(now))
  }

  /** The topmost row that has a widget. The benchmark waits for it to change. */
  get firstRow(): Widget | undefined {
    return this.#pane.feed.rows.views[0]?.widget
  }

  focus(): void {
    this.#pane.focus()
  }

  find(): void {
    this.#state.setReading(true)
    if (!this.#views) return
    if (this.#view.tab !== 'conversation') this.showTab('conversation')
    this.#findBar.open()
  }

  stepMatch(by: 1 | -1): void {
    if (this.#findBar.sought) this.#findBar.step(by)
    else this.find()
  }

  scrollByPages(pages: number): void {
    this.#pane.scrollByPages(pages)
  }

  goTo(end: 'start' | 'end'): void {
    const { tab, sessionId } = this.#view
    const shown = this.#shownView === this.#view ? this.#visit?.passage.source : undefined
    const source = tab === 'conversation' ? this.#views?.conversation(sessionId) : shown
    if (source) this.#open(this.#view, async () => source, end === 'end' ? 'end' : START)
  }

  showTab(tab: Tab): void {
    if (this.#state.now.narrow || !this.#state.now.readerShown) this.#state.setReading(true)
    if (!this.#views) return
    const view = { tab, sessionId: this.#views.address.sessionId }
    const visit = this.#visit
    const left = visit?.view.tab === 'conversation' ? visit : this.#left
    this.#left = left
    this.#trail = []
    if (tab === 'outline') this.#open(view, (views) => views.outline(() => this.#pane.feed.refresh()))
    else if (tab === 'changes') this.#open(view, (views, signal) => views.changes(signal))
    else if (left) this.#revisit(left)
    else this.#open(view, async (views) => views.conversation(view.sessionId))
  }

  /** Returns from a sub-agent or a file. */
  back(): void {
    const visit = this.#trail.pop()
    const sessionId = this.#views?.address.sessionId ?? ''
    if (visit) this.#revisit(visit)
    else if (this.#view.inside)
      this.#open({ tab: 'conversation', sessionId }, async (views) => views.conversation(sessionId))
  }

  get #writable(): boolean {
    const { cursor, storeInfo } = this.#state.now
    return cursor !== undefined && isInStore(cursor.item) && !storeInfo.snapshot
  }

  get #visit(): Visit | undefined {
    const { passage, place } = this.#pane.feed
    return passage && this.#shownView && { view: this.#shownView, passage, place }
  }

  #update(now: Snapshot): void {
    // Hidden, it keeps its place for as long as the cursor stays.
    if (!now.readerShown && now.cursor && keyOf(now) === this.#shownKey) return
    const entry = now.readerShown ? now.cursor : undefined
    this.#heading.widget.setVisible(entry !== undefined && entry.item.place !== 'trash')
    this.#heading.setTitle(entry?.item.label ?? '')
    this.#heading.resume.setVisible(this.#writable)
    const key = entry && keyOf(now)
    // A backup does not change with the store, and cannot be read again once its session is recovered.
    const storeChanged = now.stamp !== this.#stamp && !entry?.item.source?.backup
    this.#stamp = now.stamp
    const isShown = this.#view.tab !== 'conversation' || this.#pane.feed.passage !== undefined
    if (key === this.#shownKey && (isShown || !storeChanged)) {
      if (storeChanged && this.#view.tab === 'conversation') this.#pane.feed.refresh()
      if (storeChanged) void this.#views?.summarise()
      return
    }
    // The title has changed already, and must not stand over another session's words.
    if (key !== this.#shownKey) this.#pane.widget.setOpacity(0)
    this.#shownKey = key
    this.#trail = []
    this.#left = this.#shownView = undefined
    this.#views?.close()
    this.#heading.setSummary(undefined)
    this.#findBar.reset((entry?.hit?.messageId && entry.hit.words.trim()) || undefined)
    if (!entry || entry.item.place === 'trash') {
      this.#views = undefined
      this.#loading.abort()
      this.#pane.widget.setOpacity(1)
      this.#pane.showStatus(entry && IN_TRASH)
      return
    }
    const { item, hit } = entry
    this.#views = new SessionViews(
      { source: item.source ?? { db: now.db }, sessionId: item.id },
      this.#thread,
      () => this.#findBar.sought,
      (summary) => this.#heading.setSummary(summary),
    )
    this.#setView({ tab: 'conversation', sessionId: item.id })
    if (hit?.messageId) this.#showMatch({ sessionId: hit.sessionId, messageId: hit.messageId, nth: 0 }, true)
    else this.#open(this.#view, async (views) => views.conversation(item.id))
    const views = this.#views
    void this.#turn.then(() =>
      views === this.#views ? Promise.all([views.summarise(), this.#findBar.scan()]) : undefined,
    )
  }

  #setView(view: View): void {
    this.#view = view
    this.#heading.setView(view.tab, view.inside ?? this.#trail.at(-1)?.view.inside)
  }

  /** One at a time, and only the latest is shown, so holding down a key skips what it passes. */
  #load(load: Load): void {
    const views = this.#views
    this.#loading.abort()
    this.#loading = new AbortController()
    const { signal } = this.#loading
    const showing = (status: Status) => (): void => this.#pane.showStatus(status)
    const run = async (): Promise<void> => {
      if (!views || signal.aborted) return
      const slow = after(PATIENCE, () => this.#view.tab !== 'conversation' && !signal.aborted && showing(READING)())
      const failed = (error: unknown) =>
        error instanceof Cancelled
          ? () => {}
          : showing({
              icon: 'dialog-warning',
              title: 'Cannot read this session',
              text: failureText(error),
            })
      // The list draws its new selection first.
      const [show] = await Promise.all([load(views, signal).catch(failed), laidOut(this.widget)])
      clearTimeout(slow)
      if (signal.aborted) return
      this.#pane.widget.setOpacity(1)
      show()
      this.#shownView = this.#view
    }
    this.#turn = this.#turn.then(run, run)
  }

  #open(
    view: View,
    find: (views: SessionViews, signal: AbortSignal) => Promise<Source | undefined>,
    place: Place = START,
  ): void {
    this.#setView(view)
    this.#load(async (views, signal) => {
      const { sought } = this.#findBar
      const source = await find(views, signal)
      const page = await source?.read(place === 'end' ? { to: Number.MAX_SAFE_INTEGER } : { from: 0 })
      return () => {
        this.#markedFor = sought
        if (source && page?.total) this.#pane.show(new Passage(source, page), place)
        else this.#pane.showStatus(NOTHING[view.tab])
      }
    })
  }

  /** Reads it again, since the store or the query may have changed meanwhile. */
  #revisit({ view, passage: { source, from, to }, place }: Visit): void {
    this.#setView(view)
    this.#load(async () => {
      const { sought } = this.#findBar
      const page = await source.read({ from, to })
      return () => {
        this.#markedFor = sought
        this.#pane.show(new Passage(source, page), place)
      }
    })
  }

  #markAgain(): void {
    const visit = this.#visit
    if (visit?.view === this.#view && visit.view.tab === 'conversation') this.#revisit(visit)
  }

  /** Goes to a message of the session or of a sub-agent, and lets `show` put it on the screen. */
  #showMessage(
    sessionId: string,
    messageId: string | undefined,
    show: (passage: Passage, index: number) => void,
  ): void {
    this.#load(async (views) => {
      const { sought } = this.#findBar
      const source = views.conversation(sessionId)
      const { passage: shown } = this.#pane.feed
      const isCurrent = shown?.source === source && this.#markedFor === sought
      const held = isCurrent ? shown.lines.find(({ entry }) => entry.message?.id === messageId)?.entry : undefined
      const passage =
        shown && held ? shown : new Passage(source, await source.read(messageId ? { messageId } : { from: 0 }))
      const inside = await this.#nameOf(views, sessionId)
      return () => {
        this.#markedFor = sought
        this.#setView({ tab: 'conversation', sessionId, inside })
        if (passage.total === 0) this.#pane.showStatus(NOTHING.conversation)
        else show(passage, held?.index ?? passage.from)
      }
    })
  }

  async #nameOf({ address }: SessionViews, sessionId: string): Promise<string | undefined> {
    if (sessionId === address.sessionId) return undefined
    return (await this.#thread()).run('describeSession', { ...address, other: sessionId })
  }

  #showMatch(found: FoundAt, best = false): void {
    const { finding } = this.#findBar
    finding.current = found
    this.#trail = []
    this.#showMessage(found.sessionId, found.messageId, (passage, index) => {
      found.nth = this.#pane.showMatch(passage, index, best ? 'best' : found.nth)
    })
  }

  #follow(target: Target): void {
    const [visit, views] = [this.#visit, this.#views]
    if (!visit || !views) return
    const { sessionId } = views.address
    this.#state.setReading(true)
    this.#trail.push(visit)
    if ('sessionId' in target) {
      this.#showMessage(target.sessionId, target.messageId, (passage, index) =>
        this.#pane.showEntry(passage, index, visit.view.tab === 'changes'),
      )
      return
    }
    const file = views.file(target.path)
    if (!file) return
    const others = async (): Promise<Source> => views.others(await this.#host.othersThatChanged(file.path, sessionId))
    const diffs = async (): Promise<Source> => views.diffs(file, this.#state.now.cursor?.item.source === undefined)
    this.#open({ tab: 'changes', sessionId, inside: file.name }, target.others ? others : diffs)
  }
}
