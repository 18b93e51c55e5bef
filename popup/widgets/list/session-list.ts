import type { Snapshot, WindowState } from '../../state/state.ts'
import type { Commands } from '../commands.ts'
import { discard } from '../toolkit/discard.ts'
import { Gdk, Gtk, laidOut, type Widget } from '../toolkit/gtk.ts'
import { RowList } from '../toolkit/row-list.ts'
import { statusPage } from '../toolkit/status-page.ts'
import { column } from '../toolkit/widgets.ts'
import { listBar } from './list-bar.ts'
import { ListCaption } from './list-caption.ts'
import { listStatus } from './list-status.ts'
import { sessionRow } from './session-row.ts'
import { Strip } from './strip.ts'

const GUESSED_ROW_HEIGHT = 50

/** The list of sessions, or the page that says why there are none. */
export class SessionList {
  readonly widget = column('sessions')
  readonly #caption: ListCaption
  readonly #state: WindowState
  readonly #rows: RowList
  readonly #strip: Strip
  readonly #stripForSeveral: Strip
  #status: { widget: Widget; shown: string } | undefined
  /** Whether the last press was on a row, and not on one of its buttons. */
  #onRow = false

  constructor(state: WindowState, commands: Commands, countMessages: (id: string) => void) {
    this.#state = state
    this.#strip = new Strip(state, commands, (now) => now.openKey !== undefined)
    this.#stripForSeveral = new Strip(state, commands, (now) => now.selection.keys.size > 1)
    this.#caption = new ListCaption(state, commands)
    const owner = { state, countMessages, strip: this.#strip.widget, clicked: this.#clicked.bind(this) }
    this.#rows = new RowList(() => sessionRow(owner))
    this.#rows.widget.addController(this.#doubleClick())
    const bar = listBar(state, commands, this.#stripForSeveral.widget)
    for (const part of [this.#caption.widget, this.#rows.widget, bar]) this.widget.append(part)

    state.watch(['entries', 'selection', 'openKey', 'messageCounts', 'textSize'], (now, before) =>
      this.#show(now, before),
    )
    state.watch(['entries', 'progress', 'damaged', 'backup'], (now) => this.#showStatus(now, commands))
  }

  get rowsPerPage(): number {
    const rowHeight = this.#cursorRow?.getHeight() || GUESSED_ROW_HEIGHT
    return Math.max(1, Math.floor(this.#rows.widget.getHeight() / rowHeight) - 1)
  }

  focus(): void {
    this.#cursorRow?.grabFocus()
  }

  async openMenu(menu: 'sort' | 'filter' | 'more'): Promise<void> {
    const { index, keys } = this.#state.now.selection
    if (menu === 'more' && keys.size === 1) this.#state.openRow(index, true)
    else this.#state.setReading(false)
    await laidOut(this.widget)
    const more = (keys.size > 1 ? this.#stripForSeveral : this.#strip).menuButton
    const button = { sort: this.#caption.sortButton, filter: this.#caption.filterButton, more }[menu]
    if (button.getMapped()) button.activate()
  }

  setBottomMargin(margin: number): void {
    if (margin === this.widget.getMarginBottom()) return
    this.widget.setMarginBottom(margin)
    if (this.#cursorRow?.getMapped()) void this.#keepCursorInSight()
  }

  get #cursorRow(): Widget | undefined {
    return this.#rows.rowAt(this.#state.now.selection.index)?.widget
  }

  async #show(now: Snapshot, before: Snapshot): Promise<void> {
    const { index } = now.selection
    const wasInSight = this.#rows.rowAt(before.selection.index)?.widget.getMapped()
    const restarted = (['db', 'page', 'filter', 'sort'] as const).some((field) => now[field] !== before[field])
    const byUser = restarted || (now.entries === before.entries && now.selection !== before.selection)
    const displaced = index !== before.selection.index || now.textSize !== before.textSize
    this.#rows.refresh(now.entries.length)
    if (!byUser && !(wasInSight && displaced)) return

    // After a leap to the start of a group, coming from the far end leaves its heading at the top.
    const leapt = now.cursor?.heading && index - before.selection.index > this.rowsPerPage + 1
    this.#rows.reveal(leapt ? now.entries.length - 1 : index)
    await this.#keepCursorInSight()
  }

  /** For after a change of size, which GTK knows only at the next frame. */
  async #keepCursorInSight(): Promise<void> {
    await laidOut(this.widget)
    this.#rows.reveal(this.#state.now.selection.index)
  }

  #showStatus(now: Snapshot, commands: Commands): void {
    const status = listStatus(now, commands)
    const shown = JSON.stringify(status)
    if (shown === this.#status?.shown) return
    discard(this.#status?.widget ?? null)
    this.#status = status && { widget: statusPage(status), shown }
    if (this.#status) this.widget.insertChildAfter(this.#status.widget, this.#caption.widget)
    this.#rows.widget.setVisible(!status)
  }

  #clicked(index: number, button: number, held: number): void {
    const state = this.#state
    if (held & Gdk.ModifierType.CONTROL_MASK) state.select(index, 'toggle')
    else if (held & Gdk.ModifierType.SHIFT_MASK) state.select(index, 'extend')
    else {
      this.#onRow = button === Gdk.BUTTON_PRIMARY
      state.openRow(index, !this.#onRow || state.now.entries[index]?.key !== state.now.openKey)
    }
    this.focus()
  }

  /** On the whole list, since the first click moves the buttons, and with them another row under the pointer. */
  #doubleClick(): InstanceType<typeof Gtk.GestureClick> {
    const click = new Gtk.GestureClick({ propagationPhase: Gtk.PropagationPhase.CAPTURE })
    return click.on('pressed', (presses: number) => {
      if (presses === 2 && this.#onRow) {
        click.setState(Gtk.EventSequenceState.CLAIMED)
        this.#state.setReading(true)
      }
      this.#onRow = false
    })
  }
}
