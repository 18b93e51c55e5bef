// Everything that the window can do. Buttons, menus, keys, the palette and the shortcuts sheet all come from this table.
import { plural } from '../../src/support/format.ts'
import { type Item, idsOf, isInStore, type Place } from '../jobs/item.ts'
import { applies, refusal } from '../state/command.ts'
import { saveTextSize, TEXT_SIZES } from '../state/preferences.ts'
import type { ListedCommand } from '../widgets/commands.ts'
import { type Command, type Context, lazy } from './context.ts'
import { PAGES } from './pages.ts'

type Table = Record<string, Command>

const some =
  (...places: Place[]) =>
  (items: Item[]) =>
    items.some(({ place }) => places.includes(place))
const oneInStore = (items: Item[]): boolean => items.length === 1 && items.every(isInStore)
const inStore = some('working', 'archived')
const readable = some('working', 'archived', 'stranded')

/** A session in a backup has to be recovered first. */
const savable = (items: Item[]): boolean => readable(items) && !items.some(({ source }) => source?.backup)

const changes = () => import('./changes.ts')
const saving = () => import('./saving.ts')
const reports = () => import('./reports.ts')
const recovery = () => import('./recovery.ts')
const secrets = () => import('./secrets.ts')
const backup = () => import('./backup.ts')

const session: Table = {
  read: {
    label: 'Read',
    shownIn: 'row',
    applies: (items, now) => now.narrow && items.length === 1 && readable(items),
    run: ({ state }) => state.setReading(true),
  },
  resume: {
    label: 'Resume',
    keys: '<Control>Return|<Control>KP_Enter',
    shownIn: 'row',
    writes: true,
    applies: oneInStore,
    run: lazy(() => import('./resume.ts'), 'resume'),
  },
  archive: {
    label: 'Archive',
    keys: '<Control>e',
    shownIn: 'row',
    writes: true,
    sparesProtected: true,
    applies: some('working'),
    run: lazy(changes, 'archive'),
  },
  restore: {
    label: 'Restore',
    keys: '<Control>r',
    shownIn: 'row',
    writes: true,
    applies: some('archived', 'trash'),
    run: lazy(changes, 'restore'),
  },
  recover: {
    label: 'Recover',
    keys: '<Control>r',
    shownIn: 'row',
    writes: true,
    applies: some('stranded'),
    run: lazy(recovery, 'recover'),
  },
  rename: {
    label: 'Rename',
    keys: 'F2',
    shownIn: 'row',
    writes: true,
    applies: oneInStore,
    run: lazy(changes, 'rename'),
  },
  transcript: {
    label: 'Transcript.md',
    keys: '<Control>s',
    shownIn: 'row',
    applies: savable,
    run: lazy(saving, 'saveTranscripts'),
  },
  delete: {
    label: 'Delete',
    keys: 'Delete',
    shownIn: 'row',
    notWhileEditing: true,
    danger: true,
    writes: true,
    sparesProtected: true,
    applies: inStore,
    run: lazy(changes, 'remove'),
  },
  erase: {
    label: 'Erase',
    keys: 'Delete',
    shownIn: 'row',
    notWhileEditing: true,
    danger: true,
    writes: true,
    applies: some('trash'),
    run: lazy(changes, 'erase'),
  },
  fork: {
    label: 'Fork',
    shownIn: 'more',
    writes: true,
    applies: oneInStore,
    run: lazy(() => import('./resume.ts'), 'fork'),
  },
  pin: {
    label: 'Pin',
    keys: '<Control>p',
    shownIn: 'more',
    writes: true,
    applies: (items) => inStore(items) && items.some(({ pinned }) => !pinned),
    run: lazy(changes, 'pin'),
  },
  unpin: {
    label: 'Unpin',
    keys: '<Control>p',
    shownIn: 'more',
    writes: true,
    applies: (items) => items.every(({ pinned }) => pinned),
    run: lazy(changes, 'unpin'),
  },
  tags: {
    label: 'Tags…',
    keys: '<Control>t',
    shownIn: 'more',
    writes: true,
    applies: inStore,
    run: lazy(() => import('./tags.ts'), 'editTags'),
  },
  move: {
    label: 'Move',
    keys: '<Control>m',
    shownIn: 'more',
    writes: true,
    sparesProtected: true,
    applies: inStore,
    run: lazy(() => import('./move.ts'), 'move'),
  },
  export: {
    label: 'Export.json',
    keys: '<Control><Shift>s',
    shownIn: 'more',
    applies: savable,
    run: lazy(saving, 'saveExports'),
  },
  saveMasked: { label: 'Save without secrets…', shownIn: 'more', applies: savable, run: lazy(saving, 'saveMasked') },
  stats: { label: 'Stats', keys: '<Control>i', shownIn: 'more', applies: oneInStore, run: lazy(reports, 'showStats') },
  copyId: {
    label: 'Copy id',
    keys: '<Control><Shift>c',
    shownIn: 'more',
    applies: () => true,
    run: ({ shell }, items) =>
      shell.copy(idsOf(items).join('\n'), items.length === 1 ? 'the id' : plural(items.length, 'id')),
  },
  more: {
    label: 'More actions',
    keys: '<Shift>F10|Menu',
    notWhileEditing: true,
    applies: () => true,
    run: ({ frame }) => frame.openMenu('more'),
  },
}

const list: Table = {
  undo: { label: 'Undo', keys: '<Control>z', shownIn: 'main', run: ({ changer }) => changer.undo() },
  selectAll: {
    label: 'Select all',
    keys: '<Control>a',
    shownIn: 'main',
    notWhileEditing: true,
    run: ({ state }) => state.select(0, 'all'),
  },
  search: {
    label: 'Search',
    keys: '<Control>f',
    run: ({ state, frame, reader }) => (state.now.reading ? reader.find() : frame.search.grabFocus()),
  },
  sort: { label: 'Sort', keys: '<Alt>s', run: ({ frame }) => frame.openMenu('sort') },
  filter: { label: 'Filter', keys: '<Alt>f', run: ({ frame }) => frame.openMenu('filter') },
  clearFilters: { label: 'Show all', run: ({ state }) => state.clearFilters() },
  goToArchived: { label: 'Go to Archived', keys: '<Alt>a', run: ({ state }) => state.selectFirstArchived() },
  reload: { label: 'Read the store again', keys: 'F5', run: ({ follower }) => follower.reload() },
}

const pages: Table = Object.fromEntries(
  Object.entries(PAGES).map(([page, { label, load }], index) => {
    const run = (context: Context): unknown => {
      context.state.showPage(page)
      return load?.(context)
    }
    return [page, { label, keys: `<Alt>${index + 1}`, run }]
  }),
)

const conversation: Table = {
  toggleReader: {
    label: 'Show or hide the conversation',
    keys: 'F9',
    shownIn: 'main',
    run: ({ state }) => state.toggleReader(),
  },
  find: { label: 'Find in the conversation', keys: '<Control><Shift>f', run: ({ reader }) => reader.find() },
  nextMatch: { label: 'Next match', keys: '<Control>g|F3', run: ({ reader }) => reader.stepMatch(1) },
  previousMatch: {
    label: 'Previous match',
    keys: '<Control><Shift>g|<Shift>F3',
    run: ({ reader }) => reader.stepMatch(-1),
  },
  conversation: { label: 'Conversation', keys: '<Control>1', run: ({ reader }) => reader.showTab('conversation') },
  outline: { label: 'Outline of the prompts', keys: '<Control>2', run: ({ reader }) => reader.showTab('outline') },
  changes: { label: 'Changes to files', keys: '<Control>3', run: ({ reader }) => reader.showTab('changes') },
  back: { label: 'Back in the reader', keys: '<Alt>Left', run: ({ reader }) => reader.back() },
  scrollDown: {
    label: 'Scroll down',
    keys: '<Control>Down|<Control>Page_Down',
    run: ({ reader }) => reader.scrollByPages(1),
  },
  scrollUp: {
    label: 'Scroll up',
    keys: '<Control>Up|<Control>Page_Up',
    run: ({ reader }) => reader.scrollByPages(-1),
  },
  firstMessage: { label: 'First message', keys: '<Control>Home', run: ({ reader }) => reader.goTo('start') },
  lastMessage: { label: 'Last message', keys: '<Control>End', run: ({ reader }) => reader.goTo('end') },
}

const store: Table = {
  database: { label: 'Database', keys: '<Control>d', run: lazy(reports, 'showDatabase') },
  clean: {
    label: 'Clean up…',
    keys: '<Control>k',
    shownIn: 'main',
    writes: true,
    run: lazy(() => import('./clean.ts'), 'clean'),
  },
  nameUntitled: {
    label: 'Name untitled sessions…',
    shownIn: 'main',
    writes: true,
    run: lazy(() => import('./titles.ts'), 'nameUntitled'),
  },
  reclaim: {
    label: 'Reclaim disk space…',
    keys: '<Control><Shift>k',
    shownIn: 'main',
    writes: true,
    run: lazy(() => import('./reclaim.ts'), 'reclaim'),
  },
  emptyTrash: {
    label: 'Empty trash…',
    keys: '<Control><Shift>Delete',
    shownIn: 'main',
    writes: true,
    danger: true,
    run: lazy(changes, 'emptyTrash'),
  },
  recoverAll: { label: 'Recover all…', writes: true, run: lazy(recovery, 'recoverAll') },
  switchStore: {
    label: 'Switch store…',
    keys: '<Control>o',
    shownIn: 'main',
    run: lazy(() => import('./stores.ts'), 'switchStore'),
  },
}

const safekeeping: Table = {
  import: { label: 'Import…', shownIn: 'main', writes: true, run: lazy(recovery, 'importSessions') },
  backUp: { label: 'Back up…', keys: '<Control>b', shownIn: 'main', writes: true, run: lazy(backup, 'backUp') },
  browseBackup: { label: 'Browse a backup…', shownIn: 'main', run: lazy(recovery, 'browseBackup') },
  closeBackup: { label: 'Close the backup', run: lazy(recovery, 'closeBackup') },
  sync: { label: 'Sync…', shownIn: 'main', writes: true, run: lazy(backup, 'sync') },
  repair: {
    label: 'Check and repair…',
    shownIn: 'main',
    writes: true,
    run: lazy(() => import('./repair.ts'), 'repair'),
  },
  secrets: { label: 'Secrets…', shownIn: 'main', run: lazy(secrets, 'showSecrets') },
  redactText: { label: 'Redact a text…', writes: true, run: lazy(secrets, 'redactText') },
}

const resize =
  (size: (now: number) => number) =>
  ({ state }: Context): void => {
    state.setTextSize(size(state.now.textSize))
    saveTextSize(state.now.textSize)
  }

const window: Table = {
  palette: {
    label: 'Command palette',
    keys: '<Control><Shift>p',
    shownIn: 'main',
    run: lazy(() => import('../widgets/command-palette.ts'), 'showPalette'),
  },
  largerText: {
    label: 'Larger text',
    keys: '<Control>plus|<Control>equal|<Control>KP_Add',
    everywhere: true,
    run: resize((size) => size + 1),
  },
  smallerText: {
    label: 'Smaller text',
    keys: '<Control>minus|<Control>KP_Subtract',
    everywhere: true,
    run: resize((size) => size - 1),
  },
  resetText: {
    label: 'Reset size',
    keys: '<Control>0|<Control>KP_0',
    everywhere: true,
    run: resize(() => TEXT_SIZES.usual),
  },
  architecture: { label: 'Architecture', keys: 'F1', run: lazy(() => import('./architecture.ts'), 'showArchitecture') },
  menu: { label: 'Main menu', keys: 'F10', run: ({ frame }) => frame.openMenu('main') },
  shortcuts: {
    label: 'Keyboard shortcuts',
    keys: '<Control>question|<Control>slash',
    shownIn: 'main',
    run: lazy(() => import('../widgets/shortcuts-sheet.ts'), 'showShortcuts'),
  },
  close: { label: 'Close the window', keys: '<Control>w|<Control>q', run: ({ quit }) => quit() },
}

const groups = {
  Session: session,
  List: list,
  Page: pages,
  Conversation: conversation,
  Store: store,
  Safekeeping: safekeeping,
  Window: window,
}

export const COMMANDS: (ListedCommand & Command)[] = Object.entries(groups).flatMap(([group, table]) =>
  Object.entries(table).map(([name, command]) => ({ ...command, name, group })),
)

export async function runCommand(context: Context, name: string, messageId?: string): Promise<void> {
  const command = COMMANDS.find((other) => other.name === name)
  const { now } = context.state
  if (!command) throw new Error(`There is no command ${name}.`)
  if (!applies(command, now)) return
  // The next command must reach the same sessions, as must the one that is chosen in the palette.
  if (command.applies || name === 'palette') context.state.holdSelection()
  const refused = refusal(command, now)
  if (refused) context.shell.notify({ text: refused, failed: true })
  else await command.run(context, now.selected, messageId)
}
