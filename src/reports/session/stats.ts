import { type Breakdown, breakdown } from '../../model/counts.ts'
import type { Session, SessionDetails, Todo } from '../../model/session.ts'
import { byDay, byProvider, costliestFirst, groupSpend, type Paid, type SpendRow } from '../../model/spend.ts'
import { readProjects, scopeOf } from '../../opencode/projects/projects.ts'
import { type DiffTotals, recordedDiff } from '../../opencode/sessions/activity.ts'
import { ownSpend } from '../../opencode/sessions/cost.ts'
import { requireSession, sessionDetails } from '../../opencode/sessions/lookup.ts'
import { treeIds } from '../../opencode/sessions/tree.ts'
import { type Store, withStore } from '../../opencode/store.ts'
import { MINUTE } from '../../support/format.ts'
import { type Task, UNWATCHED } from '../../support/task.ts'
import { type Activity, readSession } from './reading.ts'

export interface SessionStats extends Omit<Session, 'cost'>, SessionDetails, Breakdown {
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
  own: Paid
  withSubagents: Paid
  activity: Activity
  days: SpendRow[]
  models: SpendRow[]
  providers: SpendRow[]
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
  const models = costliestFirst(groupSpend(read.spend, ({ model }) => model))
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
    own: ownSpend(store, [session.id]),
    withSubagents: ownSpend(store, [session.id, ...subagents]),
    activity: read.activity,
    days: byDay(read.spend),
    models,
    providers: byProvider(models),
    ...breakdown(read.counts, files),
    diff: { files: files.filter(({ changes }) => changes > 0).length, ...read.lines },
    recordedDiff: recordedDiff(store, session.id),
    todos: store.reader.todos(session.id),
    problems: read.problems,
  }
}
