import {
  costliestFirst,
  groupSpend,
  isCopy,
  oldestFirst,
  QUARTER,
  type Spend,
  type SpendRow,
  spendOf,
  totalSpend,
} from '../../model/spend.ts'
import { readMessages } from '../../opencode/messages/conversation.ts'
import { inScope, type Placed, type ProjectScope, readProjects, scopeOf } from '../../opencode/projects/projects.ts'
import { messageIdsBetween } from '../../opencode/sessions/activity.ts'
import { sessionVersions } from '../../opencode/sessions/versions.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { formatDate } from '../../support/format.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { inDollars, placedSpend } from '../cache/share.ts'
import { surveyStore } from '../cache/survey.ts'
import { type Axis, type Cell, Tally } from '../cache/tally.ts'
import { bundlesSince, readCells, readProblems } from '../cache/totals.ts'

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
  const isWanted = (placed: Placed): boolean => !scope || inScope(scope, placed)
  return withStore(request.store, (store) =>
    surveyStore(store, task, (cache) => {
      const cells = since === undefined ? readCells(cache) : cellsSince(store, cache, since)
      const usage = new Usage(store, cells.filter(isWanted))
      return {
        by,
        since: since ?? null,
        project: scope?.directory ?? null,
        rows: usage.by(by),
        ...usage.totals(),
        problems: readProblems(cache)
          .filter(isWanted)
          .map(({ problem }) => problem),
      }
    }),
  )
}

/** The quarter of an hour that `since` cuts through is read again, message by message. */
function cellsSince(store: Store, cache: Database, since: number): Cell[] {
  const tally = new Tally()
  for (const { sessions, spend } of bundlesSince(cache, since)) {
    for (const entry of spend) if (entry.time >= since) tally.add(entry)
    const cut = spend.find(({ time }) => time < since && since < time + QUARTER)
    if (!cut) continue
    for (const session of sessionVersions(store, sessions)) {
      for (const message of readMessages(store, messageIdsBetween(store, session.id, since, cut.time + QUARTER))) {
        const entry = spendOf(message)
        if (entry && !isCopy(message, session)) tally.add(placedSpend(entry, session))
      }
    }
  }
  return tally.cells()
}

/** The spend of some places, grouped in any of the ways. */
export class Usage {
  readonly #store: Store
  readonly #cells: Map<Axis, Cell[]>
  readonly #days: SpendRow[]

  constructor(store: Store, cells: Cell[]) {
    this.#store = store
    this.#cells = Map.groupBy(cells, ({ axis }) => axis)
    this.#days = oldestFirst(this.#along('day'))
  }

  totals(): UsageTotals {
    const conversation = totalSpend(this.#days)
    const compaction = totalSpend(this.#along('compaction'))
    return { conversation, compaction, total: totalSpend([conversation, compaction]) }
  }

  by(grouping: Grouping): SpendRow[] {
    switch (grouping) {
      case 'day':
        return this.#days
      case 'week':
        return groupSpend(this.#days, ({ key }) => mondayOf(key))
      case 'month':
        return groupSpend(this.#days, ({ key }) => key.replace(/-\d\d$/, ''))
      case 'project': {
        const projects = readProjects(this.#store)
        return costliestFirst(this.#along('model', (cell) => scopeOf(projects, cell).directory))
      }
      default:
        return costliestFirst(this.#along(grouping))
    }
  }

  #along(axis: Axis, keyOf = ({ key }: Cell): string => key): SpendRow[] {
    return groupSpend(this.#cells.get(axis) ?? [], keyOf).map((row) => ({ ...row, cost: inDollars(row.cost) }))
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
