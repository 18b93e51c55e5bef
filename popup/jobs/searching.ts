import './save-code.ts'
import { buildIndex } from '../../src/search/index/build.ts'
import { hitKind, skippedNote } from '../../src/search/notes.ts'
import type { Group, Snippet } from '../../src/search/query/request.ts'
import { search } from '../../src/search/search.ts'
import type { Task } from '../../src/support/task.ts'
import type { Hit } from './item.ts'
import { escapeMarkup } from './markup.ts'
import { highlighted } from './reader/highlight.ts'

export { findSubagents } from './subagents.ts'
export { buildIndex }

export interface Found {
  hits: Hit[]
  more: boolean
  unindexed: number
  skipped: string | undefined
}

const MOST_SESSIONS = 40
/** A row shows one short line, in which the match must be in sight. */
const LEAD_IN = 16

function snippetMarkup(snippet: Snippet): string {
  const pieces = snippet.map(({ text, match }, index) => {
    if (match) return highlighted(text)
    const tooLong = index === 0 && snippet.length > 1 && text.length > LEAD_IN
    return escapeMarkup(tooLong ? `…${[...text].slice(-LEAD_IN).join('').replace(/^\S* /, '')}` : text)
  })
  return pieces.join('')
}

function bestHit({ session, hits: [hit] }: Group): Hit[] {
  if (!hit) return []
  const kind = hit.sessionId === session.id ? hitKind(hit) : 'sub-agent'
  const markup = `<span alpha="65%">${escapeMarkup(kind)}:</span> ${snippetMarkup(hit.snippet)}`
  return [{ id: session.id, sessionId: hit.sessionId, messageId: hit.messageId ?? undefined, markup }]
}

export async function find(request: { store: string; query: string; project?: string }, task: Task): Promise<Found> {
  const options = { limit: MOST_SESSIONS, skipTitles: true, indexedOnly: true, raw: true }
  const { groups, more, unindexed, skipped } = await search({ ...request, ...options }, task)
  return { hits: groups.flatMap(bestHit), more, unindexed, skipped: skippedNote(skipped) }
}
