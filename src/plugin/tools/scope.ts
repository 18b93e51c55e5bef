import type { Session } from '../../model/session.ts'
import { inScope, type Placed, type ProjectScope, readProjects, scopeOf } from '../../opencode/projects/projects.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import { UserError } from '../../support/errors.ts'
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

/** It gives no count, which would tell of other projects before the host has allowed that. */
export const OWN_PROJECT_NOTE = 'Only this project was looked at; scope "all" includes any others.'
