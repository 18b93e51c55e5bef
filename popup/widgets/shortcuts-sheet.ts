import { keyLabel } from './commands.ts'
import { type Parent, SideWindow } from './side-window.ts'
import { Gtk, type Widget } from './toolkit/gtk.ts'
import { column, label, paragraph, row, wide } from './toolkit/widgets.ts'

type Line = [what: string, keys: string]

const MOVING: Line[] = [
  ['Filter the list', 'Type'],
  ['Previous or next session', '↑ ↓'],
  ['Select several', 'Shift+↑ ↓'],
  ['Go to the conversation', 'Enter'],
  ['Open or close the buttons', 'Space'],
  ['Show or hide sub-agents', '→ ←'],
  ['Go back, clear the search, then close', 'Escape'],
]

function group(title: string, lines: Line[]): Widget {
  const rows = lines.map(([what, keys]) => {
    const key = label(keys, 'key')
    key.setValign(Gtk.Align.CENTER)
    return row('roomy', wide(paragraph(what)), key)
  })
  return column('spaced', label(title, 'strong'), column('card spaced', ...rows))
}

export function showShortcuts(parent: Parent): void {
  const withKeys = parent.commands.all.filter(({ keys }) => keys)
  const groups = [...Map.groupBy(withKeys, (command) => command.group)].map(([title, commands]) =>
    group(
      title,
      commands.map((command): Line => [command.label, keyLabel(command) ?? '']),
    ),
  )
  const window = new SideWindow(parent, { title: 'Keyboard shortcuts', width: 520 })
  window.setContent(column('page', group('Moving about', MOVING), ...groups))
}
