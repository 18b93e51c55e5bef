import { basename } from 'node:path'
import type { Project, Session } from '../../model/session.ts'
import { fs } from '../../support/builtins.ts'
import { UsageError, UserError } from '../../support/errors.ts'
import { number, optionalText, parseJson, strings, text } from '../../support/narrow.ts'
import { isFolder, isWithin } from '../../support/paths.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'
import { checkoutAround, mainCheckout } from './checkouts.ts'

/** One of OpenCode's projects. All clones of a repository share it, so it is wider than what we call a project. */
export interface HostProject extends Project {
  vcs: string | null
  /** The tops of the checkouts that OpenCode has opened, whether or not they still exist. */
  checkouts: string[]
  /** Those among them that it knows as worktrees of another. */
  linked: string[]
}

export type Projects = Map<string, HostProject>

export function readProjects(store: Store): Projects {
  const { db, schema } = internals(store)
  if (!schema.has('project')) return new Map()
  const recorded = ['project_directory', 'worktree']
    .filter((table) => schema.has(table, 'directory'))
    .flatMap((table) =>
      db.all(`SELECT project_id, directory, ${schema.columnOrNull(table, 'strategy')} AS strategy FROM ${table}`),
    )
  const byProject = Map.groupBy(recorded, (row) => row.project_id)
  const columns = ['worktree', 'vcs', 'name', 'sandboxes'].map(
    (name) => `${schema.columnOrNull('project', name)} AS ${name}`,
  )
  const projects = db.all(`SELECT id, ${columns.join(', ')} FROM project`).map((row): HostProject => {
    const [worktree, folders] = [text(row.worktree), byProject.get(row.id) ?? []]
    const others = [...folders.map(({ directory }) => text(directory)), ...strings(parseJson(row.sandboxes))]
    return {
      id: text(row.id),
      name: optionalText(row.name) ?? basename(worktree),
      worktree,
      vcs: optionalText(row.vcs),
      versioned: row.id !== 'global' && optionalText(row.vcs) !== null,
      checkouts: [...new Set([worktree, ...others])].filter(Boolean),
      linked: folders.filter(({ strategy }) => strategy).map(({ directory }) => text(directory)),
    }
  })
  return new Map(projects.map((project) => [project.id, project]))
}

/** The innermost of a repository's recorded checkouts that holds this directory. */
export function recordedCheckout({ versioned, checkouts }: HostProject, directory: string): string | undefined {
  const around = versioned ? checkouts.filter((root) => isWithin(directory, root)) : []
  return around.sort((a, b) => b.length - a.length)[0]
}

/** The id that v2 gives the project of a folder outside version control. */
export function folderProjectId(directory: string): string {
  return process.getBuiltinModule('node:crypto').hash('sha1', `directory:${directory}`)
}

export type Placed = Pick<Session, 'projectId' | 'directory'>

/**
 * A project as people see it, and as every door means it: one clone of a repository, with its subfolders and linked
 * worktrees, or outside version control a single folder.
 */
export interface ProjectScope {
  /** The folder that stands for it: the top of the clone, or the plain folder. */
  directory: string
  name: string
  projects: Projects
}

function projectOfFolder(folder: string): string {
  const real = fs.realpathSync(folder)
  const checkout = checkoutAround(real)
  return checkout ? mainCheckout(checkout) : real
}

/** A folder that is gone may have been a clone, so it joins no project unless the store shows that it was part of one. */
function projectOfMissing(project: HostProject | undefined, directory: string): string {
  const root = project && recordedCheckout(project, directory)
  if (!root) return directory
  const [clone, ...otherClones] = project.checkouts.filter((folder) => !project.linked.includes(folder))
  const top = clone && otherClones.length === 0 && !isFolder(root) ? clone : root
  return isFolder(top) ? projectOfFolder(top) : top
}

/** The disk is looked at once for each place, for as long as one reading of the projects is in use. */
const projectFolders = new WeakMap<Projects, Map<string, string>>()

function projectFolder(projects: Projects, { projectId, directory }: Placed): string {
  const known = projectFolders.get(projects) ?? new Map<string, string>()
  const key = `${projectId} ${directory}`
  const folder =
    known.get(key) ??
    (isFolder(directory) ? projectOfFolder(directory) : projectOfMissing(projects.get(projectId), directory))
  projectFolders.set(projects, known.set(key, folder))
  return folder
}

export function scopeOf(projects: Projects, session: Placed): ProjectScope {
  const directory = projectFolder(projects, session)
  const project = projects.get(session.projectId)
  const name = project?.versioned && project.worktree === directory ? project.name : basename(directory)
  return { directory, name: name || directory, projects }
}

export function inScope({ projects, directory }: ProjectScope, session: Placed): boolean {
  return projectFolder(projects, session) === directory
}

/** Every place that holds sessions, with how many top-level ones. */
export function sessionPlaces(store: Store): (Placed & { sessions: number })[] {
  const { db, schema, reader } = internals(store)
  const column = (name: string): string => schema.columnOrNull(reader.sessionTable, name)
  const sql = `SELECT ${column('project_id')} AS project, directory, count(*) AS sessions FROM ${reader.sessionTable}
    WHERE ${column('parent_id')} IS NULL GROUP BY 1, 2`
  return db
    .all(sql)
    .map((row) => ({ projectId: text(row.project), directory: text(row.directory), sessions: number(row.sessions) }))
}

/** Every folder that the store connects with a project, whether or not it exists. */
export function knownFolders(store: Store): Placed[] {
  const recorded = [...readProjects(store).values()].flatMap(({ id, checkouts }) =>
    checkouts.map((directory) => ({ projectId: id, directory })),
  )
  return [...recorded, ...sessionPlaces(store)]
}

/** Where a directory of sessions lay within its repository. */
export function subpathOf(store: Store, { projectId, directory }: Placed): string {
  const { db, schema, reader } = internals(store)
  const path = schema.columnOrNull(reader.sessionTable, 'path')
  return text(
    db.value(`SELECT ${path} FROM ${reader.sessionTable} WHERE project_id = ? AND directory = ?`, projectId, directory),
  )
}

/** What `--project DIR` and the window's filter mean: the sessions of the project that this folder is, or lies in. */
export function projectMatcher(store: Store, folder: string): (session: Placed) => boolean {
  if (folder === '') throw new UsageError('The project is empty; name its folder.')
  const projects = readProjects(store)
  const places = sessionPlaces(store)
  const of = (directory: string) => (session: Placed) => projectFolder(projects, session) === directory
  if (places.some(of(folder))) return of(folder)
  if (isFolder(folder)) return of(projectOfFolder(folder))

  // A subfolder or worktree that is gone must not stand for the whole repository, nor a parent for those beneath it.
  const wasInside = (session: Placed): boolean =>
    isWithin(session.directory, folder) && !isWithin(projectFolder(projects, session), folder)
  if (places.some(wasInside)) return wasInside
  const beneath = places.find(({ directory }) => isWithin(directory, folder))
  const fix = beneath
    ? `name a project that was in it, such as ${projectFolder(projects, beneath)}`
    : 'check its spelling'
  throw new UserError(`There is no folder ${folder}, and no session belongs to it; ${fix}.`)
}
