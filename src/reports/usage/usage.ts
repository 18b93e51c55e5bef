import { readCache } from '../../cache/catch-up.ts'
import { FACTS } from '../../cache/facts.ts'
import { placeOf, type SpendCell, type SpendFilter, type SpendKey, selectSpend } from '../../cache/spend.ts'
import { readProblems, sessionTotals } from '../../cache/totals.ts'
import { checkPeriod } from '../../model/filter.ts'
import { oldestFirst } from '../../model/spend.ts'
import {
  inScope,
  type Placed,
  type ProjectScope,
  projectMatcher,
  readProjects,
  scopeOf,
} from '../../opencode/projects/projects.ts'
import { findSession } from '../../opencode/sessions/lookup.ts'
import { headFinder } from '../../opencode/sessions/tree.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { formatDate } from '../../support/format.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import {
  groupUsage,
  heaviestFirst,
  pricesFor,
  totalUsage,
  type Usage,
  type UsageRow,
  type UsedPrices,
  withEstimate,
} from './estimates.ts'

/** Those that give few enough rows for the report on the whole store to have them all. */
export const SUMMARY_GROUPINGS = ['day', 'week', 'month', 'project', 'model', 'agent'] as const
export const GROUPINGS = [...SUMMARY_GROUPINGS, 'session'] as const
export type Grouping = (typeof GROUPINGS)[number]

export interface UsageRequest {
  store: string
  by?: Grouping
  since?: number
  /** The first moment that is left out. */
  until?: number
  /** One project, or an absolute path to a folder of it. */
  scope?: ProjectScope | string
}

export interface UsageTotals {
  /** What the rows add up to: all but compaction. */
  conversation: Usage
  compaction: Usage
  total: Usage
}

export interface UsageReport extends UsageTotals {
  by: Grouping
  since: number | null
  until: number | null
  /** The directory of the one project that it covers. */
  project: string | null
  /** Periods run oldest first, keyed by local date (a week by its Monday); the rest run costliest first. */
  rows: UsageRow[]
  listPrices: UsedPrices
  /** Messages that could not be counted. */
  problems: string[]
}

function placeTest(store: Store, scope: UsageRequest['scope']): SpendFilter['place'] {
  if (typeof scope === 'string') return projectMatcher(store, scope)
  return scope && ((placed: Placed): boolean => inScope(scope, placed))
}

export function usageReport(request: UsageRequest, task: Task = UNWATCHED): Promise<UsageReport> {
  const { by = 'day', since, until, scope } = request
  checkPeriod(request)
  return withStore(request.store, (store) => {
    const place = placeTest(store, scope)
    return readCache(store, FACTS, { task }, (db) => {
      const { rowsBy, totals, prices } = readUsage(store, db, { since, until, place })
      return {
        by,
        since: since ?? null,
        until: until ?? null,
        project: typeof scope === 'string' ? scope : (scope?.directory ?? null),
        rows: rowsBy(by),
        ...totals,
        listPrices: prices,
        problems: readProblems(db, place),
      }
    })
  })
}

export interface UsageReading {
  totals: UsageTotals
  prices: UsedPrices
  /** Of conversation and compaction both. */
  cellsBy(key: SpendKey): (SpendCell & Usage)[]
  /** Of conversation alone. */
  rowsBy(grouping: Grouping): UsageRow[]
}

export function readUsage(store: Store, db: Database, filter?: SpendFilter): UsageReading {
  const spendBy = selectSpend(store, db, filter)
  const dated = spendBy('day')
  const prices = pricesFor(store, dated)
  const cellsBy: UsageReading['cellsBy'] = (key) =>
    (key === 'day' ? dated : spendBy(key)).map((cell) => withEstimate(cell, prices))
  const rows = (key: SpendKey, keyOf = (cell: SpendCell): string => cell.key): UsageRow[] =>
    groupUsage(
      cellsBy(key).filter(({ compaction }) => !compaction),
      keyOf,
    )

  const days = oldestFirst(rows('day'))
  const groupings: Record<Grouping, () => UsageRow[]> = {
    day: () => days,
    week: () => groupUsage(days, ({ key }) => mondayOf(key)),
    month: () => groupUsage(days, ({ key }) => key.replace(/-\d\d$/, '')),
    project() {
      const projects = readProjects(store)
      return heaviestFirst(rows('place', ({ key }) => scopeOf(projects, placeOf(key)).directory))
    },
    model: () => heaviestFirst(rows('day', ({ model }) => model)),
    agent: () => heaviestFirst(rows('agent')),
    session() {
      const headOf = headFinder(store, sessionTotals(db))
      const families = heaviestFirst(rows('session', ({ key }) => headOf(key)))
      return families.map((row) => ({ ...row, label: findSession(store, row.key)?.label ?? '' }))
    },
  }
  const [conversation, compaction] = [totalUsage(days), totalUsage(cellsBy('day').filter((cell) => cell.compaction))]
  return {
    totals: { conversation, compaction, total: totalUsage([conversation, compaction]) },
    prices,
    cellsBy,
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
