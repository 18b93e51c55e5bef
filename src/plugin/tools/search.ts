import type { MessageAddress } from '../../opencode/reader.ts'
import type { Store } from '../../opencode/store.ts'
import {
  CUT_OUTPUT_NOTE,
  differences,
  hitKind,
  NOTHING_FOUND,
  otherStoresNote,
  skippedNote,
} from '../../search/notes.ts'
import { DEFAULT_LIMIT, type Group } from '../../search/query/request.ts'
import { snippetText } from '../../search/query/snippet.ts'
import { search } from '../../search/search.ts'
import { commandLine } from '../../setup/programs.mjs'
import { plural } from '../../support/format.ts'
import type { Task } from '../../support/task.ts'
import { oneLine } from '../../support/text.ts'
import { optionalWhen } from '../../support/when.ts'
import type { Caller } from '../call.ts'
import type { Arguments } from '../definitions.ts'
import { sessionLine } from './list.ts'
import { joinLines, moreAt, Page, parseCursor, QUOTE_NOTICE, type Reading } from './reply.ts'
import { OWN_PROJECT_NOTE, readAs } from './scope.ts'

const CLOSE_NOTICE =
  'A result marked CLOSE does not say what you searched for. Never report it as if it did: read it first, and tell the user what differs.'

/** The prompt that the caller is answering. */
function currentPrompt({ reader }: Store, sessionId: string): MessageAddress | undefined {
  const messageId = reader.messageIds(sessionId).findLast((id) => reader.message(id)?.role === 'user')
  return messageId === undefined ? undefined : { sessionId, messageId }
}

function heading(group: Group, callerId: string): string {
  const close = differences(group)
  return `- ${sessionLine(group.session, callerId)}${close ? `\n  CLOSE, not a match: ${close}` : ''}`
}

/** What a page holds. A close result is named here as well as where it stands. */
function summary(count: string, shown: Group[]): string {
  const close = shown.filter(({ match }) => match === 'close').length
  return joinLines(
    close === shown.length && 'NO EXACT MATCH below: no session here holds every word as typed.',
    `${count}, best first. ${QUOTE_NOTICE}`,
    close > 0 && CLOSE_NOTICE,
  )
}

/** One block for each hit, so that a page can end anywhere. */
function hitBlocks({ hits, subagents }: Group): string[] {
  return hits.map((hit) => {
    const subagent = subagents.find(({ id }) => id === hit.sessionId)
    const where = [hit.partId, hitKind(hit), subagent && `sub-agent ${subagent.id}`].filter(Boolean).join(' · ')
    return `  ${oneLine(where, 400)}\n> ${snippetText(hit.snippet, (match) => `«${match}»`)}`
  })
}

export function searchForAgent(
  { caller, ...args }: Arguments<'search'> & { caller: Caller },
  task: Task,
): Promise<Reading & { needsIndexing: boolean }> {
  return readAs(caller, async (viewpoint) => {
    const { query = '', exact, regex, role, tool, file, model, tag, session_id: session, limit = DEFAULT_LIMIT } = args
    const scoped = session === undefined && args.scope !== 'all'
    const start = Math.max(0, parseCursor(args.cursor).position)
    const result = await search(
      {
        ...{ store: caller.store, skipSearchCalls: true, matchMasked: true },
        ...{ query, exact, regex, role, tool, file, model, tag, session },
        skipMessage: currentPrompt(viewpoint.store, caller.sessionId),
        toolOutput: args.tool_output,
        since: optionalWhen(args.since),
        until: optionalWhen(args.until),
        project: scoped ? viewpoint.caller : undefined,
        limit: start + limit,
      },
      { ...task, emit() {} },
    )

    // The unit of paging is the session, or within one session the hit.
    const headingOf = (group: Group): string => heading(group, caller.sessionId)
    const units = result.groups.flatMap((group) =>
      (session ? hitBlocks(group) : [joinLines(headingOf(group), ...hitBlocks(group))]).map((text) => ({
        text,
        group,
      })),
    )
    const page = new Page()
    let end = start
    while (end < units.length && page.add(units[end]?.text ?? '')) end++
    const shown = [...new Set(units.slice(start, end).map(({ group }) => group))]

    const text = joinLines(
      end === start
        ? units.length > 0
          ? 'That cursor is past the last match.'
          : NOTHING_FOUND
        : summary(plural(end - start, session ? 'hit' : 'session'), shown),
      ...(session ? shown.map(headingOf) : []),
      page.toString(),
      (result.more || end < units.length) && moreAt(end),
      result.toolOutput
        ? CUT_OUTPUT_NOTE
        : 'Of tool output, only the ends of what commands printed were searched; tool_output true includes it all.',
      skippedNote(result.skipped),
      scoped && OWN_PROJECT_NOTE,
      otherStoresNote(
        result.otherStores.map((store) =>
          commandLine(['opencode-session', '--db', store, '-s', query, ...(regex ? ['--regex'] : [])]),
        ),
      ),
    )
    const sessions = shown.flatMap((group) => [group.session, ...group.subagents])
    return { text, sessions, needsIndexing: result.unindexed > 0 }
  })
}
