import { dirname } from 'node:path'
import type { Generation } from '../../model/session.ts'
import { byProvider, type SpendRow } from '../../model/spend.ts'
import { type FileUsage, fileUsage } from '../../opencode/rows/sizes.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { freeSpace } from '../../support/private-files.ts'
import { hostProcesses } from '../../support/processes.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { inDollars } from '../cache/share.ts'
import { surveyStore } from '../cache/survey.ts'
import { highest, nameCount, readCells, readCounts, readProblems, readSpan } from '../cache/totals.ts'
import { type Breakdown, breakdown } from '../counts.ts'
import { type Machine, readMachine } from '../machine/machine.ts'
import { type HostProcess, readProcess } from '../machine/process.ts'
import { labelled, RANKED } from '../ranked.ts'
import { GROUPINGS, type Grouping, Usage, type UsageTotals } from '../usage/usage.ts'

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
    ...(await surveyStore(store, task, (cache) => contents(store, cache))),
    processes: hostProcesses(store.path)?.map(readProcess) ?? null,
    machine: readMachine(store.path),
  }))
}

const BUSIEST_FILES = 20

function contents(store: Store, cache: Database): Omit<DatabaseReport, OfTheMoment> {
  const files = highest(cache, 'fileTouch', BUSIEST_FILES)
  const largest = highest(cache, 'familyBytes', RANKED)
  const costliest = highest(cache, 'familyCost', RANKED)
  const counts = readCounts(cache, { files, families: [...largest, ...costliest] })
  const family = (id: string): Family => ({
    id,
    bytes: counts.familyBytes.get(id) ?? 0,
    messages: counts.familyMessages.get(id) ?? 0,
    cost: inDollars(counts.familyCost.get(id) ?? 0),
  })
  const sessions = (kind: string): number => counts.session.get(kind) ?? 0

  const usage = new Usage(store, readCells(cache))
  const grouped = Object.fromEntries(GROUPINGS.map((by) => [by, usage.by(by)])) as DatabaseReport['usage']
  return {
    sessions: {
      topLevel: sessions('working') + sessions('archived'),
      archived: sessions('archived'),
      subagents: sessions('subagent'),
    },
    messages: [...counts.message.values()].reduce((sum, count) => sum + count, 0),
    span: readSpan(cache),
    spend: usage.totals(),
    usage: grouped,
    providers: byProvider(grouped.model),
    largest: labelled(store, largest.map(family)),
    costliest: labelled(store, costliest.map(family)),
    ...breakdown(counts),
    fileCount: nameCount(cache, 'fileTouch'),
    problems: readProblems(cache).map(({ problem }) => problem),
  }
}
