import { basename } from 'node:path'
import type { Database } from '../sqlite/database.ts'
import { number, text } from '../support/narrow.ts'

/** One message that read or changed a file. */
export interface FileUseRow {
  sessionId: string
  path: string
  /** When the message was created. */
  time: number
  changed: boolean
  /** The message is a fork's copy. */
  copied: boolean
}

const USES = `
  WITH uses AS (
    SELECT session, path, time, changes, 0 AS copied FROM file_use WHERE name = ?2 AND substr(path, -length(?1)) = ?1
    UNION ALL SELECT session, path, time, 1, 1 FROM copied_change WHERE substr(path, -length(?1)) = ?1)
  SELECT id, path, time, max(changes) AS changes, copied FROM uses JOIN cached_session ON key = session
  GROUP BY time, id, path ORDER BY time DESC, copied, id DESC`

/** From the facts, for all files whose paths end like this. Newest first, and an original before its copies. */
export function usesOfFiles(db: Database, suffix: string): FileUseRow[] {
  return db.all(USES, suffix, basename(suffix)).map((row) => ({
    sessionId: text(row.id),
    path: text(row.path),
    time: number(row.time),
    changed: number(row.changes) > 0,
    copied: row.copied === 1,
  }))
}

/** Each file that each session changed from `since` up to, but not at, `until`. */
export function filesChangedBetween(db: Database, since: number, until: number): { sessionId: string; path: string }[] {
  const sql = `SELECT DISTINCT id, path FROM file_use JOIN cached_session ON key = session
    WHERE changes > 0 AND time >= ? AND time < ?`
  return db.all(sql, since, until).map((row) => ({ sessionId: text(row.id), path: text(row.path) }))
}
