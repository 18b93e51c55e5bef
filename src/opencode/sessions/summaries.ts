import { join } from 'node:path'
import type { Session } from '../../model/session.ts'
import { fs } from '../../support/builtins.ts'
import { type Fields, fields, list, number, parseJson } from '../../support/narrow.ts'
import { cacheDir, isFolder } from '../../support/paths.ts'
import { writePrivate } from '../../support/private-files.ts'
import { readProjects, scopeOf } from '../projects/projects.ts'
import type { Store } from '../store.ts'
import { withCost } from './cost.ts'
import { sessionDetails } from './lookup.ts'
import { sessionStamp } from './versions.ts'

export interface SessionSummary extends Session {
  project: string
  /** Its directory no longer exists. */
  missing: boolean
  agent: string | null
  model: string | null
  messages: number
  todos: { done: number; total: number }
}

/** Adds what a full listing shows. */
export function summarize(store: Store, sessions: readonly Session[]): SessionSummary[] {
  const projects = readProjects(store)
  const todos = new TodoCounts(store)
  const summaries = store.transaction(() =>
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
        todos: todos.of(session.id, `${session.updated}:${messages}`),
      }
    }),
  )
  todos.save()
  return summaries
}

/** On v2, finding a session's todos can mean reading all of it, so the counts are cached. They hold no text. */
class TodoCounts {
  readonly #store: Store
  readonly #file: string
  readonly #cached: Fields
  #changed = false

  constructor(store: Store) {
    this.#store = store
    this.#file = join(cacheDir(store.path), 'todo-counts.json')
    this.#cached = fs.existsSync(this.#file) ? fields(parseJson(fs.readFileSync(this.#file, 'utf8'))) : {}
  }

  of(id: string, version: string): SessionSummary['todos'] {
    // v1 has a table of todos, which is quick to read, and its older releases count no writes to tell a change by.
    if (this.#store.generation === 'v1') return this.#count(id)
    const stamp = `${sessionStamp(this.#store, id)}:${version}`
    const [cachedStamp, done, total] = list(this.#cached[id])
    if (cachedStamp === stamp) return { done: number(done), total: number(total) }

    const counts = this.#count(id)
    this.#cached[id] = [stamp, counts.done, counts.total]
    this.#changed = true
    return counts
  }

  #count(id: string): SessionSummary['todos'] {
    const todos = this.#store.reader.todos(id)
    return { done: todos.filter(({ status }) => status === 'completed').length, total: todos.length }
  }

  save(): void {
    try {
      if (this.#changed) writePrivate(this.#file, JSON.stringify(this.#cached))
    } catch {
      // A list must work on a full or read-only disk.
    }
  }
}
