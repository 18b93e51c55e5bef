// The sorts and filters on offer, for their menus and for the palette.
import { basename } from 'node:path'
import { SORT_KEYS } from '../../src/opencode/sessions/listing.ts'
import { withTilde } from '../../src/support/paths.ts'
import { oneLine } from '../../src/support/text.ts'
import { itemTest } from './arrange.ts'
import type { Filter } from './facts.ts'
import { SORT_LABELS } from './preferences.ts'
import type { WindowState } from './state.ts'

export interface Choice {
  label: string
  /** How many sessions it would leave. */
  count?: number
  chosen: boolean
  choose(): void
}

const KINDS: [string, Filter['only']][] = [
  ['All sessions', undefined],
  ['Only archived', 'archived'],
  ['Only with a missing folder', 'moved'],
]

export function sortChoices(state: WindowState): Choice[] {
  return SORT_KEYS.map((key) => ({
    label: SORT_LABELS[key],
    chosen: key === state.now.sort,
    choose: () => state.setSort(key),
  }))
}

export function kindChoices(state: WindowState): Choice[] {
  const { filter, listing } = state.now
  return KINDS.map(([label, only]) => ({
    label,
    count: listing.items.filter(itemTest(listing.items, { only })).length,
    chosen: filter.only === only,
    choose: () => state.setFilter({ only }),
  }))
}

export function projectChoices(state: WindowState): Choice[] {
  const { filter, listing } = state.now
  const projects = Map.groupBy(listing.items, ({ project }) => project)
  const names = Map.groupBy(projects.keys(), (directory) => basename(directory))
  const nameOf = (directory: string): string =>
    (names.get(basename(directory))?.length === 1 && basename(directory)) || withTilde(directory)
  const choice = (label: string, project?: string, count?: number): Choice => ({
    label,
    count,
    chosen: filter.project === project,
    choose: () => state.setFilter({ project }),
  })
  return [
    choice('All projects'),
    ...[...projects].map(([project, { length }]) => choice(oneLine(nameOf(project)), project, length)),
  ]
}
