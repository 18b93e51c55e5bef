import { applies, refusal } from '../../state/command.ts'
import type { Snapshot, WindowState } from '../../state/state.ts'
import type { Commands } from '../commands.ts'
import { type Box, type Button, Gtk } from '../toolkit/gtk.ts'
import { menuButton } from '../toolkit/menu.ts'
import { column, icon, paragraph } from '../toolkit/widgets.ts'

/**
 * A line of buttons for the main commands on the selection, then a menu of the rest. It says why one is refused.
 * The buttons are made at its first use, since the first screen has none.
 */
export class Strip {
  readonly widget = column('strip')
  readonly #commands: Commands
  #parts: Parts | undefined

  constructor(state: WindowState, commands: Commands, inUse: (now: Snapshot) => boolean) {
    this.#commands = commands
    state.watch(['selected', 'storeInfo', 'openKey', 'narrow'], (now) => inUse(now) && this.#show(now))
  }

  get menuButton(): Button {
    return this.#made.more
  }

  get #made(): Parts {
    this.#parts ??= fill(this.widget, this.#commands)
    return this.#parts
  }

  #show(now: Snapshot): void {
    const { buttons, flow, reason } = this.#made
    const offered = [...buttons.keys()].filter((command) => applies(command, now))
    for (const [command, button] of buttons) button.getParent()?.setVisible(offered.includes(command))
    flow.setMaxChildrenPerLine(offered.length + 1)
    const refused = offered.map((command) => refusal(command, now)).find(Boolean)
    reason.setLabel(refused ?? '')
    reason.setVisible(refused !== undefined)
  }
}

type Parts = ReturnType<typeof fill>

function fill(strip: Box, commands: Commands) {
  const main = commands.all.filter(({ shownIn }) => shownIn === 'row')
  const buttons = new Map(
    main.map((command) => [command, commands.button(command.name, command.danger ? 'danger' : '')]),
  )
  const more = menuButton('More', icon('view-more'), () => commands.menu('more'))
  more.removeCssClass('flat')
  // It wraps only where the text is too large for one line.
  const flow = new Gtk.FlowBox({ selectionMode: Gtk.SelectionMode.NONE, rowSpacing: 4, columnSpacing: 4 })
  for (const button of [...buttons.values(), more]) {
    flow.append(button)
    button.getParent()?.setFocusable(false)
  }
  const reason = paragraph('', 'dim small')
  strip.append(flow)
  strip.append(reason)
  return { buttons, more, flow, reason }
}
