// What the picker runs on its worker thread.

import { basename } from 'node:path'
import { describeStatus, type LiveStatus, needsUser } from '../model/status.ts'
import { shownTags } from '../model/tags.ts'
import { BRIEFLY, readStatuses } from '../opencode/status/read.ts'
import { withStore } from '../opencode/store.ts'
import { differences, hitBesideTitle, skippedNote } from '../search/notes.ts'
import type { Snippet } from '../search/query/request.ts'
import { fromFirstMatch, snippetText } from '../search/query/snippet.ts'
import { searchTyped } from '../search/search-box.ts'
import { listPinnedFirst } from '../state/pins.ts'
import { relativeTime } from '../support/format.ts'
import { isFolder } from '../support/paths.ts'
import type { Task } from '../support/task.ts'
import { oneLine, truncate } from '../support/text.ts'
import type { PickerItem } from './context.ts'

export { archive, restore } from '../changes/archive.ts'
export { tag } from '../changes/tags.ts'
export { saveTranscripts } from '../transcript/transcript.ts'

const MOST_FOUND = 30
/** The dialog takes the middle out of a longer line, and with it the match. */
const LINE_LENGTH = 48
const LEAD_IN = 14

export interface Conversations {
  /** Sessions, best first, each with the lines to show under it. */
  found: { id: string; details: string[] }[]
  unindexed: number
  /** What the list leaves out, in few words, since a title that wraps moves the list. */
  notes: string[]
}

function snippetLine(snippet: Snippet): string {
  const besideMatch = LINE_LENGTH - '…«»…'.length - (snippet.find(({ match }) => match)?.text.length ?? 0)
  const fromMatch = fromFirstMatch(snippet, Math.max(1, Math.min(LEAD_IN, besideMatch)))
  return truncate(
    snippetText(fromMatch, (match) => `«${match}»`),
    LINE_LENGTH,
  )
}

export async function searchConversations(
  { store, typed }: { store: string; typed: string },
  task: Task,
): Promise<Conversations> {
  const { groups, unindexed, more, skipped, otherStores } = await searchTyped(
    { store, query: typed, limit: MOST_FOUND },
    task,
  )
  const found = groups.map((group) => {
    const hit = hitBesideTitle(group)
    const close = differences(group)
    const snippet = hit && snippetLine(hit.snippet)
    return { id: group.session.id, details: [snippet ?? [], close ? `close: ${close}` : []].flat() }
  })
  const notes = [
    more && `Best ${MOST_FOUND} shown; narrow the search for more.`,
    skippedNote(skipped),
    otherStores.length > 0 && 'No exact match; see opencode-session stores.',
  ]
  return { found, unindexed, notes: notes.filter((note) => typeof note === 'string') }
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
