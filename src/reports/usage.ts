import { messageIdsBetween } from '../store/activity.ts'
import { readMessages } from '../store/conversation.ts'
import { inScope, type ProjectScope, readProjects, scopeOf } from '../store/projects.ts'
import { type Store, withStore } from '../store/store.ts'
import { formatDate } from '../support/format.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { remembered } from './remembered.ts'
import {
  costliestFirst,
  groupSpend,
  isCopy,
  QUARTER,
  type Spend,
  type SpendEntry,
  type SpendRow,
  spendOf,
  totalSpend,
} from './spend.ts'
import { type SurveyedSession, surveyStore } from './survey.ts'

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
  return withStore(request.store, (store) => {
    const work = (): Promise<UsageReport> => addUp(store, { ...request, by }, task)
    return since === undefined && !scope ? remembered(store, `usage-by-${by}`, work) : work()
  })
}

async function addUp(
  store: Store,
  { by, since, scope }: UsageRequest & { by: Grouping },
  task: Task,
): Promise<UsageReport> {
  const surveyed = (await surveyStore(store, task)).sessions
  const inProject = scope ? surveyed.filter(({ session }) => inScope(scope, session)) : surveyed
  const sessions = since === undefined ? inProject : inProject.map((one) => spentSince(store, one, since))
  const usage = new Usage(store, sessions)
  return {
    by,
    since: since ?? null,
    project: scope?.directory ?? null,
    rows: usage.by(by),
    ...usage.totals(),
    problems: sessions.flatMap(({ summary }) => summary.problems),
  }
}

/** The quarter of an hour that `since` cuts through is read again, message by message. */
function spentSince(store: Store, { session, summary }: SurveyedSession, since: number): SurveyedSession {
  const spend = summary.spend.filter(({ time }) => time >= since)
  const cut = summary.spend.find(({ time }) => time < since && since < time + QUARTER)
  const ids = cut ? messageIdsBetween(store, session.id, since, cut.time + QUARTER) : []
  for (const message of readMessages(store, ids)) {
    const entry = spendOf(message)
    if (entry && !isCopy(message, session)) spend.push(entry)
  }
  return { session, summary: { ...summary, spend } }
}

/** The spend of some sessions, grouped in any of the ways. */
export class Usage {
  readonly #store: Store
  readonly #sessions: SurveyedSession[]
  readonly #conversation: SpendEntry[] = []
  readonly #compaction: SpendEntry[] = []
  #days: SpendRow[] | undefined

  constructor(store: Store, sessions: SurveyedSession[]) {
    this.#store = store
    this.#sessions = sessions
    for (const { summary } of sessions) {
      for (const entry of summary.spend) (entry.compaction ? this.#compaction : this.#conversation).push(entry)
    }
  }

  totals(): UsageTotals {
    const conversation = totalSpend(this.by('day'))
    const compaction = totalSpend(this.#compaction)
    return { conversation, compaction, total: totalSpend([conversation, compaction]) }
  }

  by(grouping: Grouping): SpendRow[] {
    switch (grouping) {
      case 'day':
        this.#days ??= byDay(this.#conversation)
        return this.#days
      case 'week':
        return groupSpend(this.by('day'), ({ key }) => mondayOf(key))
      case 'month':
        return groupSpend(this.by('day'), ({ key }) => key.replace(/-\d\d$/, ''))
      case 'project':
        return costliestFirst(this.#byProject())
      default:
        return costliestFirst(groupSpend(this.#conversation, (entry) => entry[grouping]))
    }
  }

  #byProject(): SpendRow[] {
    const projects = readProjects(this.#store)
    const entries = new Map<string, SpendEntry[]>()
    for (const { session, summary } of this.#sessions) {
      const { directory } = scopeOf(projects, session)
      const spent = entries.get(directory) ?? []
      for (const entry of summary.spend) if (!entry.compaction) spent.push(entry)
      if (spent.length > 0) entries.set(directory, spent)
    }
    return Array.from(entries, ([key, spent]) => ({ key, ...totalSpend(spent) }))
  }
}

export function byDay(entries: SpendEntry[]): SpendRow[] {
  // Neighbours mostly share a day, and finding a local date is slow.
  let day = { key: '', start: 0, end: 0 }
  const dayOf = ({ time }: SpendEntry): string => {
    if (time < day.start || !(time < day.end)) {
      const start = new Date(time).setHours(0, 0, 0, 0)
      day = { key: formatDate(time), start, end: new Date(time).setHours(24, 0, 0, 0) }
    }
    return day.key
  }
  return groupSpend(entries, dayOf).sort((a, b) => (a.key < b.key ? -1 : 1))
}

/** The local date so many days after another. */
export function daysAfter(date: string, days: number): string {
  const noon = new Date(`${date}T12:00`)
  return formatDate(noon.setDate(noon.getDate() + days))
}

function mondayOf(date: string): string {
  return daysAfter(date, -((new Date(`${date}T12:00`).getDay() + 6) % 7))
}
