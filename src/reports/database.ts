import { dirname } from 'node:path'
import { hostProcesses } from '../changes/host/processes.ts'
import type { Generation } from '../store/model.ts'
import { type FileUsage, fileUsage } from '../store/pages.ts'
import { type Store, withStore } from '../store/store.ts'
import { freeSpace } from '../support/private-files.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { type Breakdown, breakdown } from './counts.ts'
import { headFinder, topSessions } from './families.ts'
import { type Machine, readMachine } from './machine/machine.ts'
import { type HostProcess, readProcess } from './machine/process.ts'
import { remembered } from './remembered.ts'
import { byProvider, type SpendRow } from './spend.ts'
import { type SurveyedSession, surveyStore } from './survey.ts'
import { GROUPINGS, type Grouping, Usage, type UsageTotals } from './usage.ts'

/** A top-level session together with its sub-agents. */
interface Family {
  id: string
  bytes: number
  messages: number
  cost: number
}

export type RankedSession = Family & { label: string }

export interface DatabaseReport extends FileUsage, Breakdown {
  path: string
  generation: Generation
  migrated: boolean
  diskFreeBytes: number
  /** `archived` counts top-level sessions only. */
  sessions: { topLevel: number; archived: number; subagents: number }
  messages: number
  span: { first: number; last: number } | null
  spend: UsageTotals
  usage: Record<Grouping, SpendRow[]>
  providers: SpendRow[]
  largest: RankedSession[]
  costliest: RankedSession[]
  /** Of these, `files` has the most touched. */
  fileCount: number
  /** Null where the system cannot tell. */
  processes: HostProcess[] | null
  machine: Machine
  problems: string[]
}

type OfTheMoment = keyof FileUsage | 'path' | 'generation' | 'migrated' | 'diskFreeBytes' | 'processes' | 'machine'

export function databaseReport(request: { store: string }, task: Task = UNWATCHED): Promise<DatabaseReport> {
  return withStore(request.store, async (store) => ({
    path: store.path,
    generation: store.generation,
    migrated: store.migrated,
    ...fileUsage(store),
    diskFreeBytes: freeSpace(dirname(store.path)),
    ...(await remembered(store, 'database', () => contents(store, task))),
    processes: hostProcesses(store.path)?.map(readProcess) ?? null,
    machine: readMachine(store.path),
  }))
}

async function contents(store: Store, task: Task): Promise<Omit<DatabaseReport, OfTheMoment>> {
  const { sessions, counts, fileCount } = await surveyStore(store, task)
  const usage = new Usage(store, sessions)
  const families = familiesOf(sessions)
  const all = [...families.values()]
  const grouped = Object.fromEntries(GROUPINGS.map((by) => [by, usage.by(by)])) as DatabaseReport['usage']
  return {
    sessions: {
      topLevel: families.size,
      archived: sessions.filter(({ session }) => session.archived && families.has(session.id)).length,
      subagents: sessions.length - families.size,
    },
    messages: all.reduce((sum, { messages }) => sum + messages, 0),
    span: spanOf(sessions),
    spend: usage.totals(),
    usage: grouped,
    providers: byProvider(grouped.model),
    largest: topSessions(store, all, ({ bytes }) => bytes),
    costliest: topSessions(store, all, ({ cost }) => cost),
    ...breakdown(counts),
    fileCount,
    problems: sessions.flatMap(({ summary }) => summary.problems),
  }
}

function familiesOf(sessions: SurveyedSession[]): Map<string, Family> {
  const headOf = headFinder(sessions.map(({ session }) => session))
  const families = new Map<string, Family>()
  for (const { session, summary } of sessions) {
    const id = headOf(session.id)
    const family = families.get(id) ?? { id, bytes: 0, messages: 0, cost: 0 }
    family.bytes += summary.bytes
    family.messages += summary.messages
    for (const { cost } of summary.spend) family.cost += cost
    families.set(id, family)
  }
  return families
}

function spanOf(sessions: SurveyedSession[]): DatabaseReport['span'] {
  if (sessions.length === 0) return null
  return {
    first: sessions.reduce((first, { session }) => Math.min(first, session.created), Infinity),
    last: sessions.reduce((last, { summary }) => Math.max(last, summary.last), 0),
  }
}
