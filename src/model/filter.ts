// Which sessions a list, a search or a clean-up is about. It is plain data, so it can be sent to another thread.

import { UsageError } from '../support/errors.ts'
import { formatTime } from '../support/format.ts'
import { isFolder, isWithin, withTilde } from '../support/paths.ts'
import { maskSecrets } from '../support/secrets.ts'
import { fold } from '../support/text.ts'
import type { Session } from './session.ts'

export const STATES = ['working', 'archived', 'all'] as const
export type State = (typeof STATES)[number]

type Placed = Pick<Session, 'projectId' | 'directory'>

/** A session must meet every condition that is given. */
export interface SessionFilter {
  state?: State
  /** Of the project in this folder, or of the same project as this session. */
  project?: string | Placed
  /** In this folder or under it. */
  folder?: string
  /** Part of its title, id or folder. */
  text?: string
  /** The same, but of what a model may see, so that no guess at a secret can be confirmed. */
  maskedText?: string
  /** Last used at or after this time. */
  since?: number
  /** Last used before this time. */
  until?: number
  /** Its folder no longer exists. */
  missing?: boolean
  ids?: readonly string[]
  tag?: string
  /** This session or one of its sub-agents. */
  tree?: string
}

export interface Filterable extends Pick<Session, 'id' | 'label' | 'projectId' | 'directory' | 'updated' | 'archived'> {
  // A caller that filters the same sessions at every key works these out once.
  /** Its `searchText`. */
  text?: string
  folderMissing?: boolean
  /** The directory that stands for its project. */
  project?: string
}

type Test = (session: Filterable) => boolean

/** What a filter needs to know beyond a session's own row. */
export interface FilterLookups {
  inProject(project: string | Placed): (session: Placed & Pick<Filterable, 'project'>) => boolean
  treeIds(id: string): readonly string[]
  taggedIds(tag: string): readonly string[]
}

type Conditions = Required<SessionFilter>

const TESTS: { [Key in keyof Conditions]: (value: Conditions[Key], lookups: FilterLookups) => Test } = {
  state: (state) => (session) => state === 'all' || (state === 'archived') === (session.archived !== null),
  ids: among,
  tag: (tag, lookups) => among(lookups.taggedIds(tag)),
  tree: (id, lookups) => among(lookups.treeIds(id)),
  since: (time) => (session) => session.updated >= time,
  until: (time) => (session) => session.updated < time,
  folder: (folder) => (session) => isWithin(session.directory, folder),
  project: (project, lookups) => lookups.inProject(project),
  missing: (wanted) => (session) => !wanted || (session.folderMissing ?? !isFolder(session.directory)),
  text: (typed) => holding(typed, (session) => session.text ?? searchText(session)),
  maskedText: (typed) =>
    holding(typed, ({ id, label, directory }) =>
      searchText({ id, label: maskSecrets(label), directory: maskSecrets(directory) }),
    ),
}

function among(ids: readonly string[]): Test {
  const wanted = new Set(ids)
  return ({ id }) => wanted.has(id)
}

function holding(typed: string, textOf: (session: Filterable) => string): Test {
  const wanted = fold(typed.trim())
  return (session) => wanted === '' || textOf(session).includes(wanted)
}

/** Nothing is in a period that ends before it starts, and "nothing found" would hide the slip. */
export function checkPeriod({ since, until }: Pick<SessionFilter, 'since' | 'until'>): void {
  if (since === undefined || until === undefined || since < until) return
  throw new UsageError(
    `No time lies between ${formatTime(since)} and ${formatTime(until)}; --since is the earlier end.`,
  )
}

/** The conditions that a filter sets, cheapest first. */
export function conditionsIn(filter: SessionFilter): (keyof SessionFilter)[] {
  return (Object.keys(TESTS) as (keyof SessionFilter)[]).filter((key) => filter[key] !== undefined)
}

export function sessionTest(filter: SessionFilter, lookups: FilterLookups): Test {
  const testOf = <Key extends keyof Conditions>(key: Key): Test => TESTS[key](filter[key] as Conditions[Key], lookups)
  const tests = conditionsIn(filter).map(testOf)
  return (session) => tests.every((test) => test(session))
}

export function nameText({ label, id }: Pick<Session, 'label' | 'id'>): string {
  return fold(`${label}\n${id}`)
}

export function folderText(directory: string): string {
  return fold(`${directory}\n${withTilde(directory)}`)
}

export function searchText(session: Pick<Session, 'label' | 'id' | 'directory'>): string {
  return `${nameText(session)}\n${folderText(session.directory)}`
}
