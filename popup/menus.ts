import { basename } from 'node:path'
import { SORT_KEYS } from '../src/opencode/sessions/listing.ts'
import { formatCount } from '../src/support/format.ts'
import { withTilde } from '../src/support/paths.ts'
import { oneLine } from '../src/support/text.ts'
import type { App } from './app.ts'
import { type CommandName, commands, keyLabel } from './commands.ts'
import type { Filter } from './list/arrange.ts'
import { SORT_LABELS } from './preferences.ts'
import type { MenuItem } from './toolkit/menu.ts'

/** The search box matches directories too, which reaches the rest. */
const MOST_PROJECTS = 60

export function sortMenu(app: App): MenuItem[][] {
  return [
    SORT_KEYS.map((key) => ({ label: SORT_LABELS[key], checked: key === app.list.sort, run: () => app.setSort(key) })),
  ]
}

export function filterMenu(app: App): MenuItem[][] {
  const { filter } = app.list
  const { sessions } = app.catalog
  const choice = <Key extends keyof Filter>(label: string, key: Key, value: Filter[Key], count?: number): MenuItem => ({
    label,
    hint: count === undefined ? undefined : formatCount(count),
    checked: filter[key] === value,
    run() {
      app.list.view = 'sessions'
      app.setFilter({ ...filter, [key]: value })
    },
  })

  const projects = [...Map.groupBy(sessions, ({ project }) => project)].slice(0, MOST_PROJECTS)
  const names = Map.groupBy(projects, ([directory]) => basename(directory))
  const nameOf = (directory: string): string =>
    (names.get(basename(directory))?.length === 1 && basename(directory)) || withTilde(directory)
  return [
    [
      choice('All sessions', 'only', undefined, sessions.length),
      choice('Only archived', 'only', 'archived', sessions.filter(({ place }) => place === 'archived').length),
      choice('Only with a missing folder', 'only', 'moved', sessions.filter((item) => item.folderMissing).length),
    ],
    [
      choice('All projects', 'project', undefined),
      ...projects.map(([directory, items]) => choice(oneLine(nameOf(directory)), 'project', directory, items.length)),
    ],
  ]
}

export function mainMenu(app: App): MenuItem[][] {
  const groups: CommandName[][] = [
    ['undo', 'selectAll', 'togglePreview'],
    ['clean', 'reclaim', 'emptyTrash', 'switchStore'],
    ['shortcuts'],
  ]
  return groups.map((names) =>
    names.map((name) => ({ label: commands[name].label, hint: keyLabel(commands[name]), run: () => app.run(name) })),
  )
}
