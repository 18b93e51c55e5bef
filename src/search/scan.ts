// Searches sessions in the store itself, on all cores.
import { inBatches, spread } from '../cache/threads.ts'
import type { Session } from '../model/session.ts'
import { conversationIds, readMessages } from '../opencode/messages/conversation.ts'
import { checkoutRoot } from '../opencode/sessions/activity.ts'
import type { Store } from '../opencode/store.ts'
import { UserError } from '../support/errors.ts'
import { Finder, type Finished, type Found } from './finder.ts'
import { isSkipped, touchedPaths } from './passages.ts'
import { bestFirst, hitsPerGroup } from './ranking.ts'
import type { SearchRequest } from './request.ts'

const MOST_THREADS = 16
const PATTERN_LIMIT_MS = 10_000
/** Any sound pattern is quicker than this, so the limit does not depend on the size of the store. */
const BYTES_ALLOWED_PER_MS = 20_000

const slowPattern = (): UserError =>
  new UserError(
    'The pattern ran for over 10 seconds and was stopped; simplify it, above all any repeat inside a repeat.',
  )

export interface Scanned {
  hits: Finished[]
  skipped: string[]
}

/** Gives what each group of sessions holds, in order. `report` is told how many sessions are done, and throws to cancel. */
export async function* scan(
  store: Store,
  request: SearchRequest,
  groups: Session[][],
  report: (done: number) => void,
): AsyncGenerator<Scanned> {
  const batches = groups.flatMap((group) =>
    inBatches(group, ({ id }) => store.reader.messageCount(id)).map((sessions) => ({
      request,
      sessions,
      endsGroup: sessions.at(-1) === group.at(-1),
    })),
  )
  const watchdog = request.regex ? { limitMs: PATTERN_LIMIT_MS, error: slowPattern } : undefined
  const job = { module: import.meta.url, work: scanBatch, mostThreads: MOST_THREADS, watchdog }
  let [position, done, overrunMs] = [0, 0, 0]
  let parts: Scanned[] = []
  for await (const part of spread(store, job, batches, () => report(done))) {
    const batch = batches[position++]
    done += batch?.sessions.length ?? 0
    overrunMs += part.overrunMs
    if (request.regex && overrunMs > PATTERN_LIMIT_MS) throw slowPattern()
    parts.push(part)
    if (!batch?.endsGroup) continue
    yield { hits: parts.flatMap(({ hits }) => hits), skipped: parts.flatMap(({ skipped }) => skipped) }
    parts = []
  }
}

export function scanBatch(
  store: Store,
  { request, sessions }: { request: SearchRequest; sessions: Session[] },
  tick: () => void,
): Scanned & { overrunMs: number } {
  const scanner = new Scanner(store, new Finder(request))
  for (const session of sessions) store.transaction(() => scanner.scan(session, tick))
  return { hits: scanner.hits, skipped: scanner.skipped, overrunMs: scanner.overrunMs }
}

class Scanner implements Scanned {
  readonly hits: Finished[] = []
  readonly skipped: string[] = []
  readonly #store: Store
  readonly #finder: Finder
  overrunMs = 0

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
      this.overrunMs += Date.now() - start - message.bytes / BYTES_ALLOWED_PER_MS
      if (finder.request.regex && this.overrunMs > PATTERN_LIMIT_MS) throw slowPattern()
      if (found.length > 2 * kept + 50) found = found.sort(bestFirst).slice(0, kept)
    }

    if (!touchesFile) return
    for (const hit of found.sort(bestFirst).slice(0, kept)) this.hits.push(finder.finish(hit))
    this.skipped.push(...skipped)
  }
}
