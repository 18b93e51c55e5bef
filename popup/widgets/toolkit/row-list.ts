import { GLib, Gtk, type Widget } from './gtk.ts'

export interface Row {
  widget: Widget
  /** Shows whatever is now at that place in the list. */
  show(index: number): void
}

type ListItem = InstanceType<typeof Gtk.ListItem>

/** GTK's list view over rows that are kept in JavaScript. node-gtk cannot implement a list model, so it has only their number. */
export class RowList<Shown extends Row = Row> {
  readonly widget: InstanceType<typeof Gtk.ScrolledWindow>
  readonly #model = new Gtk.StringList()
  readonly #view: InstanceType<typeof Gtk.ListView>
  readonly #rows = new Map<ListItem, Shown>()
  readonly #bound = new Map<ListItem, Shown>()
  /** Rows that GTK has let go of, as a filter shortens the list. Making one takes far longer than filling it. */
  readonly #spare: Shown[] = []

  constructor(create: () => Shown) {
    const factory = new Gtk.SignalListItemFactory()
    const on = (signal: string, handle: (item: ListItem) => unknown): unknown => factory.on(signal, handle)
    on('bind', (item) => {
      const row = this.#rows.get(item) ?? this.#spare.pop() ?? create()
      this.#rows.set(item, row)
      this.#bound.set(item, row)
      item.setActivatable(false)
      if (!item.getChild()) item.setChild(row.widget)
      // Tab would stop at every row of the list.
      row.widget.getParent()?.setFocusable(false)
      row.show(item.getPosition())
    })
    on('unbind', (item) => this.#bound.delete(item))
    on('teardown', (item) => {
      const row = this.#rows.get(item)
      this.#rows.delete(item)
      item.setChild(null)
      if (row) this.#spare.push(row)
    })
    this.#view = new Gtk.ListView({ model: new Gtk.NoSelection({ model: this.#model }), factory })
    this.widget = new Gtk.ScrolledWindow({
      child: this.#view,
      vexpand: true,
      hscrollbarPolicy: Gtk.PolicyType.EXTERNAL,
    })
  }

  /** Shows every row again, keeping the scroll position. */
  refresh(length: number): void {
    const had = this.#model.getNItems()
    if (length < had) this.#model.splice(length, had - length, [])
    for (const [item, row] of this.#bound) row.show(item.getPosition())
    if (length > had) this.#model.splice(had, 0, Array(length - had).fill(''))
  }

  /** Scrolls just far enough to bring a row into sight. */
  reveal(index: number): void {
    if (index < this.#model.getNItems()) this.#view.activateAction('list.scroll-to-item', GLib.Variant.newUint32(index))
  }

  rowAt(index: number): Shown | undefined {
    return this.#bound.entries().find(([item]) => item.getPosition() === index)?.[1]
  }
}
