// The keys of the main window. Many depend on where the focus is.
import { applies } from '../state/command.ts'
import { isListPage } from '../state/facts.ts'
import type { WindowState } from '../state/state.ts'
import type { Commands } from './commands.ts'
import { Gdk, Gtk, type Widget } from './toolkit/gtk.ts'
import type { Shell } from './toolkit/shell.ts'
import { addShortcuts, type Shortcut } from './toolkit/shortcuts.ts'

interface Parts {
  state: WindowState
  commands: Commands
  shell: Shell
  list: { rowsPerPage: number; focus(): void }
  search: InstanceType<typeof Gtk.Entry>
  /** While the focus is in it, the keys of the list are left to it. */
  reader: Widget
}

const { CONTROL_MASK, ALT_MASK } = Gdk.ModifierType

export function installKeyboard({ state, commands, shell, list, search, reader }: Parts): void {
  const focus = (): Widget | null => shell.window.getFocus()
  const focusIsIn = (widget: Widget): boolean => focus()?.isAncestor(widget) ?? false
  const inOtherBox = (): boolean => focus() instanceof Gtk.Text && !focusIsIn(search)
  const editing = (): boolean => inOtherBox() || (focusIsIn(search) && search.getText() !== '')
  const free = (): boolean => !shell.blocked && !(focus()?.getNative() instanceof Gtk.Popover)
  const inReader = (): boolean => state.now.reading || focusIsIn(reader)
  const inList = (): boolean => isListPage(state.now.page) && !inReader()
  const onList = (): boolean => inList() && !editing()
  const onButton = (): boolean => focus() instanceof Gtk.Button
  const onRow = (): boolean => onList() && !onButton()
  const when = (usable: () => boolean, run: () => unknown) => (): boolean => {
    if (!free() || !usable()) return false
    run()
    return true
  }

  const cursor = (): number => state.now.selection.index
  const steps: [string, () => number, () => boolean][] = [
    ['Up', () => cursor() - 1, inList],
    ['Down', () => cursor() + 1, inList],
    ['Page_Up', () => cursor() - list.rowsPerPage, inList],
    ['Page_Down', () => cursor() + list.rowsPerPage, inList],
    ['Home', () => -Infinity, onList],
    ['End', () => Infinity, onList],
  ]
  const moveTo = (target: () => number, how: 'only' | 'extend') => (): void => {
    state.select(target(), how)
    list.focus()
  }
  const expand = (open: boolean) => (): void => {
    const { item } = state.now.cursor ?? {}
    if (item?.subagents) state.expand(item.id, open)
  }
  const toggleButtons = (): void => {
    state.openRow(cursor(), state.now.openKey === undefined)
    list.focus()
  }
  const goBack = (): void => {
    const { page, selection, filter, openKey } = state.now
    if (!isListPage(page)) state.showPage('sessions')
    else if (inReader() || selection.keys.size > 1) moveTo(cursor, 'only')()
    else if (filter.query !== '') {
      state.setFilter({ query: '' }, page)
      search.grabFocus()
    } else if (openKey !== undefined) toggleButtons()
    else if (filter.among) state.setFilter({ among: undefined }, 'activity')
    else void commands.run('close')
  }

  const commandKeys = commands.all.flatMap((command): Shortcut[] => {
    const usable = (): boolean => (!command.notWhileEditing || onList()) && applies(command, state.now)
    return command.keys ? [[command.keys, when(usable, () => commands.run(command.name))]] : []
  })
  const undoTyping = (): unknown => focus()?.activateAction('text.undo', null)
  addShortcuts(shell.window, [
    ['<Control>z', when(() => inOtherBox() || (focusIsIn(search) && state.now.typedLast), undoTyping)],
    ...commandKeys,
    ...steps.flatMap(([key, target, usable]): Shortcut[] => [
      [key, when(usable, moveTo(target, 'only'))],
      [`<Shift>${key}`, when(usable, moveTo(target, 'extend'))],
    ]),
    ['Right', when(onRow, expand(true))],
    ['Left', when(onRow, expand(false))],
    ['space', when(onRow, toggleButtons)],
    [
      'Return|KP_Enter',
      when(
        () => inList() && !onButton(),
        () => state.setReading(true),
      ),
    ],
    ['Escape', when(() => !inOtherBox(), goBack)],
  ])

  const typing = new Gtk.EventControllerKey({ propagationPhase: Gtk.PropagationPhase.CAPTURE })
  typing.on('key-pressed', (key: number, _code: number, held: number) => {
    if (!free() || focus() instanceof Gtk.Text || held & (CONTROL_MASK | ALT_MASK)) return false
    const isText = (Gdk.keyvalToUnicode(key) > 32 && key !== Gdk.KEY_Delete) || key === Gdk.KEY_BackSpace
    const text = search.getDelegate()
    if (!isText || !(text instanceof Gtk.Text)) return false
    search.grabFocusWithoutSelecting()
    search.setPosition(-1)
    return typing.forward(text)
  })
  shell.window.addController(typing)
}
