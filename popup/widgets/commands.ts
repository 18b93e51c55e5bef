import { applies, type CommandInfo, refusal } from '../state/command.ts'
import type { WindowState } from '../state/state.ts'
import { type Button, Gio, Gtk, type Widget } from './toolkit/gtk.ts'
import type { MenuItem } from './toolkit/menu.ts'
import { styled, withTooltip } from './toolkit/widgets.ts'

export interface ListedCommand extends CommandInfo {
  name: string
  /** Its heading in the shortcuts sheet, and its section in a menu. */
  group: string
}

export function keyLabel({ keys }: Pick<CommandInfo, 'keys'>): string | undefined {
  if (!keys) return undefined
  const [, key, modifiers] = Gtk.acceleratorParse(keys.split('|')[0] ?? '')
  return Gtk.acceleratorGetLabel(key, modifiers)
}

/** The commands as widgets know them: GTK actions named `win.NAME`, each enabled while it can run. */
export class Commands {
  readonly all: ListedCommand[]
  /** Runs one if it applies, or says why it is refused. `fork` takes the message to fork at. */
  readonly run: (name: string, messageId?: string) => Promise<void>
  readonly #state: WindowState
  readonly #actions = new Gio.SimpleActionGroup()

  constructor(state: WindowState, all: ListedCommand[], run: Commands['run']) {
    this.#state = state
    this.all = all
    this.run = run
  }

  /** The name of a command's action, which is made when a button or a menu first needs it. */
  #action(command: ListedCommand): string {
    const { name } = command
    if (!this.#actions.hasAction(name)) {
      const action = Gio.SimpleAction.new(name, null)
      action.on('activate', () => this.run(name))
      this.#actions.addAction(action)
      if (command.applies || command.writes) {
        this.#state.watch(['selected', 'storeInfo', 'narrow'], (now) =>
          action.setEnabled(applies(command, now) && !refusal(command, now)),
        )
      }
    }
    return `win.${name}`
  }

  /** Makes the actions work in a window. */
  offerIn(window: Widget): void {
    window.insertActionGroup('win', this.#actions)
  }

  get(name: string): ListedCommand {
    const command = this.all.find((other) => other.name === name)
    if (!command) throw new Error(`There is no command ${name}.`)
    return command
  }

  button(name: string, classes = '', label = this.get(name).label): Button {
    return this.bind(styled(new Gtk.Button({ label }), classes), name)
  }

  bind(button: Button, name: string): Button {
    const command = this.get(name)
    button.setActionName(this.#action(command))
    return withTooltip(button, [command.label, keyLabel(command)].filter(Boolean).join('  ·  '))
  }

  /** The commands of a menu that apply now, a section for each group. */
  menu(place: CommandInfo['shownIn']): MenuItem[][] {
    const offered = this.all.filter((command) => command.shownIn === place && applies(command, this.#state.now))
    return [...Map.groupBy(offered, ({ group }) => group).values()].map((section) =>
      section.map((command) => ({ label: command.label, keys: command.keys, action: this.#action(command) })),
    )
  }
}
