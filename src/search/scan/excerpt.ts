// Sessions that the index does not cover are read into a passing index in memory, so that one ranking serves both.
// It takes only the words that bear on the query, which keeps it small and gives the same answers.
import { type Derived, withCacheInMemory } from '../../cache/cache.ts'
import type { Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import type { Task } from '../../support/task.ts'
import { fold } from '../../support/text.ts'
import { extractSession, type Indexer, type SessionExtract, versionsOf } from '../index/extract.ts'
import { KINDS } from '../index/schema.ts'
import { SEARCH_INDEX, saveSessions } from '../index/writer.ts'
import { admits } from '../query/filters.ts'
import { type Query, queryOf, type Term } from '../query/query.ts'
import type { SearchRequest } from '../query/request.ts'
import { normalise } from '../text/normalise.ts'
import { formPrefix, indexedText, indexedWords, slipBetween, stem } from '../text/words.ts'
import { type Batch, scan } from './rounds.ts'

/** Stands for a word that is left out, so that the others keep their distance. No text or query has it as a word. */
const FILLER = '\ue000'
/** Words that are further apart are not near each other. */
const MOST_FILLERS = 3
const HINT_LENGTH = 6
const MOST_REMEMBERED = 200_000

/** Whether a word of a text may be a variant of a word of the query, or a piece of one of its terms. */
function relevance({ terms, words }: Query): (candidate: string) => boolean {
  const pieces = new Set(terms.flatMap((term) => term.pieces))
  const wanted = [...new Set(words)].map((word) => ({ word, root: stem(word) }))
  const isRelevant = (candidate: string): boolean => {
    const own = stem(candidate)
    // A form of the word that was meant has a stem that is at most one slip from the start of what was typed.
    const mayBeMeant = (word: string): boolean =>
      own.length >= 3 && [-1, 0, 1].some((more) => slipBetween(own, word.slice(0, own.length + more)))
    return (
      pieces.has(candidate) ||
      wanted.some(
        ({ word, root }) =>
          candidate.includes(word) ||
          word.includes(candidate) ||
          own === root ||
          slipBetween(word, candidate) ||
          mayBeMeant(word),
      )
    )
  }
  const known = new Map<string, boolean>()
  return (candidate) => {
    let answer = known.get(candidate)
    if (answer === undefined) {
      if (known.size > MOST_REMEMBERED) known.clear()
      answer = isRelevant(candidate)
      known.set(candidate, answer)
    }
    return answer
  }
}

/** Matches nearly every folded text that has a relevant word, at a fraction of the cost of cutting it into words. */
function hintOf({ words }: Query): RegExp {
  const patterns = words.flatMap((word) => {
    const start = (formPrefix(word) ?? word).slice(0, HINT_LENGTH)
    if (word.length < 4 || word.includes(' ')) return start.split(' ')
    // The start of the word, with one slip or a gap at each place in turn.
    return start.split('').flatMap((letter, at) => {
      const [before, after] = [start.slice(0, at), start.slice(at + 1)]
      const swapped = `${before}${after.slice(0, 1)}${letter}${after.slice(1)}`
      if (at === 0) return [swapped, word.length > 4 ? after : start]
      return [swapped, `${before}(?:.|\\W{2,40})${letter}${after}`, word.length > 4 ? `${before}.?${after}` : start]
    })
  })
  return new RegExp([...new Set(patterns)].join('|'), 's')
}

function thinned(text: string, keeps: (word: string) => boolean): string {
  const kept: string[] = []
  let fillers = MOST_FILLERS
  for (const word of indexedWords(indexedText(text))) {
    if (keeps(word)) {
      kept.push(word)
      fillers = 0
    } else if (fillers++ < MOST_FILLERS) kept.push(FILLER)
  }
  return kept.join(' ')
}

/** The terms that a text holds. Nearly every text lacks them, which shows without the cost of collapsing its spaces. */
function termsIn(text: string, terms: string[]): string[] {
  const folded = terms.length > 0 ? fold(text.toWellFormed()) : ''
  return terms.filter(
    (term) =>
      term.split(' ').every((word) => folded.includes(word)) && (!term.includes(' ') || normalise(text).includes(term)),
  )
}

/** For one session. */
function excerpter(
  request: SearchRequest,
  { terms }: Query,
  hint: RegExp,
  isRelevant: (word: string) => boolean,
): Indexer {
  // Whether a session holds `the` or `=>` takes one passage to prove. A search of one session wants them all as hits.
  const unproven = new Set(terms.map(({ text }) => text))
  const clueTo = ({ text, plain, quoted }: Term): string => (plain && !quoted && formPrefix(text)) || text
  const clues = terms.filter(({ telling }) => telling).map(clueTo)
  const pieces = terms.flatMap(({ pieces, punctuation }) => [...pieces, ...punctuation])
  const hasPiece = (word: string): boolean => pieces.some((piece) => word.includes(piece))

  return (passage, said) => {
    if (!admits(request, said, passage)) return []
    // Whole outputs are most of a store, so only those with a term in them are cut into words.
    const isBulk = request.toolOutput && passage.source === 'tool output' && terms.length > 0
    if (isBulk && termsIn(passage.text, [...new Set([...clues, ...unproven])]).length === 0) return []
    // Most passages have nothing to do with the query, and need not be masked.
    const mayMatter = isBulk || hint.test(fold(passage.text)) || termsIn(passage.text, [...unproven]).length > 0
    if (!mayMatter) return []

    return versionsOf(passage, said.role).flatMap(([kind, text]) => {
      if (kind === KINDS.secret && request.matchMasked) return []
      const proven = termsIn(text, [...unproven])
      if (!request.session) for (const term of proven) unproven.delete(term)
      const words = thinned(text, proven.length > 0 ? (word) => isRelevant(word) || hasPiece(word) : isRelevant)
      return words || proven.length > 0 || terms.length === 0 ? { kind, length: text.length, text: words } : []
    })
  }
}

/** What each thread runs. */
export function excerptBatch(
  store: Store,
  { request, sessions }: Batch,
  tick: () => void,
): Omit<Derived<SessionExtract>, 'key'>[] {
  const query = queryOf(request)
  const [hint, isRelevant] = [hintOf(query), relevance(query)]
  return sessions.map((session) => {
    const excerpt = excerpter(request, query, hint, isRelevant)
    const indexer: Indexer = (passage, said) => {
      tick()
      return excerpt(passage, said)
    }
    const rows = store.transaction(() =>
      extractSession(store, session, undefined, { indexer, withOutput: request.toolOutput }),
    )
    return {
      session,
      rows: { ...rows, messages: rows.messages.filter(({ entries, skipped }) => entries.length > 0 || skipped) },
    }
  })
}

/** Runs `work` on an index of these sessions, whose numbers are below those of the index on disk. */
export function withExcerpt<Result>(
  store: Store,
  batch: Batch,
  progress: { task: Task; done: number; total: number },
  work: (index: Database) => Result,
): Promise<Result> {
  return withCacheInMemory(SEARCH_INDEX, async (index) => {
    let count = 0
    for await (const extracts of scan(store, { module: import.meta.url, work: excerptBatch }, batch, progress)) {
      index.write(() => {
        const keyed = extracts.map((extract) => {
          const { id, projectId, directory } = extract.session
          const sql = 'INSERT INTO cached_session (id, version, project, directory) VALUES (?, 0, ?, ?)'
          return { ...extract, key: index.run(sql, id, projectId, directory).rowid }
        })
        saveSessions(index, keyed, () => ++count)
      })
    }
    return work(index)
  })
}
