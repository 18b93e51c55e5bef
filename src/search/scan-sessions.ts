import type { Session } from '../model/session.ts'
import { conversationIds, readMessages } from '../opencode/messages/conversation.ts'
import { checkoutRoot } from '../opencode/sessions/activity.ts'
import { type Store, withStore } from '../opencode/store.ts'
import { UserError } from '../support/errors.ts'
import { type Queue, takeFrom, takenCount } from '../support/queue.ts'
import type { Task } from '../support/task.ts'
import { Finder, type Finished, type Found } from './finder.ts'
import { isSkipped, touchedPaths } from './passages.ts'
import { bestFirst, hitsPerGroup } from './ranking.ts'
import type { SearchRequest } from './request.ts'

export const PATTERN_LIMIT_MS = 10_000
/** Any sound pattern is quicker than this, so the limit does not depend on the size of the store. */
const BYTES_ALLOWED_PER_MS = 20_000

export const slowPattern = (): UserError =>
  new UserError(
    'The pattern ran for over 10 seconds and was stopped; simplify it, above all any repeat inside a repeat.',
  )

export interface ScanJob {
  request: SearchRequest
  queue: Queue<Session>
}

export interface Scanned {
  hits: Finished[]
  skipped: string[]
}

/** Takes sessions from the job until there are none left. */
export function scanSessions({ request, queue }: ScanJob, task: Task): Promise<Scanned> {
  return withStore(request.store, (store) => {
    const scanner = new Scanner(store, new Finder(request))
    const report = (): void => task.progress('Scanning', takenCount(queue), queue.items.length)
    for (const session of takeFrom(queue)) store.transaction(() => scanner.scan(session, report))
    return { hits: scanner.hits, skipped: scanner.skipped }
  })
}

class Scanner implements Scanned {
  readonly hits: Finished[] = []
  readonly skipped: string[] = []
  readonly #store: Store
  readonly #finder: Finder
  #overrunMs = 0

  constructor(store: Store, finder: Finder) {
    this.#store = store
    this.#finder = finder
  }

  scan(session: Session, onMessage: () => void): void {
    const finder = this.#finder
    const kept = hitsPerGroup(finder.request) + 1
    let found: Found[] = finder.inTitle(session)
    const place = { directory: session.directory, root: checkoutRoot(this.#store, session) }
    let touchesFile = finder.file === undefined
    const skipped: string[] = []

    onMessage()
    for (const message of readMessages(this.#store, conversationIds(this.#store, session.id))) {
      onMessage()
      if (isSkipped(message)) skipped.push(message.id)
      touchesFile ||= touchedPaths(message, place).includes(finder.file ?? '')

      const start = Date.now()
      found.push(...finder.inMessage(message))
      this.#overrunMs += Date.now() - start - message.bytes / BYTES_ALLOWED_PER_MS
      if (finder.request.regex && this.#overrunMs > PATTERN_LIMIT_MS) throw slowPattern()
      if (found.length > 2 * kept + 50) found = found.sort(bestFirst).slice(0, kept)
    }

    if (!touchesFile) return
    for (const hit of found.sort(bestFirst).slice(0, kept)) this.hits.push(finder.finish(hit))
    this.skipped.push(...skipped)
  }
}
