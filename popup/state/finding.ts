import { formatCount } from '../../src/support/format.ts'
import type { Matching } from '../jobs/reader/survey.ts'

/** A message, and which of its matches. */
export interface FoundAt {
  sessionId: string
  messageId: string
  nth: number
}

/** The matches of one query in a session and its sub-agents, as far as they are known, and the one that was gone to. */
export class Finding {
  current: FoundAt | undefined
  complete = false
  readonly #messages: Matching[] = []

  add(batch: Matching[]): void {
    for (const message of batch) this.#messages.push(message)
  }

  /** Such as "3 of 12". A plus says that it is still counting. */
  get count(): string {
    const sum = (messages: Matching[]): number => messages.reduce((total, { count }) => total + count, 0)
    const total = `${formatCount(sum(this.#messages))}${this.complete ? '' : '+'}`
    if (this.#messages.length === 0) return this.complete ? 'No matches' : 'Finding…'
    if (this.#at < 0 || !this.current) return `${total} found`
    return `${formatCount(sum(this.#messages.slice(0, this.#at)) + this.current.nth + 1)} of ${total}`
  }

  /** The first match from a message on, or once all are known, the very first. */
  firstFrom(sessionId: string, index: number): FoundAt | undefined {
    const ahead = this.#messages.find((message) => message.sessionId === sessionId && message.index >= index)
    const found = ahead ?? (this.complete ? this.#messages[0] : undefined)
    return found && { ...found, nth: 0 }
  }

  /** The next or the previous one. It goes round the ends once all are known. */
  step(by: 1 | -1): FoundAt | undefined {
    const [at, nth] = [this.#at, (this.current?.nth ?? 0) + by]
    const here = this.#messages[at]
    if (here && nth >= 0 && nth < here.count) return { ...here, nth }
    if (!here && this.current && !this.complete) return undefined
    const next = here ? at + by : Math.min(0, by)
    const found = this.complete ? this.#messages.at(next % this.#messages.length) : this.#messages[next]
    return found && { ...found, nth: by > 0 ? 0 : found.count - 1 }
  }

  get #at(): number {
    return this.#messages.findIndex(({ messageId }) => messageId === this.current?.messageId)
  }
}
