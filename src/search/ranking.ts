import { headFinder } from '../opencode/sessions/tree.ts'
import type { Store } from '../opencode/store.ts'
import type { Found } from './finder.ts'
import { SOURCES } from './passages.ts'
import type { SearchRequest } from './request.ts'

type Ranked = Omit<Found, 'text'>

const DEFAULT_LIMIT = 20
const HITS_PER_SESSION = 3

/** Title, then conversation, then tool input, then tool output; and within each the newest. */
export function bestFirst(a: Ranked, b: Ranked): number {
  const [one, other] = [a.messageId ?? a.sessionId, b.messageId ?? b.sessionId]
  return (
    SOURCES.indexOf(a.source) - SOURCES.indexOf(b.source) ||
    b.time - a.time ||
    (one === other ? a.position - b.position : one < other ? 1 : -1)
  )
}

export function hitsPerGroup({ session, limit = DEFAULT_LIMIT }: SearchRequest): number {
  return session ? limit : HITS_PER_SESSION
}

/** Takes hits, best first, and files them under their top-level sessions until it has enough. */
export class Ranking<Hit extends Ranked> {
  readonly groups = new Map<string, Hit[]>()
  /** The first hit that there was no room for. Once there is one, nothing more is taken. */
  surplus: Hit | undefined
  readonly #request: SearchRequest
  readonly #headOf: (id: string) => string

  constructor(store: Store, request: SearchRequest) {
    this.#headOf = headFinder(store)
    this.#request = request
  }

  /** Whether a hit in this session would make no difference, its group being full. */
  hasEnoughOf(sessionId: string): boolean {
    return !this.#request.session && (this.groups.get(this.rootOf(sessionId))?.length ?? 0) >= HITS_PER_SESSION
  }

  add(hit: Hit): void {
    if (this.surplus || this.hasEnoughOf(hit.sessionId)) return
    const root = this.rootOf(hit.sessionId)
    const hits = this.groups.get(root)
    const taken = this.#request.session ? (hits?.length ?? 0) : hits ? 0 : this.groups.size
    if (taken >= (this.#request.limit ?? DEFAULT_LIMIT)) this.surplus = hit
    else if (hits) hits.push(hit)
    else this.groups.set(root, [hit])
  }

  rootOf(sessionId: string): string {
    return this.#request.session ?? this.#headOf(sessionId)
  }
}
