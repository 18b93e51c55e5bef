import { basename, join } from 'node:path'
import { fs } from '../support/builtins.ts'
import { number, optionalText, text } from '../support/narrow.ts'
import { isWithin } from '../support/paths.ts'
import type { Project, Session } from './model.ts'
import type { Store } from './store.ts'

export function readProjects({ db, schema }: Store): Map<string, Project> {
  if (!schema.has('project')) return new Map()
  const columns = ['worktree', 'vcs', 'name'].map((name) => `${schema.columnOrNull('project', name)} AS ${name}`)
  const projects = db.all(`SELECT id, ${columns.join(', ')} FROM project`).map(
    (row): Project => ({
      id: text(row.id),
      name: optionalText(row.name) ?? basename(text(row.worktree)),
      worktree: text(row.worktree),
      versioned: row.id !== 'global' && optionalText(row.vcs) !== null,
    }),
  )
  return new Map(projects.map((project) => [project.id, project]))
}

/** The id that v2 gives the project of a folder outside version control. */
export function folderProjectId(directory: string): string {
  return process.getBuiltinModule('node:crypto').hash('sha1', `directory:${directory}`)
}

export type Placed = Pick<Session, 'projectId' | 'directory'>

/** A project as people see it: a repository, or outside version control a single directory. */
export interface ProjectScope {
  /** Null outside version control, where v1 files every directory under one project. */
  projectId: string | null
  directory: string
  name: string
}

export function scopeOf(projects: Map<string, Project>, { projectId, directory }: Placed): ProjectScope {
  const project = projects.get(projectId)
  if (project?.versioned) return { projectId, directory: project.worktree, name: project.name || project.worktree }
  return { projectId: null, directory, name: basename(directory) || directory }
}

export function inScope(scope: ProjectScope, session: Placed): boolean {
  return scope.projectId === null ? session.directory === scope.directory : session.projectId === scope.projectId
}

/** Every place that holds sessions, with how many top-level ones. */
export function sessionPlaces({ db, schema, dialect }: Store): (Placed & { sessions: number })[] {
  const column = (name: string): string => schema.columnOrNull(dialect.sessionTable, name)
  const sql = `SELECT ${column('project_id')} AS project, directory, count(*) AS sessions FROM ${dialect.sessionTable}
    WHERE ${column('parent_id')} IS NULL GROUP BY 1, 2`
  return db
    .all(sql)
    .map((row) => ({ projectId: text(row.project), directory: text(row.directory), sessions: number(row.sessions) }))
}

/** Every folder that the store connects with a project, whether or not it exists. */
export function knownFolders(store: Store): Placed[] {
  const listed = ['project_directory', 'worktree']
    .filter((table) => store.schema.has(table, 'directory'))
    .flatMap((table) => store.db.all(`SELECT project_id, directory FROM ${table}`))
  return [
    ...Array.from(readProjects(store).values(), ({ id, worktree }) => ({ projectId: id, directory: worktree })),
    ...listed.map((row) => ({ projectId: text(row.project_id), directory: text(row.directory) })),
    ...sessionPlaces(store),
  ]
}

/** Where a directory of sessions lay within its repository. */
export function subpathOf({ db, schema, dialect }: Store, { projectId, directory }: Placed): string {
  const path = schema.columnOrNull(dialect.sessionTable, 'path')
  return text(
    db.value(
      `SELECT ${path} FROM ${dialect.sessionTable} WHERE project_id = ? AND directory = ?`,
      projectId,
      directory,
    ),
  )
}

export function countOutside(store: Store, scope: ProjectScope): number {
  return sessionPlaces(store).reduce((sum, place) => (inScope(scope, place) ? sum : sum + place.sessions), 0)
}

/** What `--project DIR` means: sessions in or under that folder, and all of the repository that it lies in. */
export function projectMatcher(store: Store, folder: string): (session: Placed) => boolean {
  // A path that is mistyped, or was moved away, must not stand for the repository that it once lay in.
  if (!fs.existsSync(folder)) return (session) => isWithin(session.directory, folder)
  const folders = [folder, fs.realpathSync(folder)]
  const [repository] = [...readProjects(store).values()]
    .filter(({ versioned, worktree }) => versioned && folders.some((path) => isWithin(path, worktree)))
    .filter(({ worktree }) => fs.existsSync(join(worktree, '.git')))
    .sort((a, b) => b.worktree.length - a.worktree.length)
  return (session) => session.projectId === repository?.id || folders.some((path) => isWithin(session.directory, path))
}
