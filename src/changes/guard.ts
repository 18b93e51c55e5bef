import type { Session } from '../store/model.ts'
import type { Store } from '../store/store.ts'
import { ancestorIds, treeIds } from '../store/tree.ts'
import { UserError } from '../support/errors.ts'
import { hostProcesses } from '../support/processes.ts'
import { connectHost, type Host } from './host/host.ts'
import { nameOf } from './result.ts'

export interface GuardOptions {
  /** The session that the request comes from. */
  current?: string
  /** Overrides a run claim that no host confirms, and nothing else. */
  force?: boolean
}

export type Liveness = 'current' | 'running' | 'claimed'

export interface Protection {
  cause: Liveness
  /** The live session: this one, or a sub-agent under it. */
  liveId: string
  /** Completes "Cannot archive X: …". */
  reason: string
}

const STALE_CLAIM_FIX = 'if OpenCode crashed, start it again, or use opencode-session with --force'

const REASONS: Record<Liveness, { own: string; inherited: string }> = {
  current: {
    own: 'it is the current session; switch to another one first',
    inherited: 'the current session is one of its sub-agents; switch to another one first',
  },
  running: {
    own: 'it is running; wait for it to finish, or stop it',
    inherited: 'one of its sub-agents is running; wait for it to finish, or stop it',
  },
  claimed: {
    own: `it is marked as running; ${STALE_CLAIM_FIX}`,
    inherited: `one of its sub-agents is marked as running; ${STALE_CLAIM_FIX}`,
  },
}

/** Knows which sessions must not be archived, deleted or moved. */
export class Guard {
  readonly #store: Store
  readonly #host: Host | undefined
  readonly #options: GuardOptions
  #running: string[] = []
  #staleClaims = new Set<string>()

  constructor(store: Store, host: Host | undefined, options: GuardOptions) {
    this.#store = store
    this.#host = host
    this.#options = options
  }

  /** Asks the host what it is running, in the trees of `ids` or everywhere. */
  async refresh(ids?: readonly string[]): Promise<void> {
    const host = this.#host
    if (!host) return
    const claimed = this.#claims(ids)
    const running = await host.runningIds(claimed)
    this.#running = running ?? this.#running
    // A host knows only its own runs: while another uses the store, a claim may be that one's.
    const speaksForAll = (): boolean => hostProcesses(this.#store.path)?.every((pid) => pid === host.pid) === true
    this.#staleClaims = new Set(running && claimed.length > 0 && speaksForAll() ? claimed : [])
  }

  /** Reads the store's claims anew and does not wait, so it can be the last check inside a write transaction. */
  protections(ids?: readonly string[]): Map<string, Protection> {
    const { current, force } = this.#options
    const live = new Map<string, Liveness>()
    for (const id of force ? [] : this.#claims(ids)) if (!this.#staleClaims.has(id)) live.set(id, 'claimed')
    for (const id of this.#running) live.set(id, 'running')
    if (current) live.set(current, 'current')

    const found = new Map<string, Protection>()
    for (const [liveId, cause] of live) {
      for (const id of ancestorIds(this.#store, liveId))
        found.set(id, { cause, liveId, reason: REASONS[cause].inherited })
    }
    for (const [liveId, cause] of live) found.set(liveId, { cause, liveId, reason: REASONS[cause].own })
    return found
  }

  /** Refuses the whole batch if one session in it is protected. */
  check(sessions: readonly Pick<Session, 'id' | 'label'>[], verb: string): void {
    const protections = this.protections(sessions.map(({ id }) => id))
    for (const session of sessions) {
      const protection = protections.get(session.id)
      if (protection) throw new UserError(`Cannot ${verb} ${nameOf(session)}: ${protection.reason}.`)
    }
  }

  async require(sessions: readonly Pick<Session, 'id' | 'label'>[], verb: string): Promise<void> {
    await this.refresh(sessions.map(({ id }) => id))
    this.check(sessions, verb)
  }

  #claims(ids?: readonly string[]): string[] {
    return this.#store.dialect.claimedIds(ids?.flatMap((id) => treeIds(this.#store, id)))
  }
}

/** For previews, which only read. */
export async function openGuard(store: Store, options: GuardOptions): Promise<Guard> {
  return new Guard(store, await connectHost(store), options)
}

/** Every protected session in the store, for marking a list. */
export async function readProtections(store: Store, options: GuardOptions): Promise<Map<string, Protection>> {
  const guard = await openGuard(store, options)
  await guard.refresh()
  return guard.protections()
}
