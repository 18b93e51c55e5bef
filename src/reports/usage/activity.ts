// What was done in a span of time and what it cost, with the sessions behind every figure.
import { readCache } from '../../cache/catch-up.ts'
import { FACTS } from '../../cache/facts.ts'
import { filesChangedBetween } from '../../cache/file-uses.ts'
import { readProblems, sessionTotals } from '../../cache/totals.ts'
import { oldestFirst } from '../../model/spend.ts'
import { readProjects, scopeOf } from '../../opencode/projects/projects.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import { headFinder } from '../../opencode/sessions/tree.ts'
import { withStore } from '../../opencode/store.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { heaviestFirst, totalUsage, type Usage, type UsageRow, type UsedPrices } from './estimates.ts'
import { readUsage } from './usage.ts'

/** A day, a project, a model or a session. Sub-agents and compaction count with the session that they worked for. */
export interface ActivityPart extends UsageRow {
  sessionIds: string[]
}

export interface ActivitySession extends ActivityPart {
  label: string
  /** How many different files were changed. */
  files: number
}

export interface ActivityProject extends ActivitySession {
  sessions: ActivitySession[]
}

export interface Activity {
  total: Usage
  sessionIds: string[]
  files: number
  /** Those with any work, oldest first. */
  days: ActivityPart[]
  /** Keyed by directory. */
  projects: ActivityProject[]
  models: ActivityPart[]
  listPrices: UsedPrices
  problems: string[]
}

export interface ActivityRequest {
  store: string
  since: number
  /** The first moment that is left out. */
  until: number
}

export function activityReport(
  { store: path, since, until }: ActivityRequest,
  task: Task = UNWATCHED,
): Promise<Activity> {
  return withStore(path, (store) =>
    readCache(store, FACTS, { task }, (db) => {
      const { cellsBy, prices } = readUsage(store, db, { since, until })
      const headOf = headFinder(store, sessionTotals(db))
      const cells = cellsBy('sessionDay').map((cell) => {
        const [day = '', id = ''] = cell.key.split(/ (.*)/s)
        return { ...cell, day, id: headOf(id) }
      })
      const partsBy = (field: 'day' | 'model' | 'id'): ActivityPart[] =>
        Array.from(
          Map.groupBy(cells, (cell) => cell[field]),
          ([key, own]) => ({ key, ...totalUsage(own), sessionIds: [...new Set(own.map(({ id }) => id))] }),
        )

      const changes = Map.groupBy(filesChangedBetween(db, since, until), ({ sessionId }) => headOf(sessionId))
      const countFiles = (ids: string[]): number =>
        new Set(ids.flatMap((id) => changes.get(id) ?? []).map((change) => change.path)).size

      const known = readProjects(store)
      const sessions = heaviestFirst(partsBy('id')).flatMap((part) => {
        const session = findSession(store, part.key)
        if (!session) return []
        const row: ActivitySession = { ...part, label: session.label, files: countFiles(part.sessionIds) }
        return { row, project: scopeOf(known, session) }
      })
      const projects = Array.from(
        Map.groupBy(sessions, ({ project }) => project.directory),
        ([key, own]): ActivityProject => {
          const rows = own.map(({ row }) => row)
          const sessionIds = rows.map((row) => row.key)
          const label = own[0]?.project.name ?? key
          return { key, label, ...totalUsage(rows), sessionIds, files: countFiles(sessionIds), sessions: rows }
        },
      )
      const sessionIds = sessions.map(({ row }) => row.key)
      return {
        total: totalUsage(cells),
        sessionIds,
        files: countFiles(sessionIds),
        days: oldestFirst(partsBy('day')),
        projects: heaviestFirst(projects),
        models: heaviestFirst(partsBy('model')),
        listPrices: prices,
        problems: readProblems(db),
      }
    }),
  )
}
