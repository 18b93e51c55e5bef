import { join, relative } from 'node:path'
import { andSubagents, subject } from '../model/naming.ts'
import type { Session } from '../model/session.ts'
import { type Destination, destinationAt } from '../opencode/projects/repository.ts'
import { hasSessionColumn } from '../opencode/rows/edit.ts'
import { withCost } from '../opencode/sessions/cost.ts'
import { requireSession, requireSessions, selectSessions } from '../opencode/sessions/lookup.ts'
import { treeIds } from '../opencode/sessions/tree.ts'
import { type Store, withStore } from '../opencode/store.ts'
import { fs } from '../support/builtins.ts'
import { UserError } from '../support/errors.ts'
import { isFolder, isWithin, withTilde } from '../support/paths.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { oneLine } from '../support/text.ts'
import { runChange } from './change.ts'
import { applyEdits, savedEdits } from './edits/edits.ts'
import { placeProjects, undoProjects } from './edits/projects.ts'
import { openGuard } from './workspace/guard.ts'
import type { ChangeRequest, ChangeResult } from './workspace/workspace.ts'

/** Chosen sessions, or all in or under `from`. Paths are absolute. */
export type MoveRequest = ChangeRequest & { to: string } & ({ ids: readonly string[] } | { from: string })

export interface Move {
  session: Session
  to: string
}

type Destinations = Map<string, Destination>

function destinationsOf(store: Store, moves: Move[]): Destinations {
  return new Map([...new Set(moves.map(({ to }) => to))].map((folder) => [folder, destinationAt(store, folder)]))
}

/** A session that is in the folder already, but filed under another project, is not listed there either. */
function due(moves: Move[], destinations: Destinations): Move[] {
  return moves.filter(
    ({ session, to }) => to !== session.directory || destinations.get(to)?.projectId !== session.projectId,
  )
}

/** The real path of a folder that sessions are to be attached to. */
export function requireFolder(folder: string): string {
  if (isFolder(folder)) return fs.realpathSync(folder)
  throw new UserError(`There is no folder ${folder}; create it, or name one that exists.`)
}

function findMoves(store: Store, request: MoveRequest): Move[] {
  const to = requireFolder(request.to)
  const chosen = 'ids' in request ? requireSessions(store, request.ids) : sessionsUnder(store, request.from)

  const moves = new Map<string, Move>()
  for (const root of chosen) {
    if (moves.has(root.id)) continue
    const from = 'from' in request ? request.from : root.directory
    for (const session of treeIds(store, root.id).map((id) => requireSession(store, id))) {
      moves.set(session.id, { session: withCost(store, session), to: newDirectory(session.directory, from, to) })
    }
  }
  return [...moves.values()]
}

function sessionsUnder(store: Store, from: string): Session[] {
  const sessions = selectSessions(store, 'WHERE instr(directory, ?) = 1 ORDER BY time_created', from)
  const under = sessions.filter(({ directory }) => isWithin(directory, from))
  if (under.length > 0) return under
  throw new UserError(`No session is in or under ${from}; opencode-session move lists the folders that are missing.`)
}

/** A subfolder keeps its place where the new folder has it. A sub-agent that worked elsewhere stays, if it still can. */
function newDirectory(directory: string, from: string, to: string): string {
  if (!isWithin(directory, from)) return isFolder(directory) ? directory : to
  // With the new folder inside the old one, a second run would otherwise move them deeper still.
  if (isWithin(to, from) && isWithin(directory, to) && directory !== from) return directory
  const same = join(to, relative(from, directory))
  return isFolder(same) ? same : to
}

/** What a move would do, sub-agents included. It refuses what the move would refuse. */
export function planMove(request: MoveRequest): Promise<Move[]> {
  return withStore(request.store, async (store) => {
    const found = findMoves(store, request)
    const moves = due(found, destinationsOf(store, found))
    await (await openGuard(store, request)).require(
      moves.map(({ session }) => session),
      'move',
    )
    return moves
  })
}

export function move(request: MoveRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  return runChange(request, task, async (workspace) => {
    const { store, guard, host } = workspace
    const found = findMoves(store, request)
    const destinations = destinationsOf(store, found)
    await guard.require(
      due(found, destinations).map(({ session }) => session),
      'move',
    )
    // A running OpenCode has the last word. It is asked only about a move that is allowed, since it opens the folder.
    for (const destination of destinations.values())
      destination.projectId = (await host?.projectId(destination.directory)) ?? destination.projectId
    const moves = due(found, destinations)
    const place = oneLine(withTilde(request.to), 300)
    if (moves.length === 0) return { changeId: null, summary: `Nothing changed: already in ${place}.`, ids: [] }

    const edits = moves.map(({ session, to }) => {
      const { projectId = '', path = '' } = destinations.get(to) ?? {}
      const values = { directory: to, project_id: projectId, path, time_updated: session.updated }
      const set = Object.entries(values).filter(([column]) => hasSessionColumn(store, column))
      return { session, set: Object.fromEntries(set) }
    })
    let placedBy: number | undefined
    const made = await applyEdits(workspace, 'move', edits, (id) => {
      placeProjects(workspace, id, [...destinations.values()])
      placedBy = id
    }).catch((error) => {
      // With no session moved there is nothing to undo later.
      if (placedBy !== undefined && savedEdits(workspace, placedBy).length === 0) undoProjects(workspace, placedBy)
      throw error
    })

    const ids = new Set(made.ids)
    const tops = moves
      .map(({ session }) => session)
      .filter(({ id, parentId }) => ids.has(id) && !ids.has(parentId ?? ''))
    const subagents = andSubagents(ids.size - tops.length)
    return { ...made, summary: `Moved ${subject(tops)}${subagents} to ${place}.` }
  })
}
