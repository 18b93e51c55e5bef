// Sessions that OpenCode no longer lists in their folder, because it now gives that folder another project id.

import { fs } from '../../support/builtins.ts'
import { isFolder } from '../../support/paths.ts'
import { internals } from '../internals.ts'
import { checkoutAround } from '../projects/checkouts.ts'
import { type Placed, readProjects } from '../projects/projects.ts'
import { type Destination, destinationAt, repositoryAt } from '../projects/repository.ts'
import { type NewValue, selectCells } from '../rows/cells.ts'
import type { Store } from '../store.ts'

/** Gives a function for where a session should be filed, which is undefined if it is filed well. */
export function misfiling(store: Store): (session: Placed) => Destination | undefined {
  const projects = readProjects(store)
  const known = new Map<string, Destination | undefined>()
  const idsByCheckout = new Map<string, string[] | undefined>()

  function judge({ projectId, directory }: Placed): Destination | undefined {
    if (!projectId || !isFolder(directory)) return undefined
    const folder = fs.realpathSync(directory)
    const root = checkoutAround(folder)?.root
    if (root) {
      if (!idsByCheckout.has(root)) idsByCheckout.set(root, repositoryAt(store, root)?.ids)
      // OpenCode refiles sessions by itself from an id that it can still work out. Without git there is no telling.
      if (idsByCheckout.get(root)?.includes(projectId) ?? true) return undefined
    }
    const destination = destinationAt(store, folder)
    // So it does with the sessions of a plain folder, when it first opens that as a repository.
    const willBeAdopted = !projects.get(projectId)?.versioned && !projects.has(destination.projectId)
    return destination.projectId === projectId || willBeAdopted ? undefined : destination
  }

  return (session) => {
    const place = `${session.projectId} ${session.directory}`
    if (!known.has(place)) known.set(place, judge(session))
    return known.get(place)
  }
}

export function refiled(store: Store, sessionId: string, { projectId, path }: Destination): NewValue[] {
  const table = internals(store).reader.sessionTable
  return Object.entries({ project_id: projectId, path }).flatMap(([column, to]) =>
    selectCells(store, table, column, 'id = ?', sessionId).map((cell) => ({ cell, to })),
  )
}
