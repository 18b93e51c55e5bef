import { isTag, type Tags } from '../model/tags.ts'
import type { Store } from '../opencode/store.ts'
import type { Database } from '../sqlite/database.ts'
import { strings, text } from '../support/narrow.ts'
import { readUndoFile } from './undo-file.ts'
import { undoVersion } from './undo-format.ts'

export function allTags(db: Database | undefined): Tags {
  if (!db || undoVersion(db) < 2) return new Map()
  const bySession = Map.groupBy(db.all('SELECT session, tag FROM undo.tag ORDER BY tag'), (row) => text(row.session))
  return new Map([...bySession].map(([id, rows]) => [id, rows.map((row) => text(row.tag))]))
}

/** Null where it has none. */
export function tagsOf(db: Database, id: string): string[] | null {
  const tags = strings(db.column('SELECT tag FROM undo.tag WHERE session = ? ORDER BY tag', id))
  return tags.length > 0 ? tags : null
}

/** `tags` may come from a backup, so whatever is no tag is left out. */
export function setTags(db: Database, id: string, tags: unknown): void {
  db.run('DELETE FROM undo.tag WHERE session = ?', id)
  for (const tag of strings(tags).filter(isTag)) db.run('INSERT OR IGNORE INTO undo.tag VALUES (?, ?)', id, tag)
}

export const readTags = (store: Store): Tags => readUndoFile(store, allTags) ?? new Map()

/** For showing them. A list still works where the undo file does not; a filter by tag reports that. */
export function tagsForListing(store: Store): Tags {
  try {
    return readTags(store)
  } catch {
    return new Map()
  }
}
