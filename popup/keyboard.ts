// Keys that depend on where the focus is. Those that do not are in the table of commands.
import type { App } from './app.ts'
import { applies, type CommandName, commands } from './commands.ts'
import { Gdk, Gtk, type Widget } from './toolkit/gtk.ts'
import { addShortcuts, type Shortcut } from './toolkit/shortcuts.ts'

const { CONTROL_MASK, ALT_MASK } = Gdk.ModifierType

export function installKeyboard(app: App): void {
  const { shell, list, header } = app
  const focusIsIn = (widget: Widget): boolean => shell.window.getFocus()?.isAncestor(widget) ?? false
  const inMenu = (): boolean => shell.window.getFocus()?.getNative() instanceof Gtk.Popover
  const onButton = (): boolean => shell.window.getFocus() instanceof Gtk.Button
  const editing = (): boolean => focusIsIn(header.search) && header.search.getText() !== ''
  const free = (): boolean => !shell.blocked && !inMenu()
  const when = (usable: () => boolean, run: () => unknown) => (): boolean => {
    if (!free() || !usable()) return false
    run()
    return true
  }
  const always = (): boolean => true
  const notEditing = (): boolean => !editing()
  const onRow = (): boolean => !editing() && !onButton()

  const steps: [string, () => number, () => boolean][] = [
    ['Up', () => list.selection.index - 1, always],
    ['Down', () => list.selection.index + 1, always],
    ['Page_Up', () => list.selection.index - list.rowsPerPage, always],
    ['Page_Down', () => list.selection.index + list.rowsPerPage, always],
    ['Home', () => 0, notEditing],
    ['End', () => list.entries.length - 1, notEditing],
  ]
  const moveBy = (method: 'only' | 'extendTo', target: () => number) => (): void => {
    list.select((selection) => selection[method](target()))
    list.focusCursor()
  }
  const expand = (open: boolean) => (): void => {
    const entry = list.selection.cursor
    if (entry?.item.subagents && app.catalog.expanded.has(entry.item.id) !== open) list.toggleSubagents(entry)
  }
  const toggleStrip = (): void => {
    list.setOpen(!list.isOpen)
    list.focusCursor()
  }
  const goBack = (): void => {
    if (list.selection.size > 1) list.setOpen(false)
    else if (header.search.getText() !== '') header.clearSearch()
    else if (list.isOpen) toggleStrip()
    else void app.quit()
  }

  const commandKeys = Object.entries(commands).flatMap(([name, command]): Shortcut[] => {
    const usable = (): boolean => !(command.notWhileEditing && editing()) && applies(command, list.selection.items)
    return command.keys ? [[command.keys, when(usable, () => app.run(name as CommandName))]] : []
  })
  const undoTyping = (): boolean => header.search.getDelegate()?.activateAction('text.undo', null) ?? false
  addShortcuts(shell.window, [
    ['<Control>z', when(() => focusIsIn(header.search) && header.typedLast, undoTyping)],
    ...commandKeys,
    ...steps.flatMap(([key, target, usable]): Shortcut[] => [
      [key, when(usable, moveBy('only', target))],
      [`<Shift>${key}`, when(usable, moveBy('extendTo', target))],
    ]),
    ['Right', when(onRow, expand(true))],
    ['Left', when(onRow, expand(false))],
    ['Return|KP_Enter', when(() => !onButton(), toggleStrip)],
    ['Escape', when(always, goBack)],
  ])

  const typing = new Gtk.EventControllerKey({ propagationPhase: Gtk.PropagationPhase.CAPTURE })
  typing.on('key-pressed', (key: number, _code: number, held: number) => {
    if (!free() || focusIsIn(header.search) || held & (CONTROL_MASK | ALT_MASK)) return false
    const isText = Gdk.keyvalToUnicode(key) > 32 && key !== Gdk.KEY_Delete
    const text = header.search.getDelegate()
    if (
      !(text instanceof Gtk.Text) ||
      !(isText || key === Gdk.KEY_BackSpace || (key === Gdk.KEY_space && !onButton()))
    ) {
      return false
    }
    header.search.grabFocusWithoutSelecting()
    header.search.setPosition(-1)
    return typing.forward(text)
  })
  shell.window.addController(typing)
}
