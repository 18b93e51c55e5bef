// The ids of sessions that we have recovered or deleted. One of them that the store now lacks is gone on purpose,
// so a copy of it elsewhere is not history to bring back.
import type { Database } from '../store/driver.ts'
import { JSON_LIST } from '../store/sql.ts'
import { strings } from '../support/narrow.ts'

export function recordHeld(db: Database, ids: readonly string[]): void {
  db.run('INSERT OR IGNORE INTO undo.held SELECT value FROM json_each(?)', JSON.stringify(ids))
}

export function forgetHeld(db: Database, ids: readonly string[]): void {
  db.run(`DELETE FROM undo.held WHERE session IN ${JSON_LIST}`, JSON.stringify(ids))
}

export function heldIds(db: Database): Set<string> {
  return new Set(strings(db.column('SELECT session FROM undo.held')))
}
