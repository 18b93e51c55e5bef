import { type Breakdown, breakdown } from '../../model/counts.ts'
import type { Session, SessionDetails, Todo } from '../../model/session.ts'
import { byDay, type Paid, type SpendEntry, type SpendRow } from '../../model/spend.ts'
import { readProjects, scopeOf } from '../../opencode/projects/projects.ts'
import { type DiffTotals, recordedDiff } from '../../opencode/sessions/activity.ts'
import { ownSpend } from '../../opencode/sessions/cost.ts'
import { requireSession, requireSessions, sessionDetails } from '../../opencode/sessions/lookup.ts'
import { treeIds } from '../../opencode/sessions/tree.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import { MINUTE } from '../../support/format.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import {
  byProvider,
  groupUsage,
  heaviestFirst,
  isUnpaid,
  pricesFor,
  totalUsage,
  type Usage,
  type UsageRow,
  type UsedPrices,
  withEstimate,
} from '../usage/estimates.ts'
import { type Activity, readSession } from './reading.ts'

type Estimated = Paid & Pick<Usage, 'estimatedCost' | 'unpricedTokens'>

interface SpendFigures {
  own: Estimated
  withSubagents: Estimated
  days: SpendRow[]
  models: UsageRow[]
  providers: UsageRow[]
  listPrices: UsedPrices
}

export interface SessionStats extends Omit<Session, 'cost'>, SessionDetails, Breakdown, SpendFigures {
  project: string
  /** When it was last compacted. */
  compacted: number | null
  bytes: number
  messages: number
  /** Messages that wait to be handed to the model. No other figure counts them. */
  queued: number
  subagents: number
  spanMs: number
  /** The span, with every gap over five minutes counted as five. */
  activeMs: number
  activity: Activity
  /** What its tools changed. */
  diff: DiffTotals
  recordedDiff: DiffTotals | null
  todos: Todo[]
  problems: string[]
}

const LONGEST_GAP = 5 * MINUTE

export function sessionStats(
  { store: path, id }: { store: string; id: string },
  task: Task = UNWATCHED,
): Promise<SessionStats> {
  return withStore(path, (store) => store.transaction(() => statsOf(store, requireSession(store, id), task)))
}

function statsOf(store: Store, session: Session, task: Task): SessionStats {
  const { cost: _, ...identity } = session
  const details = sessionDetails(store, session.id)
  const read = readSession(store, session, task)
  const times = read.times.sort((a, b) => a - b)
  const gaps = times.slice(1).map((time, index) => time - (times[index] ?? time))
  const files = [...read.files.values()]
  const subagents = treeIds(store, session.id).slice(1)

  return {
    ...identity,
    ...details,
    project: scopeOf(readProjects(store), session).name,
    compacted: read.compacted,
    bytes: read.bytes,
    messages: read.messages,
    queued: store.reader.queuedIds(session.id).length,
    subagents: subagents.length,
    spanMs: gaps.reduce((sum, gap) => sum + gap, 0),
    activeMs: gaps.reduce((sum, gap) => sum + Math.min(gap, LONGEST_GAP), 0),
    ...spendFigures(store, [session.id, ...subagents], read.spend, task),
    activity: read.activity,
    ...breakdown(read.counts, files),
    diff: { files: files.filter(({ changes }) => changes > 0).length, ...read.lines },
    recordedDiff: recordedDiff(store, session.id),
    todos: store.reader.todos(session.id),
    problems: read.problems,
  }
}

/** `ownSteps` are those of the first session of the tree. */
function spendFigures(store: Store, tree: string[], ownSteps: SpendEntry[], task: Task): SpendFigures {
  const subagents = tree.slice(1)
  // The rows of sub-agents tell what they cost, so their messages are read only for an estimate.
  const isEstimated = ownSteps.some(isUnpaid) || subagents.some((id) => isUnpaid(ownSpend(store, [id])))
  const toRead = requireSessions(store, isEstimated ? subagents : [])
  const allSteps = [...ownSteps, ...toRead.flatMap((subagent) => readSession(store, subagent, task).spend)]
  const listPrices = pricesFor(store, allSteps)
  const all = allSteps.map((step) => withEstimate(step, listPrices))
  const own = all.slice(0, ownSteps.length)
  const estimated = (ids: string[], steps: Usage[]): Estimated => {
    const { estimatedCost, unpricedTokens } = totalUsage(steps)
    return { ...ownSpend(store, ids), estimatedCost, unpricedTokens }
  }
  const models = heaviestFirst(groupUsage(own, ({ model }) => model))
  return {
    own: estimated(tree.slice(0, 1), own),
    withSubagents: estimated(tree, all),
    days: byDay(ownSteps),
    models,
    providers: byProvider(models),
    listPrices,
  }
}
