import type { Session } from '../../model/session.ts'
import { readOutline } from '../../opencode/messages/conversation.ts'
import { findSession, requireSession } from '../../opencode/sessions/lookup.ts'
import { treeIds } from '../../opencode/sessions/tree.ts'
import type { Store } from '../../opencode/store.ts'
import { UsageError } from '../../support/errors.ts'
import { plural } from '../../support/format.ts'
import { digestMessage } from '../../transcript/digest.ts'
import { requireMessage } from '../../transcript/message-list.ts'
import type { Caller } from '../call.ts'
import type { Arguments } from '../definitions.ts'
import { listPage, matchSessions, sessionLine } from './list.ts'
import { joinLines, moreAt, Page, parseCursor, QUOTE_NOTICE, quoteLines, type Reading } from './reply.ts'
import { type Answer, readAs } from './scope.ts'

type TranscriptArguments = Arguments<'read_transcript'>

const DEFAULT_LIMIT = 40
const AROUND_LIMIT = 9
const TOOL_LIMIT = 500
/** Less than half a page, so that the message asked for is on it. */
const MOST_BYTES_BEFORE = 12_000
const MOST_LINES_BEFORE = 400

export function readTranscript({ caller, ...args }: TranscriptArguments & { caller: Caller }): Promise<Reading> {
  return readAs(caller, (viewpoint) => {
    const { store } = viewpoint
    const { session_id: id, search, scope, around } = args
    // The id that a search gives for a title is the session's.
    const titled = around !== undefined && findSession(store, around)
    if (titled) return transcriptPage(store, titled, { ...args, around: undefined })
    if (around !== undefined) {
      const { id: messageId, sessionId } = requireMessage(store, around)
      // A search names a sub-agent's hit under the session above it, so that session's id is no contradiction.
      if (id !== undefined && !treeIds(store, id).includes(sessionId))
        throw new UsageError(`${messageId} is not in that session; leave session_id out.`)
      return transcriptPage(store, requireSession(store, sessionId), {
        limit: AROUND_LIMIT,
        ...args,
        around: messageId,
      })
    }
    if (id !== undefined) return transcriptPage(store, requireSession(store, id), args)
    if (!search?.trim()) throw new UsageError('read_transcript needs session_id, search or around.')

    const isId = search.trim().startsWith('ses_')
    const exact = isId && findSession(store, search.trim())
    if (exact) return transcriptPage(store, exact, args)
    // A piece of an id never picks a session to read, since it may be a slip for another.
    const query = { search, scope, archived: 'all' } as const
    const matches = matchSessions(viewpoint, query)
    const [only] = matches
    if (only && matches.length === 1 && !isId) return transcriptPage(store, only, args)

    const candidates = listPage(viewpoint, matches, query, () => 'Narrow the search to see the rest.')
    const verdict = only ? 'Nothing was read: pass one of these as session_id.' : 'No session matches that search.'
    return { ...candidates, text: joinLines(verdict, candidates.text) }
  })
}

export function transcriptPage(
  store: Store,
  session: Session,
  { cursor, around, limit = DEFAULT_LIMIT }: TranscriptArguments,
  toolLimit = TOOL_LIMIT,
): Answer {
  const { ids, revertedFrom } = readOutline(store, session.id)
  const digestAt = (index: number): string => {
    const message = store.reader.message(ids[index] ?? '')
    const options = { toolLimit, reverted: index >= revertedFrom, isFocus: ids[index] === around }
    return message ? digestMessage(message, options) : ''
  }

  let { position, offset } = parseCursor(cursor)
  if (around !== undefined && cursor === undefined)
    position = startBefore(ids.indexOf(around), (limit - 1) >> 1, digestAt)
  else if (position < 0) {
    let wanted = -position
    for (position = ids.length; position > 0 && wanted > 0; ) if (digestAt(--position)) wanted--
  }

  const first = position
  const page = new Page()
  for (let shown = 0; position < ids.length; position++, offset = 0) {
    const digest = digestAt(position)
    if (digest === '') continue
    if (shown++ === limit) break
    if (page.isEmpty || ids[position] === around) {
      // Only the message that was asked for, or one too long for any page, is split.
      offset = page.addQuoted(digest, offset)
      if (offset < digest.length) break
    } else if (!page.add(quoteLines(digest))) break
  }

  const text = joinLines(
    `${sessionLine(session)} · ${plural(store.reader.messageCount(session.id), 'message')}`,
    QUOTE_NOTICE,
    around !== undefined &&
      first > 0 &&
      `For earlier messages, call again with cursor "${Math.max(0, first - limit)}".`,
    page.toString(),
    position < ids.length ? moreAt(offset > 0 ? `${position}:${offset}` : position) : 'End of the session.',
  )
  return { text, sessions: [session] }
}

/** Where to start so that up to `wanted` messages come before the one at `focus`. */
function startBefore(focus: number, wanted: number, digestAt: (index: number) => string): number {
  let [start, before] = [focus, [] as string[]]
  for (; start > 0 && before.length < wanted; start--) {
    before = [...before, digestAt(start - 1)].filter(Boolean)
    const text = before.join('\n')
    if (Buffer.byteLength(text) > MOST_BYTES_BEFORE || text.split('\n').length > MOST_LINES_BEFORE) break
  }
  return start
}
