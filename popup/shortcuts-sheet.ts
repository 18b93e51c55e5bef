import type { App } from './app.ts'
import { commandGroups, keyLabel } from './commands.ts'
import { SideWindow } from './side-window.ts'
import { Gtk, type Widget } from './toolkit/gtk.ts'
import { pageBlock } from './toolkit/rewrap.ts'
import { column, label, paragraph, row, wide } from './toolkit/widgets.ts'

type Line = [what: string, keys: string]

const MOVING: Line[] = [
  ['Filter the list', 'Type'],
  ['Previous or next session', '↑ ↓'],
  ['Select several', 'Shift+↑ ↓'],
  ['Open or close the buttons', 'Enter'],
  ['Show or hide sub-agents', '→ ←'],
  ['Clear the search, then close', 'Escape'],
]

function group(title: string, lines: Line[]): Widget {
  const rows = lines.map(([what, keys]) => {
    const key = label(keys, 'key')
    key.setValign(Gtk.Align.CENTER)
    return row('roomy', wide(paragraph(what)), key)
  })
  return pageBlock(column('spaced', label(title, 'strong'), column('card spaced', ...rows)), 1)
}

export function showShortcuts(app: App): void {
  const groups = Object.entries(commandGroups).map(([title, commands]) => {
    const lines = Object.values(commands).map((command): Line => [command.label, keyLabel(command) ?? ''])
    return group(
      title,
      lines.filter(([, keys]) => keys),
    )
  })
  const window = new SideWindow(app, { title: 'Keyboard shortcuts', width: 520 })
  window.setContent(column('page', group('Moving about', MOVING), ...groups))
}
