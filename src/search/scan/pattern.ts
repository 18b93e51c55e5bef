// A search for a regular expression, which reads the store itself.
import type { Tick } from '../../cache/threads.ts'
import { conversationIds } from '../../opencode/messages/conversation.ts'
import { headFinder } from '../../opencode/sessions/tree.ts'
import type { SessionVersion } from '../../opencode/sessions/versions.ts'
import type { Store } from '../../opencode/store.ts'
import { UserError } from '../../support/errors.ts'
import type { Task } from '../../support/task.ts'
import { type Names, readSession } from '../index/extract.ts'
import { admits, wantedNames } from '../query/filters.ts'
import { parsePattern } from '../query/query.ts'
import {
  DEFAULT_LIMIT,
  EXACT,
  type Finding,
  type Found,
  HITS_PER_SESSION,
  type SearchRequest,
} from '../query/request.ts'
import { makeSnippet } from '../query/snippet.ts'
import type { Span } from '../text/normalise.ts'
import { maskedText, originalText, type Passage, SOURCES } from '../text/passages.ts'
import { type Batch, inRounds, scan, sessionsToScan } from './rounds.ts'

const PATTERN_LIMIT_MS = 10_000
/** Any sound pattern is quicker than this, so the limit does not depend on the size of the store. */
const CHARACTERS_ALLOWED_PER_MS = 20_000

const slowPattern = (): UserError =>
  new UserError(
    'The pattern ran for over 10 seconds and was stopped; simplify it, above all any repeat inside a repeat.',
  )

type Placed = Pick<Found, 'source' | 'time'>

/** By default a title, then conversation, then tool input, then tool output; and within each the newest. */
function orderFor({ sort }: SearchRequest): (a: Placed, b: Placed) => number {
  if (sort === 'conversation') return (a, b) => a.time - b.time
  if (sort === 'recent') return (a, b) => b.time - a.time
  return (a, b) => SOURCES.indexOf(a.source) - SOURCES.indexOf(b.source) || b.time - a.time
}

const mostHits = ({ session, limit = DEFAULT_LIMIT }: SearchRequest): number => (session ? limit : HITS_PER_SESSION)

interface Scanned {
  id: string
  hits: Found[]
  skipped: string[]
  /** Whether it meets the filter on files, and the one on models. */
  has: Record<keyof Names, boolean>
}

/** Runs the pattern and times it. Reading and masking are not its doing, and are not timed. */
class TimedPattern {
  overrunMs = 0
  readonly #pattern: RegExp
  readonly #tick: Tick

  constructor(source: string, tick: Tick) {
    this.#pattern = parsePattern(source)
    this.#tick = tick
  }

  find(text: string): Span[] {
    this.#tick(true)
    const start = performance.now()
    const match = this.#pattern.exec(text)
    this.overrunMs += performance.now() - start - text.length / CHARACTERS_ALLOWED_PER_MS
    this.#tick(false)
    if (this.overrunMs > PATTERN_LIMIT_MS) throw slowPattern()
    return match ? [[match.index, match.index + match[0].length]] : []
  }
}

function scanSession(store: Store, request: SearchRequest, session: SessionVersion, pattern: TimedPattern): Scanned {
  const kept = mostHits(request) + 1
  const skipped: string[] = []
  let found: (Omit<Found, 'snippet'> & { passage: Passage })[] = []
  const best = (): typeof found => found.sort(orderFor(request)).slice(0, kept)

  const names = readSession(store, session, conversationIds(store, session.id), request.toolOutput === true, (said) => {
    if (said.skipped) skipped.push(said.id)
    for (const passage of said.passages) {
      if (!admits(request, said, passage)) continue
      // A model's pattern never runs on the original, where even the time that it takes would tell something.
      if (pattern.find(request.matchMasked ? maskedText(passage) : originalText(passage)).length === 0) continue
      const { partId, source, tool } = passage
      const { role, time } = said
      found.push({
        sessionId: session.id,
        messageId: said.id || null,
        partId,
        source,
        role,
        tool: tool?.name ?? null,
        time,
        passage,
      })
    }
    if (found.length > 2 * kept + 50) found = best()
  })

  const hits = best().map(({ passage, ...hit }) => {
    const shown = request.raw ? originalText(passage) : maskedText(passage)
    return { ...hit, snippet: makeSnippet(shown, pattern.find(shown), hit.source) }
  })
  const { path, model } = wantedNames(request)
  return {
    id: session.id,
    hits,
    skipped,
    has: { paths: names.paths.includes(path), models: names.models.includes(model) },
  }
}

/** What each thread runs. */
export function patternBatch(
  store: Store,
  { request, sessions }: Batch,
  tick: Tick,
): { scanned: Scanned[]; overrunMs: number } {
  const pattern = new TimedPattern(request.query, tick)
  const scanned = sessions.map((session) => store.transaction(() => scanSession(store, request, session, pattern)))
  return { scanned, overrunMs: pattern.overrunMs }
}

/** Hands over the findings of each round, and stops once it has enough. */
export async function searchPattern(
  { store, request, task }: { store: Store; request: SearchRequest; task: Task },
  handOver: (findings: Finding[]) => void,
): Promise<{ more: boolean; skipped: string[] }> {
  parsePattern(request.query)
  const sessions = sessionsToScan(store, request)
  const headOf = headFinder(store, sessions)
  const job = {
    module: import.meta.url,
    work: patternBatch,
    watchdog: { limitMs: PATTERN_LIMIT_MS, error: slowPattern },
  }
  const progress = { task, done: 0, total: sessions.length }
  const [order, skipped] = [orderFor(request), [] as string[]]
  let [room, overrunMs] = [request.session ? 1 : (request.limit ?? DEFAULT_LIMIT), 0]

  for (const round of inRounds(store, sessions)) {
    const scanned: Scanned[] = []
    for await (const part of scan(store, job, { request, sessions: round }, progress)) {
      scanned.push(...part.scanned)
      overrunMs += part.overrunMs
      if (overrunMs > PATTERN_LIMIT_MS) throw slowPattern()
    }
    progress.done += round.length

    const families = [...Map.groupBy(scanned, ({ id }) => request.session ?? headOf(id))].filter(
      ([, members]) => members.some(({ has }) => has.paths) && members.some(({ has }) => has.models),
    )
    for (const [, members] of families) for (const member of members) skipped.push(...member.skipped)
    const findings = families
      .map(([head, members]) => ({ head, ...EXACT, hits: members.flatMap(({ hits }) => hits).sort(order) }))
      .filter(({ hits }) => hits.length > 0)
      .sort(({ hits: [a] }, { hits: [b] }) => (a && b ? order(a, b) : 0))
    const surplus = findings.flatMap(({ hits }) => hits.splice(mostHits(request)))
    handOver(findings.slice(0, room))
    room -= findings.length
    if (room < 0 || (request.session && surplus.length > 0)) return { more: true, skipped }
  }
  return { more: false, skipped }
}
