import { type DiffTotals, recordedDiff } from '../store/activity.ts'
import { readMessages } from '../store/conversation.ts'
import type { Session, SessionDetails, Todo, Tokens } from '../store/model.ts'
import { readProjects, scopeOf } from '../store/projects.ts'
import { findSession, requireSession, sessionDetails } from '../store/sessions.ts'
import { type Store, withStore } from '../store/store.ts'
import { treeIds } from '../store/tree.ts'
import { MINUTE } from '../support/format.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { type Breakdown, breakdown } from './counts.ts'
import { type Activity, readSession } from './session-reading.ts'
import {
  byDay,
  byProvider,
  costliestFirst,
  groupSpend,
  type Spend,
  type SpendRow,
  spendOf,
  totalSpend,
} from './spend.ts'

type Paid = Pick<Spend, 'cost' | 'tokens'>

export interface SessionStats extends Omit<Session, 'cost'>, Omit<SessionDetails, 'tokens'>, Breakdown {
  project: string
  /** When it was last compacted. */
  compacted: number | null
  bytes: number
  messages: number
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
  return withStore(path, (store) => store.db.transaction(() => statsOf(store, requireSession(store, id), task)))
}

function statsOf(store: Store, session: Session, task: Task): SessionStats {
  const { cost, ...identity } = session
  const { tokens, ...details } = sessionDetails(store, session.id)
  const read = readSession(store, session, task)
  const times = read.times.sort((a, b) => a - b)
  const gaps = times.slice(1).map((time, index) => time - (times[index] ?? time))
  const models = costliestFirst(groupSpend(read.spend, ({ model }) => model))

  // Only v2 marks a fork, and only v2 leaves the copies out of its row.
  const own = ownSpend({ cost, tokens }, totalSpend(read.spend), totalSpend(details.forkOf ? [] : read.copiedSpend))
  const subagents = treeIds(store, session.id).slice(1)
  const family = totalSpend([{ steps: 0, ...own }, ...subagents.map((member) => subagentSpend(store, member))])

  return {
    ...identity,
    ...details,
    project: scopeOf(readProjects(store), session).name,
    compacted: read.compacted,
    bytes: read.bytes,
    messages: read.messages,
    subagents: subagents.length,
    spanMs: gaps.reduce((sum, gap) => sum + gap, 0),
    activeMs: gaps.reduce((sum, gap) => sum + Math.min(gap, LONGEST_GAP), 0),
    own,
    withSubagents: { cost: family.cost, tokens: family.tokens },
    activity: read.activity,
    days: byDay(read.spend),
    models,
    providers: byProvider(models),
    ...breakdown(read.counts),
    diff: { files: read.counts.fileChange.size, ...read.lines },
    recordedDiff: recordedDiff(store, session.id),
    todos: store.dialect.todos(session.id),
    problems: read.problems,
  }
}

/** A session's row also holds spend whose messages are gone, while the rows of old releases hold none. */
function ownSpend(row: Paid, messages: Paid, copiesInRow: Paid): Paid {
  const tokens = (kind: keyof Tokens): number =>
    Math.max(messages.tokens[kind], row.tokens[kind] - copiesInRow.tokens[kind])
  return {
    cost: Math.max(messages.cost, row.cost - copiesInRow.cost),
    tokens: {
      input: tokens('input'),
      output: tokens('output'),
      reasoning: tokens('reasoning'),
      cacheRead: tokens('cacheRead'),
      cacheWrite: tokens('cacheWrite'),
    },
  }
}

function subagentSpend(store: Store, id: string): Spend {
  if (store.schema.has(store.dialect.sessionTable, 'cost')) {
    return { steps: 0, cost: findSession(store, id)?.cost ?? 0, tokens: sessionDetails(store, id).tokens }
  }
  const entries = Array.from(readMessages(store, store.dialect.messageIds(id)), spendOf)
  return totalSpend(entries.filter((entry) => entry !== null))
}
