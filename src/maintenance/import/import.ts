import { join } from 'node:path'
import { runChange } from '../../changes/change.ts'
import { type Arrival, bringIn } from '../../changes/incoming/bring-in.ts'
import { type Find, findStranded, type Source } from '../../changes/incoming/find.ts'
import { alreadyHere, fateOf, type IncomingPlan, planned, refusals } from '../../changes/incoming/plan.ts'
import { requireFolder } from '../../changes/move.ts'
import { openGuard } from '../../changes/workspace/guard.ts'
import type { ChangeRequest, ChangeResult, Outcome, Workspace } from '../../changes/workspace/workspace.ts'
import { andSubagents, subject } from '../../model/naming.ts'
import { readProjects, subpathOf } from '../../opencode/projects/projects.ts'
import type { FolderFor } from '../../opencode/rows/transfer.ts'
import { hasSession, requireSessions } from '../../opencode/sessions/lookup.ts'
import { outermost } from '../../opencode/sessions/tree.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import { recordChange } from '../../state/history.ts'
import { fs } from '../../support/builtins.ts'
import { describeError, UserError } from '../../support/errors.ts'
import { plural } from '../../support/format.ts'
import { homeDir, isFolder, isWithin, withTilde } from '../../support/paths.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { oneLine } from '../../support/text.ts'
import { type BadFile, type ReadFiles, type Shelf, withFiles } from './files.ts'

export interface ImportRequest extends ChangeRequest {
  /** Exports, and folders of them. */
  paths: readonly string[]
  /** The folder for every session that is added. */
  to?: string
  /** The folder for a session whose own cannot exist here, such as one on Windows. By default the home folder. */
  fallback?: string
}

export interface ImportPlan extends IncomingPlan {
  /** Each is named in a note too. */
  badFiles: BadFile[]
}

export type ImportResult = ChangeResult & Omit<ImportPlan, 'notes'>

const shown = (path: string): string => oneLine(withTilde(path), 500)

function checkRequest({ store, to }: ImportRequest): void {
  if (to !== undefined) requireFolder(to)
  if (fs.existsSync(store)) return
  // Only OpenCode can make a store that it will accept.
  throw new UserError(
    `There is no OpenCode store at ${store} yet; install OpenCode, run "opencode session list" once to create it, and import again.`,
  )
}

/** A sanitised export has a placeholder for its folder. */
const couldBeHere = (directory: string): boolean => directory.startsWith('/') && !/\[redacted|\0/.test(directory)

/** `--to`, else its own folder, else the same place in a clone of its repository. One that may yet appear is kept. */
function folderChooser(target: Store, source: Store, { to, fallback = homeDir() }: ImportRequest): FolderFor {
  const chosen = to === undefined ? undefined : requireFolder(to)
  const projects = readProjects(target)
  return (session) => {
    if (chosen !== undefined) return chosen
    const isPossible = couldBeHere(session.directory)
    if (isPossible && isFolder(session.directory)) return fs.realpathSync(session.directory)
    const project = projects.get(session.projectId)
    const clone = project?.versioned ? project.checkouts.find(isFolder) : undefined
    if (clone === undefined) return isPossible ? undefined : fs.realpathSync(fallback)
    const same = join(clone, subpathOf(source, session))
    return isFolder(same) && isWithin(same, clone) ? same : clone
  }
}

/** What each file's session needs, and the plan that says so. */
async function survey(
  { store: target, guard, task }: Pick<Workspace, 'store' | 'guard' | 'task'>,
  request: ImportRequest,
  { shelves, badFiles, renumbered }: ReadFiles,
): Promise<{ plan: ImportPlan; finds: Find[] }> {
  const notes = badFiles.map(({ path, problem }) => `${shown(path)} was not imported: ${problem}.`)
  const sources = new Map<Source, Shelf>(
    shelves.map((shelf) => {
      const { store } = shelf
      return [{ store, kind: 'store', named: true, folderFor: folderChooser(target, store, request) }, shelf]
    }),
  )
  const finds = findStranded({ target, sources: [...sources.keys()], task, notes })
  const refused = await refusals(target, guard, finds)

  const sessions = [...sources].flatMap(([source, { store, files }]) => {
    const found = finds.filter((find) => find.source === source)
    const coming = new Set(found.flatMap(({ members }) => members))
    const here = outermost(store, requireSessions(store, [...files.keys()])).filter(({ id }) => !coming.has(id))
    return [
      ...found.map((find) => planned(target, find, refused.get(find))),
      ...here.map(({ id }) => alreadyHere(target, source, id)),
    ].map((session) => ({ ...session, from: files.get(session.id) ?? session.from }))
  })

  const [first] = renumbered
  if (first !== undefined) {
    const files = renumbered.length === 1 ? shown(first) : plural(renumbered.length, 'file')
    notes.push(`Some ids in ${files} are placeholders or repeated, so new ones stand in for them.`)
  }
  const due = finds.filter((find) => !refused.has(find) && fateOf(find) !== 'extended')
  return { plan: { sessions, badFiles, notes: [...notes, ...placeNotes(target, shelves, due, request)] }, finds }
}

/** Where a session will not be found in OpenCode's list for the folder that its file names. */
function placeNotes(target: Store, shelves: Shelf[], finds: Find[], { to }: ImportRequest): string[] {
  const sessions = finds.flatMap(({ source, id }) =>
    requireSessions(source.store, [id]).map((session) => ({ ...session, folder: source.folderFor?.(session) })),
  )
  const moved = sessions.filter(({ folder, directory }) => to === undefined && folder && !isFolder(directory))
  const orphans = sessions.filter(
    ({ parentId }) => parentId && !hasSession(target, parentId) && !shelves.some(({ files }) => files.has(parentId)),
  )
  return [
    ...Array.from(
      Map.groupBy(moved, ({ folder = '' }) => folder),
      ([folder, group]) =>
        `The folder of ${subject(group)} is not on this machine, so ${shown(folder)} takes its place.`,
    ),
    ...(orphans.length > 0
      ? [`The parent of ${subject(orphans)} is missing; OpenCode shows a sub-agent once its parent is imported too.`]
      : []),
  ]
}

/** What `importSessions` would do with each session, and which files it could not read. */
export async function planImport(request: ImportRequest, task: Task = UNWATCHED): Promise<ImportPlan> {
  checkRequest(request)
  return withStore(request.store, (store) =>
    withFiles(store, request.paths, task, async (read) => {
      const { plan } = await survey({ store, task, guard: await openGuard(store, request) }, request, read)
      return plan
    }),
  )
}

/** Adds the sessions in these files, extends those whose start the store has, and otherwise keeps both. */
export async function importSessions(request: ImportRequest, task: Task = UNWATCHED): Promise<ImportResult> {
  checkRequest(request)
  return runChange(request, task, (workspace) =>
    withFiles(workspace.store, request.paths, task, async (read) => {
      const { plan, finds } = await survey(workspace, request, read)
      const { sessions, badFiles, notes } = plan
      workspace.notes.push(...notes)
      const here = sessions.filter(({ fate }) => fate === 'already-here').length
      const outcome = await importFinds(workspace, finds, here)
      return { ...outcome, sessions, badFiles, ...(badFiles.length > 0 && { incomplete: true as const }) }
    }),
  )
}

async function importFinds(workspace: Workspace, finds: Find[], here: number): Promise<Outcome> {
  if (finds.length === 0) return { changeId: null, summary: summarise([], here), ids: [] }
  workspace.prepare()
  const changeId = recordChange(workspace.db, 'import', 'done')
  const { arrivals, refused, failure } = await bringIn(workspace, finds, changeId)
  if (failure && arrivals.length === 0) throw failure
  if (failure) {
    const left = plural(finds.length - refused.size - arrivals.length, 'session')
    workspace.notes.push(`${left} did not come in; import again to go on: ${describeError(failure)}`)
  }
  return {
    changeId: arrivals.length > 0 ? changeId : null,
    summary: summarise(arrivals, here),
    ids: [...new Set(arrivals.map(({ arrivesAs }) => arrivesAs))],
    ...(arrivals.length < finds.length && { incomplete: true }),
  }
}

function summarise(arrivals: Arrival[], here: number): string {
  const { extended = [], added = [] } = Object.groupBy(arrivals, (one) =>
    fateOf(one) === 'extended' ? 'extended' : 'added',
  )
  const named = (some: Arrival[]): string => subject(some.map(({ session }) => session))
  const subagents = added.reduce((sum, { members }) => sum + members.length - 1, 0)
  return [
    added.length > 0 && `Imported ${named(added)}${andSubagents(subagents)}.`,
    extended.length > 0 && `Extended ${named(extended)}.`,
    arrivals.length === 0 && 'Nothing was imported.',
    here > 0 && `${plural(here, 'session was', 'sessions were')} already here.`,
  ]
    .filter(Boolean)
    .join(' ')
}
