import type { Page, PageRequest } from '../../jobs/reader/page.ts'
import { discard } from '../toolkit/discard.ts'
import { beforeNextFrame, type Gtk, laidOut, type Widget } from '../toolkit/gtk.ts'
import { button, centred, column, scrolled } from '../toolkit/widgets.ts'
import { appendPieces, messageBox } from './message-view.ts'
import { Pacer } from './pacer.ts'

const PAGES_KEPT = 8

/** One conversation. It holds a few pages, and reads on as it is scrolled, so its length does not matter. */
export class ConversationView {
  readonly widget: Widget
  readonly #read: (at: PageRequest['at']) => Promise<Page>
  readonly #earlier = centred(button('Show earlier messages', () => this.#extend('up'), 'flat accent small'))
  readonly #holder = column('')
  readonly #scroll: InstanceType<typeof Gtk.Adjustment>
  readonly #pages: { page: Page; widget: Widget }[] = []
  /** How far from its end the view is kept while pages come and go above it. */
  #heldFromEnd: number | undefined
  #heldShare: number | undefined
  #resizes = 0
  #busy = true
  #refreshDue = false
  #closed = false

  constructor(first: Page, atEnd: boolean, read: (at: PageRequest['at']) => Promise<Page>) {
    this.#read = read
    const scroller = scrolled(column('conversation', this.#earlier, this.#holder))
    this.widget = scroller
    this.#scroll = scroller.getVadjustment()
    this.#scroll.on('value-changed', () => this.#readOnIfNearEnd())
    this.#scroll.on('changed', () => beforeNextFrame(() => this.#resized()))
    // Put off until the view is in the window, whose frames pace the adding.
    beforeNextFrame(() => void this.#add(first, 'down', atEnd ? 0 : undefined))
  }

  close(): void {
    this.#closed = true
  }

  /** Reads the last page again if it ends the conversation, which may have gone on since. */
  async refreshEnd(): Promise<void> {
    const last = this.#pages.at(-1)
    this.#refreshDue = this.#busy
    if (this.#busy || !last || last.page.to < last.page.total) return
    const page = await this.#readMore({ from: last.page.from })
    if (!page) return
    if (page.bytes === last.page.bytes) {
      last.page = page
      this.#finish()
      return
    }
    const following = this.#toEnd < 1 && this.#scroll.getValue() > 0
    const position = this.#scroll.getValue()
    this.#pages.pop()
    discard(last.widget)
    await this.#add(page, 'down', following ? 0 : undefined)
    if (!following) this.#scroll.setValue(position)
  }

  /** Call it when the text is about to change size. The view stays as far through the pages as it was. */
  async keepPlace(): Promise<void> {
    this.#heldShare ??= this.#scroll.getValue() / (this.#scroll.getUpper() || 1)
    const turn = ++this.#resizes
    await laidOut(this.widget)
    if (turn !== this.#resizes) return
    this.#scroll.setValue(this.#heldShare * this.#scroll.getUpper())
    this.#heldShare = undefined
  }

  scrollByPages(pages: number): void {
    this.#scroll.setValue(this.#scroll.getValue() + pages * this.#scroll.getPageIncrement())
  }

  get #toEnd(): number {
    return this.#scroll.getUpper() - this.#scroll.getPageSize() - this.#scroll.getValue()
  }

  #resized(): void {
    if (this.#closed) return
    if (this.#heldFromEnd !== undefined)
      this.#scroll.setValue(this.#scroll.getValue() + this.#toEnd - this.#heldFromEnd)
    this.#readOnIfNearEnd()
  }

  #readOnIfNearEnd(): void {
    if (!this.#closed && this.#toEnd < this.#scroll.getPageSize()) void this.#extend('down')
  }

  async #extend(direction: 'up' | 'down'): Promise<void> {
    const edge = (direction === 'up' ? this.#pages[0] : this.#pages.at(-1))?.page
    if (this.#busy || this.#closed || !edge || (direction === 'down' && edge.to >= edge.total)) return
    const page = await this.#readMore(direction === 'up' ? { to: edge.from } : { from: edge.to })
    if (!page) return
    if (this.#pages.length >= PAGES_KEPT) await this.#drop(direction === 'up' ? 'down' : 'up')
    await this.#add(page, direction, direction === 'up' ? this.#toEnd : undefined)
  }

  /** The view is busy from here until the page is added. After a failure, the next scroll or change tries again. */
  async #readMore(at: PageRequest['at']): Promise<Page | undefined> {
    this.#busy = true
    try {
      const page = await this.#read(at)
      return this.#closed ? undefined : page
    } catch (error) {
      this.#busy = false
      throw error
    }
  }

  async #drop(side: 'up' | 'down'): Promise<void> {
    const dropped = side === 'up' ? this.#pages.shift() : this.#pages.pop()
    if (!dropped) return
    this.#heldFromEnd = side === 'up' ? this.#toEnd : undefined
    discard(dropped.widget)
    this.#offerEarlier()
    await laidOut(this.widget)
  }

  async #add(page: Page, side: 'up' | 'down', heldFromEnd: number | undefined): Promise<void> {
    if (this.#closed) return
    const widget = column('')
    widget.setVisible(page.messages.length > 0)
    this.#heldFromEnd = heldFromEnd
    if (side === 'up') this.#holder.prepend(widget)
    else this.#holder.append(widget)
    this.#pages.splice(side === 'up' ? 0 : this.#pages.length, 0, { page, widget })
    this.#offerEarlier()

    const pacer = new Pacer()
    for (const message of page.messages) {
      const box = messageBox(message)
      widget.append(box)
      if (!(await appendPieces(box, message.pieces, pacer))) return
    }
    await laidOut(this.widget)
    this.#finish()
  }

  #finish(): void {
    this.#heldFromEnd = undefined
    this.#busy = false
    if (this.#refreshDue && !this.#closed) void this.refreshEnd()
    this.#readOnIfNearEnd()
  }

  #offerEarlier(): void {
    const before = this.#pages[0]?.page.from ?? 0
    this.#earlier.setVisible(before > 0)
  }
}
