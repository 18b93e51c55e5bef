// Everything that the window can do, by name. Buttons, menus, keys and the shortcuts sheet all come from this table.
import type { App } from './app.ts'
import { type Item, isInStore, type Place } from './list/item.ts'
import { TEXT_SIZES } from './preferences.ts'
import { Gtk } from './toolkit/gtk.ts'

export interface Command {
  label: string
  /** GTK accelerators, joined by `|`. The first is the one that is shown. */
  keys?: string
  /** Its key has a meaning of its own in a search box that holds text. */
  notWhileEditing?: true
  danger?: true
  /** It leads to a write to the store, so a snapshot refuses it. */
  writes?: true
  /** Set on commands that act on the selection. */
  applies?(items: Item[]): boolean
  /** Protected sessions refuse it. */
  sparesProtected?: true
  run(app: App, items: Item[]): unknown
}

const some =
  (...places: Place[]) =>
  (items: Item[]) =>
    items.some(({ place }) => places.includes(place))
const one = (items: Item[]): boolean => items.length === 1
const oneInStore = (items: Item[]): boolean => one(items) && items.every(isInStore)
const inStore = some('working', 'archived')
const readable = some('working', 'archived', 'stranded')

/** Runs a function of a module that is loaded only then. */
function lazy<Name extends string>(load: () => Promise<Record<Name, Command['run']>>, name: Name): Command['run'] {
  return async (app, items) => (await load())[name](app, items)
}

const changes = () => import('./actions/changes.ts')
const saving = () => import('./actions/saving.ts')
const reports = () => import('./actions/reports.ts')
const recovery = () => import('./actions/recovery.ts')

const sessionCommands = {
  resume: {
    label: 'Resume',
    writes: true,
    keys: '<Control>Return|<Control>KP_Enter',
    applies: oneInStore,
    run: lazy(() => import('./actions/resume.ts'), 'resume'),
  },
  archive: {
    label: 'Archive',
    writes: true,
    keys: '<Control>e',
    applies: some('working'),
    sparesProtected: true,
    run: lazy(changes, 'archive'),
  },
  restore: {
    label: 'Restore',
    writes: true,
    keys: '<Control>r',
    applies: some('archived', 'trash'),
    run: lazy(changes, 'restore'),
  },
  recover: {
    label: 'Recover',
    writes: true,
    keys: '<Control>r',
    applies: some('stranded'),
    run: lazy(recovery, 'recover'),
  },
  rename: { label: 'Rename', writes: true, keys: 'F2', applies: oneInStore, run: lazy(changes, 'rename') },
  transcript: { label: 'Transcript.md', keys: '<Control>s', applies: readable, run: lazy(saving, 'saveTranscripts') },
  export: { label: 'Export.json', keys: '<Control><Shift>s', applies: readable, run: lazy(saving, 'saveExports') },
  stats: { label: 'Stats', keys: '<Control>i', applies: oneInStore, run: lazy(reports, 'showStats') },
  copyId: {
    label: 'Copy id',
    keys: '<Control><Shift>c',
    applies: () => true,
    run: lazy(() => import('./actions/copy.ts'), 'copyIds'),
  },
  pin: {
    label: 'Pin',
    writes: true,
    keys: '<Control>p',
    applies: (items) => inStore(items) && items.some(({ pinned }) => !pinned),
    run: lazy(changes, 'pin'),
  },
  unpin: {
    label: 'Unpin',
    writes: true,
    keys: '<Control>p',
    applies: (items) => items.every(({ pinned }) => pinned),
    run: lazy(changes, 'unpin'),
  },
  move: {
    label: 'Move',
    writes: true,
    keys: '<Control>m',
    applies: inStore,
    sparesProtected: true,
    run: lazy(() => import('./actions/move.ts'), 'move'),
  },
  delete: {
    label: 'Delete',
    writes: true,
    keys: 'Delete',
    notWhileEditing: true,
    danger: true,
    applies: inStore,
    sparesProtected: true,
    run: lazy(changes, 'remove'),
  },
  erase: {
    label: 'Erase',
    writes: true,
    keys: 'Delete',
    notWhileEditing: true,
    danger: true,
    applies: some('trash'),
    run: lazy(changes, 'erase'),
  },
} satisfies Record<string, Command>

const listCommands = {
  search: { label: 'Search', keys: '<Control>f', run: (app) => app.header.search.grabFocus() },
  selectAll: {
    label: 'Select all',
    keys: '<Control>a',
    notWhileEditing: true,
    run: (app) => app.list.select((selection) => selection.all()),
  },
  sort: { label: 'Sort', keys: '<Alt>s', run: (app) => app.header.sortButton.activate() },
  filter: { label: 'Filter', keys: '<Alt>f', run: (app) => app.header.filterButton.activate() },
  clearFilters: {
    label: 'Show all',
    run(app) {
      app.header.clearSearch()
      app.setFilter({ query: '' })
    },
  },
  goToArchived: { label: 'Go to Archived', keys: '<Alt>a', run: (app) => app.list.goToArchived() },
  showSessions: { label: 'Sessions', keys: '<Alt>1', run: (app) => app.setView('sessions') },
  showTrash: { label: 'Trash', keys: '<Alt>2', run: (app) => app.setView('trash') },
  showStranded: { label: 'Stranded', keys: '<Alt>3', run: lazy(recovery, 'showStranded') },
  undo: { label: 'Undo', keys: '<Control>z', run: async (app) => (await app.controls).changer.undo() },
} satisfies Record<string, Command>

const previewCommands = {
  togglePreview: { label: 'Show or hide the preview', keys: 'F9', run: (app) => app.panes.togglePreview() },
  previewDown: {
    label: 'Scroll down',
    keys: '<Control>Down|<Control>Page_Down',
    run: async (app) => (await app.controls).preview.scrollByPages(1),
  },
  previewUp: {
    label: 'Scroll up',
    keys: '<Control>Up|<Control>Page_Up',
    run: async (app) => (await app.controls).preview.scrollByPages(-1),
  },
  previewStart: {
    label: 'First message',
    keys: '<Control>Home',
    run: async (app) => (await app.controls).preview.goTo('start'),
  },
  previewEnd: {
    label: 'Last message',
    keys: '<Control>End',
    run: async (app) => (await app.controls).preview.goTo('end'),
  },
} satisfies Record<string, Command>

const storeCommands = {
  database: { label: 'Database', keys: '<Control>d', run: lazy(reports, 'showDatabase') },
  clean: {
    label: 'Clean up…',
    writes: true,
    keys: '<Control>k',
    run: lazy(() => import('./actions/clean.ts'), 'clean'),
  },
  reclaim: {
    label: 'Reclaim disk space…',
    writes: true,
    keys: '<Control><Shift>k',
    run: lazy(() => import('./actions/reclaim.ts'), 'reclaim'),
  },
  switchStore: {
    label: 'Switch store…',
    keys: '<Control>o',
    run: lazy(() => import('./actions/stores.ts'), 'switchStore'),
  },
  emptyTrash: {
    label: 'Empty trash…',
    writes: true,
    keys: '<Control><Shift>Delete',
    danger: true,
    run: async (app) => (await changes()).erase(app, app.catalog.standing.trash),
  },
  recoverAll: { label: 'Recover all…', writes: true, run: lazy(recovery, 'recoverAll') },
} satisfies Record<string, Command>

/** These work in every window. */
export const textCommands = {
  largerText: {
    label: 'Larger text',
    keys: '<Control>plus|<Control>equal|<Control>KP_Add',
    run: ({ look }: App) => look.setTextSize(look.textSize + 1),
  },
  smallerText: {
    label: 'Smaller text',
    keys: '<Control>minus|<Control>KP_Subtract',
    run: ({ look }: App) => look.setTextSize(look.textSize - 1),
  },
  resetText: {
    label: 'Reset size',
    keys: '<Control>0|<Control>KP_0',
    run: ({ look }: App) => look.setTextSize(TEXT_SIZES.usual),
  },
} satisfies Record<string, Command>

const windowCommands = {
  ...textCommands,
  architecture: { label: 'Architecture', keys: 'F1', run: lazy(() => import('./architecture.ts'), 'showArchitecture') },
  menu: { label: 'Main menu', keys: 'F10', run: (app) => app.header.menuButton.activate() },
  shortcuts: {
    label: 'Keyboard shortcuts',
    keys: '<Control>question|<Control>slash',
    run: lazy(() => import('./shortcuts-sheet.ts'), 'showShortcuts'),
  },
  close: { label: 'Close the window', keys: '<Control>w|<Control>q', run: (app) => app.quit() },
} satisfies Record<string, Command>

export const commandGroups: Record<string, Record<string, Command>> = {
  List: listCommands,
  Session: sessionCommands,
  Preview: previewCommands,
  Store: storeCommands,
  Window: windowCommands,
}

const table = { ...sessionCommands, ...listCommands, ...previewCommands, ...storeCommands, ...windowCommands }
export type CommandName = keyof typeof table
export const commands: Record<CommandName, Command> = table
export const ROW_COMMANDS = Object.keys(sessionCommands) as CommandName[]

export function applies({ applies }: Command, items: Item[]): boolean {
  return !applies || (items.length > 0 && applies(items))
}

/** Why the command would be refused. The core checks again; this is so that the button can say so first. */
export function refusal(app: App, { sparesProtected, writes }: Command, items: Item[]): string | undefined {
  const { protections, snapshot } = app.catalog.standing
  if (writes && snapshot) return 'A snapshot is only for reading.'
  const item = sparesProtected && items.find(({ id }) => protections.has(id))
  if (!item) return undefined
  return `${items.length > 1 ? `“${item.label}” is protected` : 'Protected'}: ${protections.get(item.id)}.`
}

export function keyLabel({ keys }: Command): string | undefined {
  if (!keys) return undefined
  const [, key, modifiers] = Gtk.acceleratorParse(keys.split('|')[0] ?? '')
  return Gtk.acceleratorGetLabel(key, modifiers)
}
