// What a move does to OpenCode's projects, and how that is undone.

import type { Destination } from '../../opencode/projects/repository.ts'
import {
  addProject,
  hasSessionIn,
  projectWorktree,
  removeUnusedProject,
  repointProject,
} from '../../opencode/rows/edit.ts'
import { fs } from '../../support/builtins.ts'
import { optionalText, text } from '../../support/narrow.ts'
import { hostProcesses } from '../../support/processes.ts'
import type { Workspace } from '../workspace/workspace.ts'

/** Does what OpenCode 2 does on opening a folder: adds its project, or points one whose folder is gone at this one. */
export function placeProjects({ db, store }: Workspace, changeId: number, destinations: readonly Destination[]): void {
  const projects = new Map(destinations.map((destination) => [destination.projectId, destination]))
  const due = [...projects.values()].flatMap((project) => {
    const old = projectWorktree(store, project.projectId)
    return old === undefined || (old !== null && fs.existsSync(old)) ? [] : { ...project, old }
  })
  if (due.length === 0) return
  db.transaction(() => {
    for (const { projectId, old, worktree } of due)
      db.run('INSERT INTO undo.change_project VALUES (?, ?, ?, ?)', changeId, projectId, old, worktree)
  })
  db.write(() => {
    for (const project of due) {
      if (project.old === null) addProject(store, project)
      else repointProject(store, project.projectId, project.old, project.worktree)
    }
  })
}

/** Call it once the move's sessions are back. A project that has come into use in its new place stays there. */
export function undoProjects({ db, store }: Workspace, changeId: number): void {
  const saved = db.all('SELECT project, old, new FROM undo.change_project WHERE change = ?', changeId)
  if (saved.length === 0) return
  // An OpenCode that has the folder open counts on the row for its next session.
  const hostIsClosed = hostProcesses(store.path)?.length === 0
  const neededByUndo = `SELECT 1 FROM undo.change_value JOIN undo.change ON change.id = change_value.change
    WHERE kind = 'move' AND state != 'undone' AND name = 'project_id' AND old = ?`
  db.write(() => {
    for (const row of saved) {
      const [id, old, worktree] = [text(row.project), optionalText(row.old), text(row.new)]
      if (old !== null && !hasSessionIn(store, id, worktree)) repointProject(store, id, worktree, old)
      if (old === null && hostIsClosed && !db.get(neededByUndo, id)) removeUnusedProject(store, id)
    }
  })
}
