// What the picker runs on its worker thread.

import { basename } from 'node:path'
import { describeStatus, type LiveStatus, needsUser } from '../model/status.ts'
import { shownTags } from '../model/tags.ts'
import { BRIEFLY, readStatuses } from '../opencode/status/read.ts'
import { withStore } from '../opencode/store.ts'
import { differences, hitBesideTitle } from '../search/notes.ts'
import { fromFirstMatch, snippetText } from '../search/query/snippet.ts'
import { searchTyped } from '../search/search-box.ts'
import { listPinnedFirst } from '../state/pins.ts'
import { relativeTime } from '../support/format.ts'
import { isFolder } from '../support/paths.ts'
import type { Task } from '../support/task.ts'
import { oneLine } from '../support/text.ts'
import type { PickerItem } from './context.ts'

export { archive, restore } from '../changes/archive.ts'
export { tag } from '../changes/tags.ts'
export { saveTranscripts } from '../transcript/transcript.ts'

const MOST_FOUND = 30
/** The dialog is narrow, and the match must be in sight. */
const LEAD_IN = 14

export interface Conversations {
  /** Sessions, best first, each with the lines to show under it. */
  found: { id: string; details: string[] }[]
  unindexed: number
}

export async function searchConversations(
  { store, typed }: { store: string; typed: string },
  task: Task,
): Promise<Conversations> {
  const { groups, unindexed } = await searchTyped({ store, query: typed, limit: MOST_FOUND }, task)
  const found = groups.map((group) => {
    const hit = hitBesideTitle(group)
    const close = differences(group)
    const snippet = hit && snippetText(fromFirstMatch(hit.snippet, LEAD_IN), (match) => `«${match}»`)
    return { id: group.session.id, details: [snippet ?? [], close ? `close: ${close}` : []].flat() }
  })
  return { found, unindexed }
}

const statusLines = (live?: LiveStatus): string[] | undefined =>
  live && needsUser(live) ? [describeStatus(live)] : undefined

export function choices(path: string): Promise<PickerItem[]> {
  return withStore(path, async (store) => {
    const { statuses } = await readStatuses(store, BRIEFLY)
    return (['working', 'archived'] as const).flatMap((state) => {
      const { sessions, pinned, tags } = listPinnedFirst(store, { state }, statuses)
      return sessions.map(({ id, label, directory, updated }) => ({
        value: id,
        title: oneLine(label),
        description: `${oneLine(basename(directory))}${isFolder(directory) ? '' : ' (folder missing)'}`,
        footer: [
          statuses.get(id)?.status,
          shownTags(tags.get(id)),
          state === 'archived' && state,
          pinned.has(id) && 'pinned',
          relativeTime(updated),
        ]
          .filter(Boolean)
          .join(' · '),
        details: statusLines(statuses.get(id)),
      }))
    })
  })
}
