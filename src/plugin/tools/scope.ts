import type { Session } from '../../store/model.ts'
import { countOutside, inScope, type Placed, type ProjectScope, readProjects, scopeOf } from '../../store/projects.ts'
import { findSession, requireSessions } from '../../store/sessions.ts'
import { type Store, withStore } from '../../store/store.ts'
import { UserError } from '../../support/errors.ts'
import { plural } from '../../support/format.ts'
import { withTilde } from '../../support/paths.ts'
import type { Caller } from '../call.ts'
import type { Reading } from './reply.ts'

/** The store as one calling session sees it. */
export interface Viewpoint {
  store: Store
  caller: Session
  project: ProjectScope
}

export interface Answer {
  text: string
  /** The sessions that it draws on, for the permission check. */
  sessions: readonly Placed[]
}

/** Runs a tool that reads. */
export function readAs<Result extends Answer>(
  { store: path, sessionId }: Caller,
  read: (viewpoint: Viewpoint) => Result | Promise<Result>,
): Promise<Omit<Result, 'sessions'> & Pick<Reading, 'foreignFolders'>> {
  return withStore(path, async (store) => {
    const caller = findSession(store, sessionId)
    if (!caller)
      throw new UserError(
        `This session is not in ${withTilde(store.path)}; set OPENCODE_DB to the store that OpenCode uses.`,
      )
    const project = scopeOf(readProjects(store), caller)
    const { sessions, ...answer } = await read({ store, caller, project })
    const foreign = sessions.filter((session) => !inScope(project, session))
    return { ...answer, foreignFolders: [...new Set(foreign.map(({ directory }) => directory))] }
  })
}

/** Checks ids and finds their projects, before a change. */
export function reach({ caller, ids }: { caller: Caller; ids: string[] }): Promise<Reading> {
  return readAs(caller, ({ store }) => ({ text: '', sessions: requireSessions(store, ids) }))
}

/** For a tool that looks at no other project unless asked. */
export function outsideScopeNote({ store, project }: Viewpoint): string | false {
  return leftOutNote(countOutside(store, project))
}

export function leftOutNote(count: number): string | false {
  return count > 0 && `Left out: ${plural(count, 'session')} in other projects; scope "all" includes them.`
}
