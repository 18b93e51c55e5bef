// Tags are ours alone, like pins: they live in the undo file, and the store is not written to.

import { subject } from '../model/naming.ts'
import { parseTags, shownTags } from '../model/tags.ts'
import { requireSessions } from '../opencode/sessions/lookup.ts'
import { recordChange } from '../state/history.ts'
import { isSame } from '../state/marks.ts'
import { setTags, tagsOf } from '../state/tags.ts'
import { UsageError } from '../support/errors.ts'
import { type Task, UNWATCHED } from '../support/task.ts'
import { runChange } from './change.ts'
import { recordMark } from './marks.ts'
import type { ChangeResult, SessionsRequest } from './workspace/workspace.ts'

/** Each is tags as typed, with commas or spaces between them. */
export interface TagRequest extends SessionsRequest {
  add?: string
  remove?: string
}

export async function tag(request: TagRequest, task: Task = UNWATCHED): Promise<ChangeResult> {
  const [add, remove] = [parseTags(request.add ?? ''), parseTags(request.remove ?? '')]
  if (add.length + remove.length === 0) throw new UsageError('Name a tag to add or to remove.')
  const both = add.filter((name) => remove.includes(name))
  if (both.length > 0) throw new UsageError(`${shownTags(both)} cannot be both added and removed; choose one.`)

  return runChange(request, task, async ({ db, store }) =>
    db.transaction(() => {
      let changeId: number | null = null
      const changed = requireSessions(store, request.ids).filter(({ id }) => {
        const old = tagsOf(db, id)
        setTags(db, id, [...(old ?? []).filter((name) => !remove.includes(name)), ...add])
        const now = tagsOf(db, id)
        if (isSame(old, now)) return false
        changeId ??= recordChange(db, 'tag', 'done')
        recordMark(db, changeId, { id, name: 'tags', value: now }, old)
        return true
      })
      if (changed.length === 0) return { changeId, summary: 'Nothing changed: the tags are already so.', ids: [] }
      const what = [add.length > 0 && `added ${shownTags(add)}`, remove.length > 0 && `removed ${shownTags(remove)}`]
      const summary = `Changed the tags of ${subject(changed)}: ${what.filter(Boolean).join(' and ')}.`
      return { changeId, summary, ids: changed.map(({ id }) => id) }
    }),
  )
}
