import { sessionPlaces } from '../../opencode/projects/projects.ts'
import { renderText } from '../../reports/document/text.ts'
import { healthDocument, healthReport } from '../../reports/health.ts'
import { usageDocument } from '../../reports/usage/document.ts'
import { usageReport } from '../../reports/usage/usage.ts'
import type { Task } from '../../support/task.ts'
import { optionalWhen } from '../../support/when.ts'
import type { Caller } from '../call.ts'
import type { Arguments } from '../definitions.ts'
import { joinLines, moreAt, Page, parseCursor, type Reading } from './reply.ts'
import { OWN_PROJECT_NOTE, readAs } from './scope.ts'

function pageOfLines(text: string, cursor?: string): string {
  const lines = text.split('\n')
  const page = new Page()
  let end = Math.max(0, parseCursor(cursor).position)
  while (end < lines.length && page.add(lines[end] ?? '')) end++
  return joinLines(page.toString(), end < lines.length && moreAt(end))
}

export function usageForAgent(
  { caller, by, since, scope, cursor }: Arguments<'usage'> & { caller: Caller },
  task: Task,
): Promise<Reading> {
  return readAs(caller, async (viewpoint) => {
    const everywhere = scope === 'all'
    const request = { store: caller.store, by, since: optionalWhen(since) }
    const report = await usageReport({ ...request, scope: everywhere ? undefined : viewpoint.project }, task)
    return {
      text: joinLines(pageOfLines(renderText(usageDocument(report)), cursor), !everywhere && OWN_PROJECT_NOTE),
      sessions: everywhere ? sessionPlaces(viewpoint.store) : [],
    }
  })
}

export async function healthForAgent({ caller, scope }: Arguments<'health'> & { caller: Caller }): Promise<string> {
  const amounts = scope === 'all'
  return joinLines(
    renderText(healthDocument(await healthReport({ store: caller.store }), { amounts })),
    !amounts && 'Sizes, row counts and the search index cover every project; scope "all" adds them.',
  )
}
