import { formatCount } from '../../src/support/format.ts'
import type { App } from '../app.ts'
import { type CommandName, commands } from '../commands.ts'
import type { Widget } from '../toolkit/gtk.ts'
import { button, column, line, row, wide } from '../toolkit/widgets.ts'
import type { View } from './session-list.ts'
import { Strip } from './strip.ts'

const FOR_SEVERAL: CommandName[] = [
  'archive',
  'restore',
  'recover',
  'transcript',
  'export',
  'pin',
  'unpin',
  'move',
  'delete',
  'erase',
]

const VIEW_BARS: Partial<Record<View, { text: string; command: CommandName }>> = {
  trash: { text: 'Kept until you empty the trash.', command: 'emptyTrash' },
  stranded: { text: 'Some may have been deleted on purpose.', command: 'recoverAll' },
}

/** Under the list: what can be done with several selected rows, or else with the whole view. */
export class ListBar {
  readonly widget = column('')
  readonly #app: App
  readonly #count = wide(line('', 'strong small'))
  readonly #strip: Strip
  readonly #several: Widget
  readonly #viewBars = new Map<string, Widget>()

  constructor(app: App) {
    this.#app = app
    this.#strip = new Strip(app, FOR_SEVERAL, 3)
    const deselect = button('Deselect', () => app.list.setOpen(false), 'flat accent small')
    this.#several = column('list-bar', row('caption', this.#count, deselect), this.#strip.widget)
    this.widget.append(this.#several)
    for (const [view, { text, command }] of Object.entries(VIEW_BARS)) {
      const { label, danger } = commands[command]
      const action = button(label, () => app.run(command), danger ? 'danger small' : 'small')
      const bar = row('list-bar caption', wide(line(text, 'dim small')), action)
      this.#viewBars.set(view, bar)
      this.widget.append(bar)
    }
  }

  update(): void {
    const { selection, view, entries } = this.#app.list
    const several = selection.size > 1
    this.#several.setVisible(several)
    for (const [name, bar] of this.#viewBars) bar.setVisible(name === view && !several && entries.length > 0)
    if (!several) return
    this.#count.setLabel(`${formatCount(selection.items.length)} selected`)
    this.#strip.update()
  }
}
