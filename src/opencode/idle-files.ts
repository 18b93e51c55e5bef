// The files in OpenCode's data folder that nothing has touched for a while, and which of them a store's sessions need.
// docs/disk.md says how OpenCode uses each kind.

import { basename, dirname, join } from 'node:path'
import type { Message } from '../model/message.ts'
import { Database } from '../sqlite/database.ts'
import { Schema } from '../sqlite/schema.ts'
import { fs } from '../support/builtins.ts'
import { DAY } from '../support/format.ts'
import { strings, text } from '../support/narrow.ts'
import { hostDataDir, resolveLinks } from '../support/paths.ts'
import { inspect, openPaths } from '../support/processes.ts'
import type { Task } from '../support/task.ts'
import { OutputFinder } from './files.ts'
import { internals } from './internals.ts'
import { conversationIds, readMessages } from './messages/conversation.ts'
import type { Store } from './store.ts'

/** A `snapshot` is the whole folder of one project. */
export type IdleKind = 'pack' | 'snapshot' | 'output'

export interface IdleFile {
  kind: IdleKind
  path: string
  bytes: number
  modified: number
}

/** OpenCode itself keeps outputs and snapshots for a week. Git writes to a pack for as long as it is making it. */
const IDLE_AFTER: Record<IdleKind, number> = { pack: DAY, snapshot: 7 * DAY, output: 7 * DAY }

const statOf = (path: string) => inspect(() => fs.lstatSync(path))

/** None for a link, so that no path made from these leads elsewhere. */
function entriesOf(folder: string): string[] {
  const names = statOf(folder)?.isDirectory() ? inspect(() => fs.readdirSync(folder)) : undefined
  return (names ?? []).sort().map((name) => join(folder, name))
}

const filesNamed = (folder: string, name: RegExp): string[] =>
  entriesOf(folder).filter((path) => name.test(basename(path)) && statOf(path)?.isFile())

const isRepository = (folder: string): boolean =>
  [folder, join(folder, 'objects')].every((path) => statOf(path)?.isDirectory()) && fs.existsSync(join(folder, 'HEAD'))

/** Throws if any of it cannot be read. */
function measure(path: string): Pick<IdleFile, 'bytes' | 'modified'> {
  const stats = fs.lstatSync(path)
  const total = { bytes: stats.isFile() ? stats.size : 0, modified: stats.mtimeMs }
  for (const name of stats.isDirectory() ? fs.readdirSync(path) : []) {
    const { bytes, modified } = measure(join(path, name))
    total.bytes += bytes
    total.modified = Math.max(total.modified, modified)
  }
  return total
}

/** Those that are large enough to matter, have not been written to lately, and that no process has open. */
export function idleAmong(kind: IdleKind, paths: readonly string[]): IdleFile[] {
  const open = new Set(paths.length > 0 ? openPaths().flatMap(withFoldersAbove) : [])
  return paths.flatMap((path) => {
    const size = inspect(() => measure(path))
    const isIdle = size && size.bytes > 0 && Date.now() - size.modified > IDLE_AFTER[kind]
    return isIdle && !open.has(resolveLinks(path)) ? { kind, path, ...size } : []
  })
}

const withFoldersAbove = (path: string): string[] =>
  path === dirname(path) ? [path] : [path, ...withFoldersAbove(dirname(path))]

const projectFolders = (): string[] => entriesOf(join(hostDataDir(), 'snapshot'))

/** Early releases keep one repository for a project, and later ones one inside it for each checkout. */
export const temporaryPacks = (): string[] =>
  projectFolders()
    .flatMap((folder) => [folder, ...entriesOf(folder)])
    .filter(isRepository)
    .flatMap((repository) => filesNamed(join(repository, 'objects', 'pack'), /^tmp_pack_/))

/** Only those that are laid out as OpenCode does it. */
export const snapshotFolders = (): string[] =>
  projectFolders().filter((folder) => {
    const inside = entriesOf(folder)
    return isRepository(folder) || (inside.length > 0 && inside.every(isRepository))
  })

export const outputFiles = (): string[] => [
  ...filesNamed(join(hostDataDir(), 'tool-output'), /^tool_\w+$/),
  ...entriesOf(join(hostDataDir(), 'shell')).flatMap((project) => filesNamed(project, /^sh_\w+\.out$/)),
]

/** The names under `snapshot/` that a session in this folder may lead to, whatever project id its row has. */
export function checkoutNames(directory: string): string[] {
  const { hash } = process.getBuiltinModule('node:crypto')
  return [directory, resolveLinks(directory)].flatMap(withFoldersAbove).map((folder) => hash('sha1', folder))
}

/** The same for all of a store's sessions, with the projects that they are in or have been moved from. */
export function snapshotNames(store: Store): string[] {
  const { db, schema, reader, adapter } = internals(store)
  const table = reader.sessionTable
  const places = db.all(
    `SELECT DISTINCT ${schema.columnOrNull(table, 'project_id')} AS project, directory FROM ${table}`,
  )
  const { formerProjects } = adapter.tables
  return [
    ...places.flatMap(({ project, directory }) => [text(project), ...checkoutNames(text(directory))]),
    ...(formerProjects ? strings(db.column(formerProjects)) : []),
  ]
}

export const isNamedIn = (names: ReadonlySet<string>, snapshotFolder: string): boolean =>
  [snapshotFolder, ...entriesOf(snapshotFolder)].some((path) => names.has(basename(path)))

const OUTPUT_NAME = /(?:tool|sh)_\w+/g

/** Output files that no message is known to need, of which each store that is read leaves fewer. */
export class UnclaimedOutputs {
  readonly #byName: Map<string, IdleFile[]>
  #finder: OutputFinder | undefined

  constructor(files: readonly IdleFile[]) {
    this.#byName = Map.groupBy(files, ({ path }) => basename(path, '.out'))
  }

  get files(): IdleFile[] {
    return [...this.#byName.values()].flat()
  }

  read(store: Store, task: Task): void {
    const { db, reader } = internals(store)
    const ids = strings(db.column(`SELECT id FROM ${reader.sessionTable}`))
    for (const [index, id] of ids.entries()) {
      if (this.#byName.size === 0) return
      task.progress('Looking for files that sessions need', index, ids.length)
      for (const message of readMessages(store, conversationIds(store, id)))
        for (const name of this.#neededBy(message)) this.#byName.delete(basename(name, '.out'))
    }
  }

  #neededBy(message: Message): string[] {
    const { role, parts, created } = message
    this.#finder ??= new OutputFinder()
    const { certain, possible } = this.#finder.filesOf(message)
    const mentioned = JSON.stringify(parts).match(OUTPUT_NAME) ?? []
    // What cannot be read may need any file of its own day.
    const isUnreadable = role === 'unreadable' || parts.some(({ type }) => type === 'unreadable')
    const ofThatDay = isUnreadable ? this.files.filter(({ modified }) => Math.abs(modified - created) < DAY) : []
    return [...certain, ...possible, ...mentioned, ...ofThatDay.map(({ path }) => path)]
  }
}

/** Other programs keep databases in the data folder too. Throws if the file cannot be read. */
export function hasSessionTables(path: string): boolean {
  const db = new Database(path, 'read')
  try {
    return new Schema(db).tables.some((name) => /^session(_v\d+)?$/.test(name))
  } finally {
    db.close()
  }
}
