import { type Statuses, urgentFirst, urgentIds } from '../model/status.ts'
import type { Tags } from '../model/tags.ts'
import { type ListQuery, listSessions, type SessionList } from '../opencode/sessions/listing.ts'
import type { Store } from '../opencode/store.ts'
import type { Database } from '../sqlite/database.ts'
import { strings } from '../support/narrow.ts'
import { readTags, tagsForListing } from './tags.ts'
import { readUndoFile } from './undo-file.ts'

export const pinnedIds = (db: Database): string[] => strings(db.column('SELECT session FROM undo.pin'))

/** For putting pinned sessions first. A list still works where the undo file does not; changes report that. */
export function pinsForListing(store: Store): string[] {
  try {
    return readUndoFile(store, pinnedIds) ?? []
  } catch {
    return []
  }
}

/** With `statuses`, the sessions that need the user come before even the pinned ones. */
export function listPinnedFirst(
  store: Store,
  query: ListQuery = {},
  statuses: Statuses = new Map(),
): SessionList & { pinned: Set<string>; tags: Tags } {
  const pinned = new Set(pinsForListing(store))
  const first = new Set([...urgentIds(statuses), ...pinned])
  const tags = query.tag === undefined ? tagsForListing(store) : readTags(store)
  const { limit = Infinity } = query
  const { sessions, total } = listSessions(store, { ...query, tags, first, limit: Math.max(limit, first.size) })
  return { sessions: urgentFirst(sessions, statuses).slice(0, limit), total, pinned, tags }
}
