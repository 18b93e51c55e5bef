import { CUT_OUTPUT_NOTE, hitKind, nothingFound, skippedNote } from '../../search/notes.ts'
import type { Group } from '../../search/request.ts'
import { search } from '../../search/search.ts'
import { snippetText } from '../../search/snippet.ts'
import { plural } from '../../support/format.ts'
import type { Task } from '../../support/task.ts'
import { oneLine } from '../../support/text.ts'
import { optionalWhen } from '../../support/when.ts'
import type { Caller } from '../call.ts'
import type { Arguments } from '../definitions.ts'
import { sessionLine } from './list.ts'
import { joinLines, moreAt, Page, parseCursor, QUOTE_NOTICE, type Reading } from './reply.ts'
import { OWN_PROJECT_NOTE, readAs } from './scope.ts'

const DEFAULT_LIMIT = 20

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
    const { query = '', regex, file, session_id: session, limit = DEFAULT_LIMIT } = args
    const scoped = session === undefined && args.scope !== 'all'
    const start = Math.max(0, parseCursor(args.cursor).position)
    const result = await search(
      {
        ...{ store: caller.store, skipSearchCalls: true, matchMasked: true, query, regex, file, session },
        toolOutput: args.tool_output,
        since: optionalWhen(args.since),
        project: scoped ? viewpoint.caller : undefined,
        limit: start + limit,
      },
      { ...task, emit() {} },
    )

    // The unit of paging is the session, or within one session the hit.
    const heading = (group: Group): string => `- ${sessionLine(group.session, caller.sessionId)}`
    const units = result.groups.flatMap((group) =>
      (session ? hitBlocks(group) : [joinLines(heading(group), ...hitBlocks(group))]).map((text) => ({ text, group })),
    )
    const page = new Page()
    let end = start
    while (end < units.length && page.add(units[end]?.text ?? '')) end++
    const shown = [...new Set(units.slice(start, end).map(({ group }) => group))]

    const text = joinLines(
      end === start
        ? units.length > 0
          ? 'That cursor is past the last match.'
          : nothingFound(args)
        : `${plural(end - start, session ? 'hit' : 'session')}, best first. ${QUOTE_NOTICE}`,
      ...(session ? shown.map(heading) : []),
      page.toString(),
      (result.more || end < units.length) && moreAt(end),
      result.toolOutput ? CUT_OUTPUT_NOTE : 'Tool output was not searched; tool_output true includes it.',
      skippedNote(result.skipped),
      scoped && OWN_PROJECT_NOTE,
    )
    const sessions = shown.flatMap((group) => [group.session, ...group.subagents])
    return { text, sessions, needsIndexing: result.unindexed > 0 }
  })
}
