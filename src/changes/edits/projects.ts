// What a move does to the `project` table, and how that is undone.

import type { Destination } from '../../opencode/projects/repository.ts'
import { quote } from '../../sqlite/sql.ts'
import { fs } from '../../support/builtins.ts'
import { optionalText, text } from '../../support/narrow.ts'
import { hostProcesses } from '../../support/processes.ts'
import type { Workspace } from '../workspace/workspace.ts'

/** Made on first use, so an undo file without it is of the same format. `old` is NULL for a row that the move added. */
const SAVED_PROJECTS = `CREATE TABLE IF NOT EXISTS undo.change_project (
  change INTEGER NOT NULL, project TEXT NOT NULL, old TEXT, new TEXT NOT NULL, PRIMARY KEY (change, project))`

const ADD_PROJECT = `INSERT INTO main.project (id, worktree, vcs, time_created, time_updated, sandboxes)
  VALUES (?, ?, ?, ?, ?, '[]') ON CONFLICT DO NOTHING`

const SET_WORKTREE = 'UPDATE main.project SET worktree = ? WHERE id = ? AND worktree = ?'

/** Does what OpenCode 2 does on opening a folder: adds its project, or points one whose folder is gone at this one. */
export function placeProjects({ db, store }: Workspace, changeId: number, destinations: readonly Destination[]): void {
  if (!store.schema.has('project')) return
  const projects = new Map(destinations.map((destination) => [destination.projectId, destination]))
  const due = [...projects.values()].flatMap((project) => {
    const old = optionalText(db.value('SELECT worktree FROM main.project WHERE id = ?', project.projectId))
    return old !== null && fs.existsSync(old) ? [] : { ...project, old }
  })
  if (due.length === 0) return

  db.transaction(() => {
    db.exec(SAVED_PROJECTS)
    for (const { projectId, old, worktree } of due) {
      db.run('INSERT INTO undo.change_project VALUES (?, ?, ?, ?)', changeId, projectId, old, worktree)
    }
  })
  const now = Date.now()
  db.write(() => {
    for (const { projectId, old, worktree, vcs } of due) {
      if (old === null) db.run(ADD_PROJECT, projectId, worktree, vcs, now, now)
      else db.run(SET_WORKTREE, worktree, projectId, old)
    }
  })
}

/** Call it once the move's sessions are back. A project that has come into use in its new place stays there. */
export function undoProjects(workspace: Workspace, changeId: number): void {
  const { db, store } = workspace
  db.exec(SAVED_PROJECTS)
  const saved = db.all('SELECT project, old, new FROM undo.change_project WHERE change = ?', changeId)
  if (saved.length === 0) return

  // An OpenCode that has the folder open counts on the row for its next session.
  const hostIsClosed = hostProcesses(store.path)?.length === 0
  db.write(() => {
    for (const row of saved) {
      const [id, old, worktree] = [text(row.project), optionalText(row.old), text(row.new)]
      if (old !== null && !hasSessionIn(workspace, id, worktree)) db.run(SET_WORKTREE, old, id, worktree)
      if (old === null && hostIsClosed && !isNeeded(workspace, id)) {
        db.run('DELETE FROM main.project WHERE id = ? AND time_updated = time_created', id)
      }
    }
  })
}

/** Drops the folders of moves whose sessions are all erased. */
export function forgetProjects({ db }: Workspace): void {
  db.exec(SAVED_PROJECTS)
  db.run('DELETE FROM undo.change_project WHERE change NOT IN (SELECT change FROM undo.change_value)')
}

function hasSessionIn({ db, store }: Workspace, projectId: string, folder: string): boolean {
  const within = `SELECT 1 FROM main.${store.reader.sessionTable} WHERE project_id = ? AND instr(directory || '/', ?) = 1`
  return db.get(within, projectId, `${folder}/`) !== undefined
}

/** Whether a row of the store points at the project, or would again after the undo of another move. */
function isNeeded({ db, store: { schema } }: Workspace, projectId: string): boolean {
  const references = schema.tables.flatMap((table) =>
    schema
      .foreignKeys(table)
      .filter(({ parent }) => parent === 'project')
      .flatMap(({ columns }) =>
        columns.map((column) => `SELECT 1 FROM main.${quote(table)} WHERE ${quote(column)} = ?`),
      ),
  )
  const movedOut = `SELECT 1 FROM undo.change_value JOIN undo.change ON change.id = change_value.change
    WHERE kind = 'move' AND state != 'undone' AND name = 'project_id' AND old = ?`
  return [...references, movedOut].some((sql) => db.get(sql, projectId))
}
