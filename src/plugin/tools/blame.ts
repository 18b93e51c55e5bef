import { guarded } from '../../model/part-text.ts'
import { type BlamedChange, blame } from '../../reports/blame/blame.ts'
import { parseTarget } from '../../reports/blame/target.ts'
import { changeFacts, problemsNote, shownDiff, verdict } from '../../reports/blame/wording.ts'
import type { Task } from '../../support/task.ts'
import { excerpt } from '../../transcript/digest.ts'
import type { Caller } from '../call.ts'
import type { Arguments } from '../definitions.ts'
import { sessionLine } from './list.ts'
import { joinLines, moreAt, Page, parseCursor, QUOTE_NOTICE, quoteLines, type Reading } from './reply.ts'
import { OWN_PROJECT_NOTE, readAs } from './scope.ts'

const CHANGES_PER_PAGE = 8
const PROMPT_LIMIT = 600
const DIFF_LIMIT = 1200

function entry(change: BlamedChange, callerId: string): string {
  const { session, prompt, promptId, partId } = change
  return joinLines(
    `- ${sessionLine(session, callerId)}`,
    `  ${changeFacts(change)}`,
    prompt !== null && quoteLines(`[prompt] ${excerpt(guarded(prompt), PROMPT_LIMIT, promptId ?? '')}`),
    quoteLines(excerpt(guarded(shownDiff(change)), DIFF_LIMIT, partId)),
  )
}

export function blameForAgent(
  { caller, path, scope, cursor }: Arguments<'blame'> & { caller: Caller },
  task: Task,
): Promise<Reading> {
  return readAs(caller, async ({ caller: own }) => {
    const start = Math.max(0, parseCursor(cursor).position)
    const request = {
      store: caller.store,
      ...parseTarget(path, own.directory),
      project: scope === 'all' ? undefined : own,
      limit: start + CHANGES_PER_PAGE,
    }
    const result = await blame(request, task)

    const page = new Page()
    const shown: BlamedChange[] = []
    for (const change of result.changes.slice(start)) {
      if (!page.add(entry(change, own.id))) break
      shown.push(change)
    }
    const end = start + shown.length
    const text = joinLines(
      shown.length === 0 && result.changes.length > 0 ? 'That cursor is past the last change.' : verdict(result),
      shown.length > 0 && QUOTE_NOTICE,
      page.toString(),
      (result.more || end < result.changes.length) && moreAt(end),
      problemsNote(result),
      scope !== 'all' && OWN_PROJECT_NOTE,
    )
    return { text, sessions: shown.map(({ session }) => session) }
  })
}
