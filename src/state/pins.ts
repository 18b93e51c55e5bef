import { type ListQuery, listSessions, type SessionList } from '../opencode/sessions/listing.ts'
import type { Store } from '../opencode/store.ts'
import type { Database } from '../sqlite/database.ts'
import { strings } from '../support/narrow.ts'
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

export function listPinnedFirst(store: Store, query: ListQuery = {}): SessionList & { pinned: Set<string> } {
  const pinned = new Set(pinsForListing(store))
  return { ...listSessions(store, { ...query, first: pinned }), pinned }
}
