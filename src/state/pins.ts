import { type ListQuery, listSessions, type SessionList } from '../opencode/sessions/listing.ts'
import type { Store } from '../opencode/store.ts'
import { strings } from '../support/narrow.ts'
import { readUndoFile } from './undo-file.ts'

export const SELECT_PINS = 'SELECT session FROM undo.pin'

export function readPins(store: Store): string[] {
  return readUndoFile(store, (db) => strings(db.column(SELECT_PINS))) ?? []
}

/** For putting pinned sessions first. A list still works where the undo file does not; changes report that. */
export function pinsForListing(store: Store): string[] {
  try {
    return readPins(store)
  } catch {
    return []
  }
}

export function listPinnedFirst(store: Store, query: ListQuery = {}): SessionList & { pinned: Set<string> } {
  const pinned = new Set(pinsForListing(store))
  return { ...listSessions(store, { ...query, first: pinned }), pinned }
}
