import { buildIndex } from '../../src/search/index/build.ts'
import { differences, hitBesideTitle, hitKind, otherStoresNote, skippedNote } from '../../src/search/notes.ts'
import type { Group, Snippet } from '../../src/search/query/request.ts'
import { fromFirstMatch } from '../../src/search/query/snippet.ts'
import { searchTyped } from '../../src/search/search-box.ts'
import { commandLine } from '../../src/setup/programs.mjs'
import type { Task } from '../../src/support/task.ts'
import { oneLine, QUERY_LIMIT, truncate } from '../../src/support/text.ts'
import type { Hit } from './item.ts'
import { escapeMarkup } from './markup.ts'
import { highlighted } from './reader/highlight.ts'

export { findSubagents } from './subagents.ts'
export { buildIndex }

export interface Found {
  hits: Hit[]
  more: boolean
  unindexed: number
  notes: string[]
}

const MOST_SESSIONS = 40
/** A row shows one short line, in which the match must be in sight. */
const LEAD_IN = 16

function snippetMarkup(snippet: Snippet): string {
  return fromFirstMatch(snippet, LEAD_IN)
    .map(({ text, match }) => (match ? highlighted(text) : escapeMarkup(text)))
    .join('')
}

function bestHit(group: Group, words: string): Hit[] {
  const { session, changed } = group
  const hit = hitBesideTitle(group) ?? group.hits[0]
  if (!hit) return []
  const isOwn = hit.sessionId === session.id
  const close = differences(group)
  const markup = [
    close && '<i>close</i> ·',
    `<span alpha="65%">${escapeMarkup(isOwn ? hitKind(hit) : 'sub-agent')}:</span>`,
    snippetMarkup(hit.snippet),
    close && `· <i>${escapeMarkup(close)}</i>`,
  ]
  return [
    {
      ...{ id: session.id, sessionId: hit.sessionId, messageId: hit.messageId ?? undefined },
      markup: markup.filter(Boolean).join(' '),
      onlyTitle: isOwn && hit.source === 'title',
      words: truncate([words, ...changed.map(({ found }) => found)].join(' '), QUERY_LIMIT),
    },
  ]
}

export async function find(request: { store: string; query: string; project?: string }, task: Task): Promise<Found> {
  const options = { limit: MOST_SESSIONS, indexedOnly: true, raw: true }
  const { groups, words, more, unindexed, skipped, otherStores } = await searchTyped({ ...request, ...options }, task)
  const commands = otherStores.map((store) => commandLine(['opencode-session', '--db', store, '-s', words]))
  const notes = [skippedNote(skipped), words && otherStoresNote(commands)]
    .filter(Boolean)
    .map((note) => oneLine(note ?? '', 1000))
  return { hits: groups.flatMap((group) => bestHit(group, words)), more, unindexed, notes }
}
