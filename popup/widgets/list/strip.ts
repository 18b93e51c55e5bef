import { applies, refusal } from '../../state/command.ts'
import type { Snapshot, WindowState } from '../../state/state.ts'
import type { Commands } from '../commands.ts'
import { type Button, Gtk, type Widget } from '../toolkit/gtk.ts'
import { menuButton } from '../toolkit/menu.ts'
import { column, icon, paragraph } from '../toolkit/widgets.ts'

/** A line of buttons for the main commands on the selection, then a menu of the rest. It says why one is refused. */
export class Strip {
  readonly widget: Widget
  readonly menuButton: Button

  constructor(state: WindowState, commands: Commands, inUse: (now: Snapshot) => boolean) {
    const main = commands.all.filter(({ shownIn }) => shownIn === 'row')
    const buttons = new Map(
      main.map((command) => [command, commands.button(command.name, command.danger ? 'danger' : '')]),
    )
    this.menuButton = menuButton('More', icon('view-more'), () => commands.menu('more'))
    this.menuButton.removeCssClass('flat')
    // It wraps only where the text is too large for one line.
    const flow = new Gtk.FlowBox({ selectionMode: Gtk.SelectionMode.NONE, rowSpacing: 4, columnSpacing: 4 })
    for (const button of [...buttons.values(), this.menuButton]) {
      flow.append(button)
      button.getParent()?.setFocusable(false)
    }
    const reason = paragraph('', 'dim small')
    this.widget = column('strip', flow, reason)

    state.watch(['selected', 'storeInfo', 'openKey', 'narrow'], (now) => {
      if (!inUse(now)) return
      const offered = main.filter((command) => applies(command, now))
      for (const [command, button] of buttons) button.getParent()?.setVisible(offered.includes(command))
      flow.setMaxChildrenPerLine(offered.length + 1)
      const refused = offered.map((command) => refusal(command, now)).find(Boolean)
      reason.setLabel(refused ?? '')
      reason.setVisible(refused !== undefined)
    })
  }
}
