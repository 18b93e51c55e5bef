import { withTilde } from '../src/support/paths.ts'
import { oneLine } from '../src/support/text.ts'
import type { App } from './app.ts'
import type { CommandName } from './commands.ts'
import { type Button, Pango, type Widget } from './toolkit/gtk.ts'
import { button, line, row, wide } from './toolkit/widgets.ts'

export class Footer {
  readonly widget: Widget
  readonly #app: App
  readonly #status = wide(line('', 'dim small', Pango.EllipsizeMode.MIDDLE))

  constructor(app: App) {
    this.#app = app
    const command = (text: string, name: CommandName): Button => button(text, () => app.run(name), 'flat')
    this.#status.setXalign(0.5)
    this.widget = row(
      'footer',
      command('A-', 'smallerText'),
      command('A+', 'largerText'),
      command('Reset size', 'resetText'),
      this.#status,
      command('Database', 'database'),
      command('Architecture', 'architecture'),
    )
  }

  update(): void {
    const { catalog, list } = this.#app
    const project = list.filter.project === undefined ? undefined : `Only ${withTilde(list.filter.project)}`
    this.#status.setLabel(oneLine(list.searchStatus ?? project ?? withTilde(catalog.db), 400))
  }
}
