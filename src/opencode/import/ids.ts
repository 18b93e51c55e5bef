// Tools that strip secrets from an export take some of its ids for secrets, and leave a placeholder for each.
import { derivedId } from '../convert/ids.ts'

type Kind = 'ses' | 'msg' | 'prt'

export const isPlaceholder = (id: unknown): boolean => typeof id !== 'string' || /^$|redacted/i.test(id)

/** OpenCode refuses an id that does not start with its kind. */
export function isUsableId(kind: Kind, id: unknown): id is string {
  return typeof id === 'string' && id.startsWith(kind) && /^[\w-]{4,200}$/.test(id) && !isPlaceholder(id)
}

/** As OpenCode would have made it at that time, so that it sorts among the others. It is the same for the same `seed`. */
export function madeId(kind: Kind, time: number, counter: number, seed: string): string {
  const order = BigInt(Math.trunc(time)) * 4096n + BigInt(counter)
  const digits = BigInt.asUintN(48, kind === 'ses' ? ~order : order).toString(16)
  return derivedId(`${kind}_${digits.padStart(12, '0')}`, seed)
}

/** The ids of one session's messages and parts. A later export of it gets the same ones. */
export class Ids {
  readonly #sessionId: string
  readonly #ownerOf: (id: string) => string | undefined
  readonly #given = new Set<unknown>()
  readonly #madeAt = new Map<number, number>()
  /** How many could not be kept. */
  replaced = 0

  /** `ownerOf` gives the session that already has a message or part by an id. */
  constructor(sessionId: string, ownerOf: (id: string) => string | undefined) {
    this.#sessionId = sessionId
    this.#ownerOf = ownerOf
  }

  message(id: unknown, created: number): string {
    const counter = (this.#madeAt.get(created) ?? 0) + 1
    this.#madeAt.set(created, counter)
    if (this.#claim('msg', id)) return id
    return madeId('msg', created, counter, `${this.#sessionId}:${created}:${counter}`)
  }

  /** Parts are ordered by their ids, so one that cannot be kept means new ones for the whole message. */
  parts(ids: unknown[], messageId: string, created: number): string[] {
    const kept = ids.filter((id) => this.#claim('prt', id))
    if (kept.length === ids.length) return kept
    return ids.map((_, index) => madeId('prt', created, index + 1, `${messageId}:${index}`))
  }

  #claim(kind: Kind, id: unknown): id is string {
    const isFree =
      isUsableId(kind, id) && !this.#given.has(id) && (this.#ownerOf(id) ?? this.#sessionId) === this.#sessionId
    if (isFree) this.#given.add(id)
    else this.replaced++
    return isFree
  }
}
