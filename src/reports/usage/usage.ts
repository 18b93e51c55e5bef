import { readCache } from '../../cache/catch-up.ts'
import { FACTS } from '../../cache/facts.ts'
import { placeOf, type SpendFilter, selectSpend } from '../../cache/spend.ts'
import { readProblems } from '../../cache/totals.ts'
import { costliestFirst, groupSpend, oldestFirst, type Spend, type SpendRow, totalSpend } from '../../model/spend.ts'
import { inScope, type Placed, type ProjectScope, readProjects, scopeOf } from '../../opencode/projects/projects.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { formatDate } from '../../support/format.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'

export const GROUPINGS = ['day', 'week', 'month', 'project', 'model', 'agent'] as const
export type Grouping = (typeof GROUPINGS)[number]

export interface UsageRequest {
  store: string
  by?: Grouping
  since?: number
  scope?: ProjectScope
}

export interface UsageTotals {
  /** What the rows add up to: all but compaction. */
  conversation: Spend
  compaction: Spend
  total: Spend
}

export interface UsageReport extends UsageTotals {
  by: Grouping
  since: number | null
  /** The directory of the one project that it covers. */
  project: string | null
  /** Periods run oldest first, keyed by local date (a week by its Monday); the rest run costliest first. */
  rows: SpendRow[]
  /** Messages that could not be counted. */
  problems: string[]
}

export function usageReport(request: UsageRequest, task: Task = UNWATCHED): Promise<UsageReport> {
  const { by = 'day', since, scope } = request
  const place = scope && ((placed: Placed): boolean => inScope(scope, placed))
  return withStore(request.store, (store) =>
    readCache(store, FACTS, { task }, (db) => {
      const { rowsBy, totals } = readUsage(store, db, { since, place })
      const project = scope?.directory ?? null
      return { by, since: since ?? null, project, rows: rowsBy(by), ...totals, problems: readProblems(db, place) }
    }),
  )
}

export function readUsage(
  store: Store,
  db: Database,
  filter?: SpendFilter,
): { totals: UsageTotals; rowsBy: (grouping: Grouping) => SpendRow[] } {
  const spendBy = selectSpend(store, db, filter)
  const days = oldestFirst(spendBy('day'))
  const groupings: Record<Grouping, () => SpendRow[]> = {
    day: () => days,
    week: () => groupSpend(days, ({ key }) => mondayOf(key)),
    month: () => groupSpend(days, ({ key }) => key.replace(/-\d\d$/, '')),
    project() {
      const projects = readProjects(store)
      return costliestFirst(groupSpend(spendBy('place'), ({ key }) => scopeOf(projects, placeOf(key)).directory))
    },
    model: () => costliestFirst(spendBy('model')),
    agent: () => costliestFirst(spendBy('agent')),
  }
  const [conversation, compaction] = [totalSpend(days), totalSpend(spendBy('all', 'compaction'))]
  return {
    totals: { conversation, compaction, total: totalSpend([conversation, compaction]) },
    rowsBy: (grouping) => groupings[grouping](),
  }
}

/** The local date so many days after another. */
export function daysAfter(date: string, days: number): string {
  const noon = new Date(`${date}T12:00`)
  return formatDate(noon.setDate(noon.getDate() + days))
}

function mondayOf(date: string): string {
  return daysAfter(date, -((new Date(`${date}T12:00`).getDay() + 6) % 7))
}
