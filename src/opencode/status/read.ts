// What sessions are doing: the store's marks, confirmed or corrected by every host that can be asked.
import { type LiveStatus, liveStatus, type Statuses } from '../../model/status.ts'
import { fields } from '../../support/narrow.ts'
import { hostProcesses, startTime } from '../../support/processes.ts'
import type { Adapter } from '../adapter.ts'
import { askUntilItFails, type Endpoint, endpointsServing } from '../api/endpoint.ts'
import { internals } from '../internals.ts'
import { findSession, missingIds } from '../sessions/lookup.ts'
import { ancestorIds } from '../sessions/tree.ts'
import type { Store } from '../store.ts'
import { awaitsAnswer, type HostWork, type Marks, type OpenTurn } from './source.ts'

/** For a list, which a hung host must not hold up for long. */
export const BRIEFLY = { patience: 500 }

export interface StatusOptions {
  /** How long to wait for each answer of a host, in milliseconds. */
  patience?: number
  /** By process id, the folders that a host is known to have open. */
  openFolders?: ReadonlyMap<number, ReadonlySet<string>>
}

export interface StatusReading {
  statuses: Statuses
  /** Sessions shown as running on the store's word alone, as their host gave no answer. They may be waiting. */
  unconfirmed: string[]
}

export const UNCONFIRMED_NOTE =
  'An OpenCode did not answer, or cannot be asked, so a session shown as running may be waiting for permission.'

/** A process's start is known only to about this. */
const START_SLACK_MS = 1000

interface Turn extends OpenTurn {
  adapter: Adapter
}

/** The side of a reading that needs no host's answer. */
export interface Stored {
  /** When each OpenCode that uses the store started, by process id. Undefined where the system cannot tell. */
  hosts: Map<number, number> | undefined
  turns: Turn[]
  ended: Marks['ended']
}

export function readStored(store: Store): Stored {
  const { adapters } = internals(store)
  const pids = hostProcesses(store.path)
  const hosts = pids && new Map(pids.map((pid) => [pid, (startTime(pid) ?? 0) - START_SLACK_MS]))
  const marks = adapters.map((adapter) => ({
    adapter,
    ...adapter.status.marks(store, Math.min(...(hosts?.values() ?? []))),
  }))
  return {
    hosts,
    turns: marks.flatMap(({ adapter, turns }) => turns.map((turn) => ({ ...turn, adapter }))),
    // A migrated store's old tables tell of endings that its sessions have long moved on from.
    ended: marks[0]?.ended ?? [],
  }
}

/** By process id. */
export type Answers = Map<number, HostWork>

/** Only hosts that may be running something are asked, so a store at rest costs no request. */
export async function askHosts(store: Store, { hosts, turns }: Stored, options: StatusOptions): Promise<Answers> {
  const answers: Answers = new Map()
  if (!hosts?.size || (turns.length === 0 && !options.openFolders?.size)) return answers

  const askOne = async (endpoint: Endpoint): Promise<void> => {
    const { pid } = endpoint
    const openFolders = options.openFolders?.get(pid) ?? new Set()
    for (const adapter of internals(store).adapters) {
      const own = turns.filter((turn) => turn.adapter === adapter && turn.since >= (hosts.get(pid) ?? 0))
      if (own.length === 0 && openFolders.size === 0) continue
      const ask = askUntilItFails(endpoint, options.patience)
      if (!(await adapter.connect(ask, pid, store))) continue
      const work = await adapter.status.work(ask, { pid, turns: own, openFolders })
      if (work) answers.set(pid, work)
      return
    }
  }
  await Promise.all([...endpointsServing(store.path)].map(askOne))
  return answers
}

/** A question is a tool call, so the store shows it even where the host cannot be asked. A permission it does not. */
function storedQuestion({ reader }: Store, id: string): LiveStatus | undefined {
  const call = reader
    .message(reader.lastSaid(id)?.id ?? '')
    ?.parts.find((part) => part.type === 'tool' && part.name === 'question' && part.status === 'running')
  return call?.type === 'tool' ? awaitsAnswer(fields(call.input).questions) : undefined
}

export function combine(store: Store, { hosts, turns, ended }: Stored, answers: Answers): StatusReading {
  const running = new Set([...answers.values()].flatMap((work) => work.running))
  const waiting = [...answers.values()].flatMap((work) => work.waiting)
  const statuses = new Map(ended)
  const unconfirmed: string[] = []

  for (const { id, since, adapter } of turns) {
    if (running.has(id) || since < Date.now() - adapter.status.turnLifetime) continue
    const mayRun = !hosts || [...hosts].some(([pid, start]) => start <= since && !answers.get(pid)?.covers.includes(id))
    if (mayRun) {
      const question = storedQuestion(store, id)
      running.add(id)
      if (question) waiting.push([id, question])
      else unconfirmed.push(id)
    } else if (adapter === internals(store).adapter && isListed(store, id)) {
      statuses.set(id, liveStatus('failed', 'OpenCode stopped in the middle of a turn'))
    }
  }

  for (const id of running) for (const one of [id, ...ancestorIds(store, id)]) statuses.set(one, liveStatus('running'))
  // Later entries win: a session's own request over a sub-agent's, and the first over those that queue behind it.
  waiting.reverse()
  for (const [id, live] of waiting)
    for (const above of ancestorIds(store, id)) statuses.set(above, { ...live, subagentId: id })
  for (const [id, live] of waiting) statuses.set(id, live)

  for (const id of missingIds(store, [...running])) statuses.delete(id)
  return { statuses, unconfirmed: unconfirmed.filter((id) => statuses.has(id)) }
}

function isListed(store: Store, id: string): boolean {
  const session = findSession(store, id)
  return session?.archived === null && session.parentId === null
}

/** `before` was read before the hosts were asked. A turn that ended in between must not be taken for a crash. */
export function settle(store: Store, before: Stored, answers: Answers): Stored {
  const running = new Set([...answers.values()].flatMap((work) => work.running))
  return answers.size > 0 && before.turns.some(({ id }) => !running.has(id)) ? readStored(store) : before
}

export async function readStatuses(store: Store, options: StatusOptions = {}): Promise<StatusReading> {
  const stored = readStored(store)
  const answers = await askHosts(store, stored, options)
  return combine(store, settle(store, stored, answers), answers)
}
