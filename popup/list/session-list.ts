import { type SortKey, sortSessions } from '../../src/opencode/sessions/listing.ts'
import { discard } from '../toolkit/discard.ts'
import type { Widget } from '../toolkit/gtk.ts'
import type { Status } from '../toolkit/status-page.ts'
import { VirtualList } from '../toolkit/virtual-list.ts'
import { column } from '../toolkit/widgets.ts'
import { arrange, type Entry, type Filter, type Hit } from './arrange.ts'
import type { Catalog } from './catalog.ts'
import { type Item, isInStore } from './item.ts'
import { Selection } from './selection.ts'
import { type Click, type RowOwner, type RowState, SessionRow } from './session-row.ts'

export type View = 'sessions' | 'trash' | 'stranded'

/** What makes a row taller, as bits of its shape. */
const HEADED = 1
const FOUR_LINES = 2
const OPEN = 4

/** The list of sessions: what it shows, what is selected in it, and which row is open. */
export class SessionList implements RowOwner {
  readonly widget = column('sessions')
  readonly selection = new Selection()
  catalog: Catalog
  view: View = 'sessions'
  filter: Filter = { query: '' }
  hits: Hit[] = []
  matchingSubagents = new Map<string, Item[]>()
  /** Whether more hits may come. */
  searching = false
  /** What the search of conversations has left out, or why it failed. */
  searchStatus: string | undefined
  /** Undefined while they are being looked for. */
  stranded: Item[] | undefined
  /** The buttons of the open row, once they have been loaded. */
  strip: Widget | undefined
  entries: Entry[] = []
  onChange: () => void = () => {}

  readonly #rows: VirtualList<Entry>
  #statusPage: { widget: Widget; shown: string } | undefined
  #openKey: string | undefined
  #firstArchived = -1

  constructor(catalog: Catalog, size: { width: number; height: number }) {
    this.catalog = catalog
    const shape = ({ key, heading, hit, item }: Entry): number =>
      (heading ? HEADED : 0) | (hit || item.remark ? FOUR_LINES : 0) | (key === this.#openKey ? OPEN : 0)
    this.#rows = new VirtualList({ key: (entry) => entry.key, shape, create: () => new SessionRow(this) }, size)
    this.widget.append(this.#rows.widget)
  }

  get sort(): SortKey {
    return this.catalog.sort
  }

  get isOpen(): boolean {
    return this.#openKey !== undefined
  }

  get rowsPerPage(): number {
    return this.#rows.itemsPerPage
  }

  /** Everything in this view, before any filter. */
  get items(): Item[] {
    if (this.view === 'sessions') return this.catalog.sessions
    return sortSessions(this.view === 'trash' ? this.catalog.standing.trash : (this.stranded ?? []), this.sort, () => 0)
  }

  /** Shows fresh data, keeping the scroll position and the selection. */
  update(): void {
    const { index, cursor } = this.selection
    const wasInSight = cursor && this.#rows.widgetOf(cursor.key)
    this.#arrange()
    if (this.selection.cursor?.key !== this.#openKey) this.#openKey = undefined
    this.#rows.setItems(this.entries, false)
    if (wasInSight && this.selection.index !== index) this.#rows.reveal(this.selection.index)
    this.onChange()
  }

  /** Shows another view, order or filter, from the top. */
  restart(): void {
    this.#arrange()
    this.#openKey = undefined
    this.selection.only(0)
    this.#rows.setItems(this.entries, true)
    this.onChange()
  }

  redraw(): void {
    this.#rows.refresh()
  }

  remeasure(): void {
    this.#rows.remeasure()
  }

  /** Changes the selection, closes the open row and scrolls to the cursor. */
  select(change: (selection: Selection) => void): void {
    change(this.selection)
    this.#show(undefined)
  }

  setOpen(open: boolean): void {
    this.selection.only(this.selection.index)
    this.#show(open ? this.selection.cursor?.key : undefined)
  }

  focusCursor(): void {
    this.#rows.widgetOf(this.selection.cursor?.key ?? '')?.grabFocus()
  }

  /** Puts a page in place of the rows, or with nothing, the rows back. */
  async showStatus(status: Status | undefined): Promise<void> {
    const { statusPage } = await import('../toolkit/status-page.ts')
    const shown = JSON.stringify(status)
    if (shown === this.#statusPage?.shown) return
    if (this.#statusPage) discard(this.#statusPage.widget)
    this.#statusPage = status && { widget: statusPage(status), shown }
    if (this.#statusPage) this.widget.prepend(this.#statusPage.widget)
    this.#rows.widget.setVisible(!status)
  }

  stateOf(entry: Entry): RowState {
    const { item, key } = entry
    const inStore = isInStore(item)
    return {
      selected: this.selection.has(entry),
      current: inStore && item.id === this.catalog.current,
      running: inStore && this.catalog.standing.running.has(item.id),
      expanded: this.catalog.expanded.has(item.id),
      archivedBelow: entry === this.entries[0] && this.#firstArchived > 0,
      messageCount: inStore ? this.catalog.messageCounts.of(item.id) : undefined,
      amount: inStore ? this.catalog.amount(item.id) : undefined,
      time: this.sort === 'created' ? item.created : item.updated,
      strip: key === this.#openKey ? this.strip : undefined,
    }
  }

  clicked(entry: Entry, { secondary, control, shift }: Click): void {
    const index = this.entries.indexOf(entry)
    if (control) this.select((selection) => selection.toggle(index))
    else if (shift) this.select((selection) => selection.extendTo(index))
    else {
      this.selection.only(index)
      this.setOpen(secondary || entry.key !== this.#openKey)
    }
    this.focusCursor()
  }

  toggleSubagents({ item }: Entry): void {
    const { expanded } = this.catalog
    if (!expanded.delete(item.id)) expanded.add(item.id)
    void this.catalog.reload()
  }

  goToArchived(): void {
    if (this.#firstArchived < 0) return
    // Coming from the far end leaves the section's heading at the top.
    this.#rows.reveal(this.entries.length - 1)
    this.select((selection) => selection.only(this.#firstArchived))
  }

  #arrange(): void {
    const { catalog, view } = this
    const inStore = view === 'sessions'
    const contents = {
      items: catalog.error ? [] : this.items,
      complete: catalog.complete,
      children: inStore ? catalog.children : new Map(),
      matchingSubagents: inStore ? this.matchingSubagents : new Map(),
      hits: inStore && !catalog.error ? this.hits : [],
      find: (id: string) => catalog.find(id),
    }
    this.entries = arrange(contents, inStore ? this.filter : { query: this.filter.query })
    this.#firstArchived = this.entries.findIndex(
      ({ item, heading, hit }) => heading && !hit && item.place === 'archived',
    )
    this.selection.follow(this.entries)
  }

  #show(openKey: string | undefined): void {
    const reshaped = openKey !== this.#openKey
    this.#openKey = openKey
    this.onChange()
    if (reshaped) this.#rows.remeasure()
    this.#rows.reveal(this.selection.index)
  }
}
