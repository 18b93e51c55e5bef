import type { App } from '../app.ts'
import { applies, type CommandName, commands, keyLabel, refusal } from '../commands.ts'
import { type Button, Gtk, type Widget } from '../toolkit/gtk.ts'
import { button, column, paragraph } from '../toolkit/widgets.ts'

/** Buttons for commands on the selection. Those that do not apply are left out, and those refused say why. */
export class Strip {
  readonly widget: Widget
  readonly #app: App
  readonly #buttons = new Map<CommandName, Button>()
  readonly #reason = paragraph('', 'dim small')

  constructor(app: App, names: CommandName[], perLine: number) {
    this.#app = app
    const flow = new Gtk.FlowBox({
      selectionMode: Gtk.SelectionMode.NONE,
      homogeneous: true,
      maxChildrenPerLine: perLine,
      rowSpacing: 4,
      columnSpacing: 4,
    })
    for (const name of names) {
      const { label, danger } = commands[name]
      const made = button(label, () => app.run(name), danger ? 'danger' : '')
      made.setTooltipText(keyLabel(commands[name]) ?? null)
      flow.append(made)
      made.getParent()?.setFocusable(false)
      this.#buttons.set(name, made)
    }
    this.widget = column('strip', flow, this.#reason)
  }

  update(): void {
    const items = this.#app.list.selection.items
    let reason: string | undefined
    for (const [name, made] of this.#buttons) {
      const shown = applies(commands[name], items)
      const refused = shown ? refusal(this.#app, commands[name], items) : undefined
      made.getParent()?.setVisible(shown)
      made.setSensitive(!refused)
      reason ??= refused
    }
    this.#reason.setLabel(reason ?? '')
    this.#reason.setVisible(reason !== undefined)
  }
}
