// From a query and one or two indexes to the best families, each with its best hits.
import type { Store } from '../../opencode/store.ts'
import type { Task } from '../../support/task.ts'
import { findMatches } from '../query/matches.ts'
import type { Query } from '../query/query.ts'
import {
  type Closeness,
  DEFAULT_LIMIT,
  type Finding,
  type Found,
  HITS_PER_SESSION,
  type SearchRequest,
} from '../query/request.ts'
import { makeSnippet } from '../query/snippet.ts'
import { Judge } from './judge.ts'
import { Postings } from './postings.ts'
import { PassageReader } from './reader.ts'
import { type Family, readScope, type Source } from './scope.ts'
import { bestPassages, newestFirst, type Scored, Scorer } from './score.ts'
import { expandWords, type Word } from './variants.ts'

/** Families are scored in full so many at a time, whatever the limit, so that a longer list starts like a shorter one. */
const LEADERS = 30
/** So many of a family's best passages are read in looking for its hits. */
const PASSAGES_TRIED = 6
const MOST_SPANS = 50

export interface RankJob {
  store: Store
  request: SearchRequest
  query: Query
  task: Task
}

export interface Ranked {
  findings: (Finding & { score: number })[]
  more: boolean
  skipped: string[]
  /** Each word of the query that was found in some form, and whether that took a correction. */
  corrected: Map<string, boolean>
}

export function rank(job: RankJob, sources: Source[]): Ranked {
  const { store, request } = job
  const indexes = sources.map(({ index }) => index)
  const inOneView = indexes.reduce<() => Ranked>(
    (work, index) => () => index.transaction(work),
    () => new Ranking(job, new Postings(indexes, readScope(store, sources, request), request)).result(),
  )
  return store.transaction(inOneView)
}

class Ranking {
  readonly #job: RankJob
  readonly #postings: Postings
  readonly #words: Map<string, Word>
  readonly #reader: PassageReader
  readonly #scorer: Scorer
  readonly #judge: Judge

  constructor(job: RankJob, postings: Postings) {
    const { store, request, query, task } = job
    this.#job = job
    this.#postings = postings
    this.#words = expandWords(postings, query)
    this.#reader = new PassageReader(store, postings, request, task)
    this.#scorer = new Scorer(postings, query, this.#words)
    this.#judge = new Judge(postings, this.#reader, query, this.#words)
  }

  result(): Ranked {
    const { limit = DEFAULT_LIMIT, session } = this.#job.request
    const findings: Ranked['findings'] = []
    let more = false
    for (const scored of this.#matching()) {
      more = findings.length >= limit && !session
      if (more) break
      const closeness = this.#judge.closeness(scored.family)
      const hits = session ? this.#allHits(scored, closeness) : this.#bestHits(scored, closeness)
      if (session) more = hits.splice(limit).length > 0
      if (hits.length > 0) findings.push({ head: scored.family.head, ...closeness, hits, score: scored.score })
    }
    const found = [...this.#words.values()].filter(({ variants }) => variants.length > 0)
    return {
      findings,
      more,
      skipped: this.#postings.skipped(),
      corrected: new Map(found.map((word) => [word.text, word.corrected])),
    }
  }

  /** Every family that matches, in order. Each is judged only once it is asked for. */
  *#matching(): Generator<Scored> {
    const { exact, sort } = this.#job.request
    const [judge, scorer] = [this.#judge, this.#scorer]
    const order = scorer.roughOrder()
    // Where no word narrows the search, an exact match can be anywhere.
    const isOpen = this.#words.values().every(({ broad }) => broad)
    const others = (): Family[] =>
      isOpen ? [...new Set(this.#postings.scope.families).difference(new Set(order))] : []
    const isClose = (family: Family): boolean => !exact && judge.isClose(family)

    if (sort === 'recent') {
      const newest = [...order, ...others()].sort(newestFirst).values().filter(judge.isExact)
      for (const leaders of inBlocks(newest))
        yield* scorer.rescore(leaders).sort((a, b) => newestFirst(a.family, b.family))
      for (const leaders of inBlocks(order.values().filter((family) => !judge.isExact(family) && isClose(family))))
        yield* scorer.rescore(leaders)
      return
    }
    for (const leaders of inBlocks(order.values().filter((family) => isClose(family) || judge.isExact(family))))
      yield* scorer.rescore(leaders)
    for (const leaders of inBlocks(others().sort(newestFirst).values().filter(judge.isExact)))
      yield* scorer.rescore(leaders)
  }

  #bestHits(scored: Scored, closeness: Closeness): Found[] {
    const hits = this.#hitsIn(bestPassages(scored, PASSAGES_TRIED), closeness).take(HITS_PER_SESSION).toArray()
    // Every door shows the title anyway, so it comes after what was said.
    if (hits.length > 0) return hits.sort((a, b) => Number(a.source === 'title') - Number(b.source === 'title'))
    return this.#hitsIn(this.#passagesWithTerms(scored.family), closeness).take(HITS_PER_SESSION).toArray()
  }

  /** One more than the limit, if there are more. */
  #allHits(scored: Scored, closeness: Closeness): Found[] {
    const { limit = DEFAULT_LIMIT, sort = 'best' } = this.#job.request
    const all = this.#postings.within([scored.family]).sort((a, b) => a - b)
    if (sort === 'best')
      return this.#hitsIn(new Set([...bestPassages(scored), ...all.reverse()]), closeness)
        .take(limit + 1)
        .toArray()
    const hits = this.#hitsIn(all, closeness).toArray()
    // Sub-agents are woven in by time. A title has the time of the last use, but stands at the top.
    const timeOf = ({ source, time }: Found): number => (source === 'title' ? 0 : time)
    hits.sort((a, b) => timeOf(a) - timeOf(b))
    return sort === 'recent' ? hits.reverse() : hits
  }

  *#passagesWithTerms(family: Family): Generator<number> {
    const { terms } = this.#job.query
    if (terms.length === 0) yield* this.#postings.within([family]).reverse()
    for (const term of terms) if (term.telling) yield* this.#judge.passagesWith(family, term)
  }

  /** Those of the passages in which the store confirms a match. */
  *#hitsIn(ids: Iterable<number>, closeness: Closeness): Generator<Found> {
    const { query, request } = this.#job
    const options = { ...closeness, exact: request.exact, most: MOST_SPANS }
    const seen = new Set<string>()
    for (const id of ids) {
      const read = this.#reader.read(id)
      if (!read || seen.has(`${read.partId} ${read.source}`)) continue
      const { searched, shown, ...hit } = read
      const spans = findMatches(searched, query, options)
      if (spans.length === 0 && query.terms.length > 0) continue
      seen.add(`${hit.partId} ${hit.source}`)
      yield {
        ...hit,
        snippet: makeSnippet(shown, shown === searched ? spans : findMatches(shown, query, options), hit.source),
      }
    }
  }
}

function* inBlocks(families: Iterable<Family>): Generator<Family[]> {
  let block: Family[] = []
  for (const family of families) {
    if (block.push(family) < LEADERS) continue
    yield block
    block = []
  }
  if (block.length > 0) yield block
}
