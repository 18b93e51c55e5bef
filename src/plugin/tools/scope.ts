import type { Session } from '../../store/model.ts'
import { inScope, type ProjectScope, readProjects, scopeOf } from '../../store/projects.ts'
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

/** Runs a tool that reads. It names the sessions that its reply draws on, for the permission check. */
export function readAs(
  { store: path, sessionId }: Caller,
  read: (viewpoint: Viewpoint) => Answer | Promise<Answer>,
): Promise<Reading> {
  return withStore(path, async (store) => {
    const caller = findSession(store, sessionId)
    if (!caller)
      throw new UserError(
        `This session is not in ${withTilde(store.path)}; set OPENCODE_DB to the store that OpenCode uses.`,
      )
    const project = scopeOf(readProjects(store), caller)
    const { text, sessions } = await read({ store, caller, project })
    const foreign = sessions.filter((session) => !inScope(project, session))
    return { text, foreignFolders: [...new Set(foreign.map(({ directory }) => directory))] }
  })
}

export interface Answer {
  text: string
  sessions: readonly Pick<Session, 'projectId' | 'directory'>[]
}

/** Checks ids and finds their projects, before a change. */
export function reach({ caller, ids }: { caller: Caller; ids: string[] }): Promise<Reading> {
  return readAs(caller, ({ store }) => ({ text: '', sessions: requireSessions(store, ids) }))
}

export function leftOutNote(count: number): string | false {
  return count > 0 && `Left out: ${plural(count, 'session')} in other projects; scope "all" includes them.`
}
