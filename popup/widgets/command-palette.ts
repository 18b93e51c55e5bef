import { fold } from '../../src/support/text.ts'
import { type Choice, kindChoices, projectChoices, sortChoices } from '../state/choices.ts'
import { applies, refusal } from '../state/command.ts'
import type { WindowState } from '../state/state.ts'
import { type Commands, keyLabel } from './commands.ts'
import type { Parent } from './side-window.ts'
import { Gtk } from './toolkit/gtk.ts'
import { RowList } from './toolkit/row-list.ts'
import { addShortcuts, always } from './toolkit/shortcuts.ts'
import { centred, column, label, line, named, row, setStyle, wide } from './toolkit/widgets.ts'

interface Offer {
  label: string
  group: string
  keys?: string
  run(): unknown
}

const SIZE = { width: 540, height: 420, margin: 48 }

function offers(state: WindowState, commands: Commands): Offer[] {
  const { now } = state
  const usable = commands.all.filter((command) => command.name !== 'palette' && applies(command, now))
  const chosenBy = (group: string, choices: Choice[]): Offer[] =>
    choices.map(({ label, choose }) => ({ label, group, run: choose }))
  return [
    ...usable.map((command) => ({
      label: command.label,
      group: refusal(command, now) ?? command.group,
      keys: keyLabel(command),
      run: () => commands.run(command.name),
    })),
    ...chosenBy('Sort by', sortChoices(state)),
    ...chosenBy('Filter', kindChoices(state)),
    ...chosenBy('Project', projectChoices(state)),
  ]
}

/** Those that have every typed word, first those whose label starts with what was typed. */
function matching(all: Offer[], typed: string): Offer[] {
  const wanted = fold(typed.trim())
  const leads = ({ label }: Offer): number => Number(fold(label).startsWith(wanted))
  return all
    .filter(({ label, group }) => wanted.split(/\s+/).every((word) => fold(`${group} ${label}`).includes(word)))
    .sort((a, b) => leads(b) - leads(a))
}

/** Finds any command, page, sort or filter by a few of its letters, and runs it. */
export function showPalette({ state, commands, shell }: Parent): void {
  const all = offers(state, commands)
  let [shown, cursor] = [all, 0]
  const take = (index: number): void => {
    const offer = shown[index]
    if (!offer) return
    close()
    offer.run()
  }

  const list = new RowList(() => {
    const [name, group, key] = [line(''), wide(line('', 'dim small')), centred(label('', 'key'))]
    const widget = row('offer roomy', name, group, key)
    let at = 0
    widget.addController(new Gtk.GestureClick().on('released', () => take(at)))
    const show = (index: number): void => {
      at = index
      name.setLabel(shown[index]?.label ?? '')
      group.setLabel(shown[index]?.group ?? '')
      key.setLabel(shown[index]?.keys ?? '')
      key.setVisible(shown[index]?.keys !== undefined)
      setStyle(widget, 'selected', index === cursor)
    }
    return { widget, show }
  })
  const nothing = line('No command matches.', 'offer dim')
  const moveTo = (index: number): void => {
    cursor = Math.max(0, Math.min(index, shown.length - 1))
    nothing.setVisible(shown.length === 0)
    list.refresh(shown.length)
    list.reveal(cursor)
  }

  const entry = named('Entry', 'Command')
  entry.setPlaceholderText('Type a command')
  entry.on('activate', () => take(cursor))
  entry.on('changed', () => {
    shown = matching(all, entry.getText())
    moveTo(0)
  })

  const card = centred(column('palette spaced', entry, nothing, list.widget))
  card.setSizeRequest(
    Math.min(SIZE.width, shell.window.getWidth() - SIZE.margin),
    Math.min(SIZE.height, shell.window.getHeight() - SIZE.margin),
  )
  const scrim = row('scrim', wide(card))
  const close = shell.cover(scrim)
  const outside = new Gtk.GestureClick()
  outside.on('released', (_presses: number, x: number, y: number) => {
    if (scrim.pick(x, y, Gtk.PickFlags.DEFAULT) === scrim) close()
  })
  scrim.addController(outside)
  addShortcuts(scrim, [
    always('Up', () => moveTo(cursor - 1)),
    always('Down', () => moveTo(cursor + 1)),
    always('Escape', close),
  ])
  moveTo(0)
  entry.grabFocus()
}
