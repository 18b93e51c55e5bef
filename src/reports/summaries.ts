// Sessions as lists and rankings show them.

import { type TodoCount, todoCounts } from '../cache/todo-counts.ts'
import type { Session } from '../model/session.ts'
import { readProjects, scopeOf } from '../opencode/projects/projects.ts'
import { withCost } from '../opencode/sessions/cost.ts'
import { findSession, sessionDetails } from '../opencode/sessions/lookup.ts'
import type { Store } from '../opencode/store.ts'
import { isFolder } from '../support/paths.ts'

export interface SessionSummary extends Session {
  project: string
  /** Its directory no longer exists. */
  missing: boolean
  agent: string | null
  model: string | null
  messages: number
  todos: TodoCount
}

/** Adds what a full listing shows. */
export async function summarize(store: Store, sessions: readonly Session[]): Promise<SessionSummary[]> {
  const projects = readProjects(store)
  const todos = await todoCounts(
    store,
    sessions.map(({ id }) => id),
  )
  return store.transaction(() =>
    sessions.map((session) => {
      const { agent, model } = sessionDetails(store, session.id)
      const messages = store.reader.messageCount(session.id)
      const project = scopeOf(projects, session).name
      return {
        ...withCost(store, session),
        project,
        missing: !isFolder(session.directory),
        agent,
        model,
        messages,
        todos: todos.get(session.id) ?? { done: 0, total: 0 },
      }
    }),
  )
}

/** How many sessions a report ranks. */
export const RANKED = 10

export function labelled<Item extends { id: string }>(store: Store, items: Item[]): (Item & { label: string })[] {
  return items.map((item) => ({ ...item, label: findSession(store, item.id)?.label ?? '' }))
}
