import { nameOf } from '../../model/naming.ts'
import type { Session } from '../../model/session.ts'
import { connectHost, connectOtherHosts, type Host } from '../../opencode/api/host.ts'
import { type Claim, workClaims } from '../../opencode/sessions/live-work.ts'
import { ancestorIds, treeIds } from '../../opencode/sessions/tree.ts'
import type { Store } from '../../opencode/store.ts'
import { UserError } from '../../support/errors.ts'
import { DAY } from '../../support/format.ts'
import { hostProcesses, startTime } from '../../support/processes.ts'

export interface GuardOptions {
  /** The session that the request comes from. */
  current?: string
  /** Overrides a claim that no host confirms, and nothing else. */
  force?: boolean
}

export type Liveness = 'current' | 'running' | 'shell' | 'claimed'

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
  shell: {
    own: 'it is running a shell command; wait for it to finish, or stop it',
    inherited: 'one of its sub-agents is running a shell command; wait for it to finish, or stop it',
  },
  claimed: {
    own: `it is marked as running; ${STALE_CLAIM_FIX}`,
    inherited: `one of its sub-agents is marked as running; ${STALE_CLAIM_FIX}`,
  },
}

/** A command that died with its host stays marked as running, so only those that an open host may have started count. */
const WORK_CLAIM_LIFETIME = DAY

/** Live sessions protect themselves and every session above them. */
export function protectionsOf(store: Store, live: Map<string, Liveness>): Map<string, Protection> {
  const found = new Map<string, Protection>()
  for (const [liveId, cause] of live) {
    for (const id of ancestorIds(store, liveId)) found.set(id, { cause, liveId, reason: REASONS[cause].inherited })
  }
  for (const [liveId, cause] of live) found.set(liveId, { cause, liveId, reason: REASONS[cause].own })
  return found
}

/** Knows which sessions must not be archived, deleted or moved. */
export class Guard {
  readonly #store: Store
  readonly #host: Host | undefined
  readonly #options: GuardOptions
  #otherHosts: Promise<Host[]> | undefined
  #claimsSince: number | undefined
  /** By session, the work that a host has confirmed. */
  #confirmed = new Map<string, Liveness>()
  #staleClaims = new Set<string>()

  constructor(store: Store, host: Host | undefined, options: GuardOptions) {
    this.#store = store
    this.#host = host
    this.#options = options
  }

  /** Asks the hosts what they are running, in the trees of `ids` or everywhere. */
  async refresh(ids?: readonly string[]): Promise<void> {
    const claims = this.#claims(ids)
    const hosts = this.#host ? [this.#host] : []
    // A host knows only its own work: while another uses the store, a claim may be that one's.
    if (claims.length > 0) {
      this.#otherHosts ??= connectOtherHosts(this.#store, this.#host)
      hosts.push(...(await this.#otherHosts))
    }
    if (hosts.length === 0) return

    const claimed = (kind: Claim['kind']): Claim[] => claims.filter((claim) => claim.kind === kind)
    const turnIds = claimed('turn').map(({ sessionId }) => sessionId)
    const answers = await Promise.all(
      hosts.map(async (host) => ({
        pid: host.pid,
        turn: await host.runningIds(turnIds),
        shell: claimed('shell').length > 0 ? await host.shellSessionIds() : [],
      })),
    )

    // What a host confirmed stands until it answers otherwise.
    if (answers.every(({ turn, shell }) => turn && shell)) this.#confirmed.clear()
    for (const id of answers.flatMap(({ shell }) => shell ?? [])) this.#confirmed.set(id, 'shell')
    for (const id of answers.flatMap(({ turn }) => turn ?? [])) this.#confirmed.set(id, 'running')

    const open = claims.length > 0 ? hostProcesses(this.#store.path) : undefined
    const answeredByAll = (kind: 'turn' | 'shell'): boolean =>
      open?.every((pid) => answers.some((answer) => answer.pid === pid && answer[kind])) === true &&
      answers.every((answer) => answer[kind])
    const settled = (['turn', 'shell'] as const).filter(answeredByAll).flatMap(claimed)
    this.#staleClaims = new Set(settled.map(({ id }) => id))
  }

  /** Reads the store's claims anew and does not wait, so it can be the last check inside a write transaction. */
  protections(ids?: readonly string[]): Map<string, Protection> {
    const { current, force } = this.#options
    const live = new Map<string, Liveness>()
    for (const { id, sessionId } of force ? [] : this.#claims(ids))
      if (!this.#staleClaims.has(id)) live.set(sessionId, 'claimed')
    for (const [id, cause] of this.#confirmed) live.set(id, cause)
    if (current) live.set(current, 'current')

    return protectionsOf(this.#store, live)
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

  #claims(ids?: readonly string[]): Claim[] {
    const store = this.#store
    const among = ids?.flatMap((id) => treeIds(store, id))
    this.#claimsSince ??= Math.min(
      Date.now() - WORK_CLAIM_LIFETIME,
      ...(hostProcesses(store.path) ?? []).flatMap((pid) => startTime(pid) ?? []),
    )
    return [
      ...store.reader.claimedIds(among).map((id): Claim => ({ id, sessionId: id, kind: 'turn' })),
      ...workClaims(store, this.#claimsSince, among),
    ]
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
