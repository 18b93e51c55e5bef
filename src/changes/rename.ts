import { quoted } from '../model/naming.ts'
import { requireSession } from '../opencode/sessions/lookup.ts'
import { UsageError } from '../support/errors.ts'
import { formatCount } from '../support/format.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { runChange } from './change.ts'
import { applyEdits } from './edits/edits.ts'
import type { ChangeRequest, ChangeResult } from './workspace/workspace.ts'

const TITLE_LIMIT = 1000

export async function rename(
  request: ChangeRequest & { id: string; title: string },
  task: Task = UNWATCHED,
): Promise<ChangeResult> {
  const title = request.title.trim()
  if (title === '') throw new UsageError('The title is empty; type a new one.')
  if (title.length > TITLE_LIMIT) {
    throw new UsageError(
      `The title has ${formatCount(title.length)} characters and the limit is ${formatCount(TITLE_LIMIT)}; shorten it.`,
    )
  }

  return runChange(request, task, async (workspace) => {
    const session = requireSession(workspace.store, request.id)
    if (session.title === title)
      return { changeId: null, summary: `Nothing changed: its title is already ${quoted(title)}.`, ids: [] }
    const made = await applyEdits(workspace, 'rename', [{ session, set: { title, time_updated: Date.now() } }])
    return { ...made, summary: `Renamed ${quoted(session.label)} to ${quoted(title)}.` }
  })
}
