// Where each generation of OpenCode tells what its sessions are doing: in the store, over its API and in its events.
import { type LiveStatus, liveStatus } from '../../model/status.ts'
import { fields, list, strings, text } from '../../support/narrow.ts'
import type { Ask } from '../api/endpoint.ts'
import type { Store } from '../store.ts'

/** A turn that the store has as unfinished. A host that crashes leaves it so. */
export interface OpenTurn {
  id: string
  directory: string
  /** A host that started later than this is not the one that runs it. */
  since: number
}

export interface Marks {
  turns: OpenTurn[]
  /** Top-level sessions whose last turn failed or is unread, the latest first. */
  ended: [id: string, LiveStatus][]
}

/** One host's own account. */
export interface HostWork {
  running: string[]
  waiting: [id: string, LiveStatus][]
  /** The open turns that it speaks for: if one of these is not running, this host does not have it. */
  covers: string[]
}

export interface WorkQuestion {
  pid: number
  turns: OpenTurn[]
  /** Folders that this host's events have shown to be open. */
  openFolders: ReadonlySet<string>
}

export interface HostEvent {
  /** Whether a status may have changed. */
  matters: boolean
  folder?: { directory: string; open: boolean }
}

export interface StatusSource {
  /** `hostsSince` is when the oldest running host started. No turn since then is too old to be open. */
  marks(store: Store, hostsSince: number): Marks
  /** For how long a turn that no host confirms is still told of. */
  turnLifetime: number
  /** Undefined if the host does not answer. It never makes the host open a folder. */
  work(ask: Ask, question: WorkQuestion): Promise<HostWork | undefined>
  eventPath: string
  readEvent(event: unknown): HostEvent
}

export function awaitsPermission(action: unknown, resources: unknown): LiveStatus {
  const named = strings(resources).filter((resource) => resource !== '*')
  return liveStatus('waiting', [text(action), named.join(', ')].filter(Boolean).join(': '), 'permission')
}

/** `questions` is as the `question` tool takes them. */
export function awaitsAnswer(questions: unknown): LiveStatus {
  const asked = list(questions).map((one) => text(fields(one).question))
  return liveStatus('waiting', asked.join(' '), 'answer')
}
