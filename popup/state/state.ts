import { type SortKey, sortSessions } from '../../src/opencode/sessions/listing.ts'
import type { Item } from '../jobs/item.ts'
import { arrange, type Entry } from './arrange.ts'
import { type Facts, type Filter, isListPage, NOTHING_FOUND, NOTHING_READ, type StoreFacts } from './facts.ts'
import { clampTextSize } from './preferences.ts'
import { carryOver, only, SELECTING, type Selection } from './selection.ts'

/** The state at one moment. It never changes: a field that differs in the next one is a new value. */
export interface Snapshot extends Readonly<Facts> {
  /** Whether every session is known, in the order asked for. */
  readonly complete: boolean
  /** Everything on this page, sorted, before any filter. */
  readonly items: Item[]
  readonly entries: Entry[]
  readonly selection: Selection
  readonly cursor: Entry | undefined
  /** What commands act on. Nothing while the list's page is not the one shown. */
  readonly selected: Item[]
  readonly readerShown: boolean
}

type Field = keyof Snapshot
/** Says what is selected among new entries. Without an answer, the selection keeps to its sessions. */
type Select = (entries: Entry[]) => Selection | undefined

/** The current session is selected at first only if it is this near the top, where the list opens. */
const FIRST_ROWS = 8
const BACK_IN_LIST = { openKey: undefined, reading: false }

const isWeighed = (sort: SortKey): boolean => sort === 'size' || sort === 'cost'

function itemsOn({ page, sort, listing, storeInfo, stranded, error }: Facts): Item[] {
  if (error) return []
  if (page === 'trash') return sortSessions(storeInfo.trash, sort, () => 0)
  if (page === 'stranded') return sortSessions(stranded ?? [], sort, () => 0)
  if (listing.sort === sort) return listing.items
  return isWeighed(sort) ? [] : sortSessions(listing.items, sort, () => 0)
}

function derive(facts: Facts, before: Snapshot | undefined, select: Select): Snapshot {
  const same = (...fields: (keyof Facts)[]): Snapshot | undefined =>
    fields.every((field) => facts[field] === before?.[field]) ? before : undefined
  const complete = isWeighed(facts.sort) ? facts.listing.sort === facts.sort : facts.listing.sort !== undefined
  const sorted = same('page', 'sort', 'listing', 'storeInfo', 'stranded', 'error')
  const items = sorted?.items ?? itemsOn(facts)
  const entries =
    (sorted && same('filter', 'found', 'expanded', 'current', 'statuses'))?.entries ?? arrange(items, facts, complete)

  const kept =
    before && (entries === before.entries ? before.selection : carryOver(before.selection, before.entries, entries))
  const selection = select(entries) ?? kept ?? only(entries, 0)
  const cursor = entries[selection.index]
  const chosen = (): Item[] => [
    ...new Set(entries.filter(({ key }) => selection.keys.has(key)).map(({ item }) => item)),
  ]
  const selected = selection === before?.selection ? before.selected : isListPage(facts.page) ? chosen() : []
  const reading = facts.reading && cursor !== undefined
  const nothingToRead = facts.error !== undefined || (complete && items.length === 0)
  const readerShown = !nothingToRead && (facts.narrow ? reading : !facts.readerHidden)
  const openKey = cursor?.key === facts.openKey ? facts.openKey : undefined
  return { ...facts, complete, items, entries, selection, cursor, selected, reading, readerShown, openKey }
}

/** The one owner of the window's state. Widgets watch it, and it changes only through these methods. */
export class WindowState {
  #now: Snapshot
  readonly #opening: Select = (entries) =>
    only(
      entries,
      entries.slice(0, FIRST_ROWS).findIndex(({ item }) => item.id === this.#now.current),
    )
  /** Until the user picks a row, the selection keeps to an end of the list while the rest of that is read. */
  #place: Select | undefined = this.#opening
  /** The user asked to read a row that is still being looked for. */
  #readsNextRow = false
  readonly #watchers = new Set<() => void>()

  constructor(start: Pick<Facts, 'db' | 'current' | 'sort' | 'textSize'>) {
    const facts: Facts = {
      ...start,
      ...NOTHING_READ,
      ...BACK_IN_LIST,
      page: 'sessions',
      filter: { query: '' },
      expanded: new Set(),
      narrow: false,
      readerHidden: false,
      typedLast: false,
    }
    this.#now = derive(facts, undefined, () => undefined)
  }

  get now(): Snapshot {
    return this.#now
  }

  /** Calls the listener at once, and whenever one of the fields has changed, until the function that this gives is called. */
  watch(fields: Field[], listener: (now: Snapshot, before: Snapshot) => unknown): () => void {
    let seen = this.#now
    const watcher = (): void => {
      const [now, before] = [this.#now, seen]
      seen = now
      if (fields.some((field) => now[field] !== before[field])) listener(now, before)
    }
    this.#watchers.add(watcher)
    listener(seen, seen)
    return () => this.#watchers.delete(watcher)
  }

  /** Takes in what was read from a store, unless the window has gone on to another. */
  learn(db: string, facts: Partial<StoreFacts>): void {
    if (db !== this.#now.db) return
    this.#set(facts, facts.listing && !this.#now.complete ? this.#place : undefined)
    if (this.#readsNextRow) this.setReading(true)
  }

  switchStore(db: string): void {
    this.#restart({
      ...NOTHING_READ,
      db,
      page: 'sessions',
      filter: { query: '' },
      expanded: new Set(),
      typedLast: false,
    })
    this.#place = this.#opening
  }

  setCurrent(current: string | undefined): void {
    this.#set({ current })
  }

  showPage(page: string): void {
    this.#restart({ page })
  }

  setSort(sort: SortKey): void {
    this.#restart({ sort })
  }

  /** For text that the user has typed. */
  search(query: string): void {
    const { filter, page } = this.#now
    if (query === filter.query) return
    this.#restart({
      filter: { ...filter, query },
      found: NOTHING_FOUND,
      typedLast: true,
      page: isListPage(page) ? page : 'sessions',
    })
  }

  /** Shows the sessions that pass the filter, of which the parts not given stay as they are. */
  setFilter(filter: Partial<Filter>, page = 'sessions'): void {
    this.#restart({ filter: { ...this.#now.filter, ...filter }, found: NOTHING_FOUND, typedLast: false, page })
  }

  /** Lists exactly these sessions. */
  showSessions(among: Filter['among']): void {
    this.setFilter({ query: '', project: undefined, only: undefined, among })
  }

  clearFilters(): void {
    this.setFilter({ query: '', project: undefined, only: undefined, among: undefined }, this.#now.page)
  }

  /** Says that the store is being changed, which Ctrl+Z is then about. */
  beginChange(): void {
    this.#set({ typedLast: false })
  }

  /** An infinite index means that end of the whole list, even if only the first rows are known so far. */
  select(index: number, how: keyof typeof SELECTING = 'only'): void {
    const toEnd: Select = (entries) =>
      SELECTING[how](entries, index, carryOver(this.#now.selection, this.#now.entries, entries))
    this.#aim(Number.isFinite(index) ? undefined : toEnd)
    this.#set(BACK_IN_LIST, (entries) => SELECTING[how](entries, index, this.#now.selection))
  }

  /** Selects a row alone, and shows or hides its buttons. */
  openRow(index: number, open: boolean): void {
    this.#aim(undefined)
    this.#set({ reading: false, openKey: open ? this.#now.entries[index]?.key : undefined }, (entries) =>
      only(entries, index),
    )
  }

  /** Keeps the selection to its sessions, even if the whole list, once it is read, has others at the top. */
  holdSelection(): void {
    if (this.#now.cursor) this.#aim(undefined)
  }

  selectFirstArchived(): void {
    const index = this.#now.entries.findIndex(({ item, depth, hit }) => item.place === 'archived' && !depth && !hit)
    if (index >= 0) this.select(index)
  }

  expand(id: string, open: boolean): void {
    const { expanded } = this.#now
    if (expanded.has(id) !== open) this.#set({ expanded: expanded.symmetricDifference(new Set([id])) })
  }

  /** Goes to the conversation under the cursor, or back to the list. */
  setReading(reading: boolean): void {
    const { cursor, complete, found, readerHidden } = this.#now
    if (cursor) this.#place = undefined
    this.#readsNextRow = reading && !cursor && (!complete || found.searching)
    this.#set({ reading, readerHidden: readerHidden && !reading })
  }

  toggleReader(): void {
    const { narrow, reading, readerHidden } = this.#now
    this.#set(narrow ? { reading: !reading } : { readerHidden: !readerHidden, reading: false })
  }

  setNarrow(narrow: boolean): void {
    if (narrow !== this.#now.narrow) this.#set({ narrow })
  }

  setTextSize(size: number): void {
    this.#set({ textSize: clampTextSize(size) })
  }

  /** Shows another page, order or filter, from the top. */
  #restart(facts: Partial<Facts>): void {
    this.#aim((entries) => only(entries, 0))
    this.#set({ ...facts, ...BACK_IN_LIST }, this.#place)
  }

  /** What the user does in the list replaces whatever still waited for its rows. */
  #aim(place: Select | undefined): void {
    this.#place = place
    this.#readsNextRow = false
  }

  #set(facts: Partial<Facts>, select: Select = () => undefined): void {
    this.#now = derive({ ...this.#now, ...facts }, this.#now, select)
    // A watcher that throws is reported as a rejection, and does not keep the others from their news.
    for (const watcher of this.#watchers) void (async () => watcher())()
  }
}
