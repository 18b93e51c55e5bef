import { dirname } from 'node:path'
import { readCache } from '../../cache/catch-up.ts'
import { FACTS } from '../../cache/facts.ts'
import { busiestFiles, readProblems, readSpan, sessionTotals, totalCounts } from '../../cache/totals.ts'
import { type Breakdown, breakdown } from '../../model/counts.ts'
import { describeFormat, type StoreFormat } from '../../opencode/describe.ts'
import { type FileUsage, fileUsage } from '../../opencode/rows/sizes.ts'
import { headFinder } from '../../opencode/sessions/tree.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { freeSpace } from '../../support/private-files.ts'
import { hostProcesses } from '../../support/processes.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { type HostProcess, type Machine, readMachine, readProcess } from '../machine/machine.ts'
import { labelled, RANKED } from '../summaries.ts'
import { byProvider, type UsageRow, type UsedPrices } from '../usage/estimates.ts'
import { readUsage, SUMMARY_GROUPINGS, type UsageTotals } from '../usage/usage.ts'

/** A top-level session together with its sub-agents. */
interface Family {
  id: string
  bytes: number
  messages: number
  cost: number
}

type Figure = Exclude<keyof Family, 'id'>

export type RankedSession = Family & { label: string }

export interface DatabaseReport extends StoreFormat, FileUsage, Breakdown {
  path: string
  diskFreeBytes: number
  /** `archived` counts top-level sessions only. */
  sessions: { topLevel: number; archived: number; subagents: number }
  messages: number
  span: { first: number; last: number } | null
  spend: UsageTotals
  usage: Record<(typeof SUMMARY_GROUPINGS)[number], UsageRow[]>
  providers: UsageRow[]
  listPrices: UsedPrices
  largest: RankedSession[]
  costliest: RankedSession[]
  /** Of these, `files` has the most touched. */
  fileCount: number
  /** Null where the system cannot tell. */
  processes: HostProcess[] | null
  machine: Machine
  problems: string[]
}

type OfTheMoment = keyof FileUsage | 'path' | keyof StoreFormat | 'diskFreeBytes' | 'processes' | 'machine'

export function databaseReport(request: { store: string }, task: Task = UNWATCHED): Promise<DatabaseReport> {
  return withStore(request.store, async (store) => ({
    path: store.path,
    ...describeFormat(store),
    ...fileUsage(store),
    diskFreeBytes: freeSpace(dirname(store.path)),
    ...(await readCache(store, FACTS, { task }, (db) => contents(store, db))),
    processes: hostProcesses(store.path)?.map(readProcess) ?? null,
    machine: readMachine(store.path),
  }))
}

const BUSIEST_FILES = 20

function contents(store: Store, db: Database): Omit<DatabaseReport, OfTheMoment> {
  const sessions = sessionTotals(db)
  const headOf = headFinder(store, sessions)
  const families = Array.from(
    Map.groupBy(sessions, ({ id }) => headOf(id)),
    ([id, members]): Family => {
      const sum = (figure: Figure): number => members.reduce((total, member) => total + member[figure], 0)
      return { id, bytes: sum('bytes'), messages: sum('messages'), cost: sum('cost') }
    },
  )
  const ranked = (figure: Figure): RankedSession[] => {
    const sorted = families
      .filter((family) => family[figure] > 0)
      .sort((a, b) => b[figure] - a[figure] || (a.id < b.id ? -1 : 1))
    return labelled(store, sorted.slice(0, RANKED))
  }

  const { totals, rowsBy, prices } = readUsage(store, db)
  const usage = Object.fromEntries(SUMMARY_GROUPINGS.map((by) => [by, rowsBy(by)])) as DatabaseReport['usage']
  const { files, fileCount } = busiestFiles(db, BUSIEST_FILES)
  return {
    sessions: {
      topLevel: families.length,
      archived: sessions.filter(({ id, archived }) => archived && headOf(id) === id).length,
      subagents: sessions.length - families.length,
    },
    messages: sessions.reduce((sum, { messages }) => sum + messages, 0),
    span: readSpan(db),
    spend: totals,
    usage,
    providers: byProvider(usage.model),
    listPrices: prices,
    largest: ranked('bytes'),
    costliest: ranked('cost'),
    ...breakdown(totalCounts(db), files),
    fileCount,
    problems: readProblems(db),
  }
}
