import { number, text } from '../support/narrow.ts'
import { fileSize } from '../support/private-files.ts'
import type { Store } from './store.ts'

export interface FileUsage {
  fileBytes: number
  walBytes: number
  /** Pages of the file that hold nothing. SQLite reuses them, but never gives them back. */
  freeBytes: number
}

export function fileUsage({ db, path }: Store): FileUsage {
  return {
    fileBytes: fileSize(path),
    walBytes: fileSize(`${path}-wal`),
    freeBytes: number(db.value('PRAGMA freelist_count')) * number(db.value('PRAGMA page_size')),
  }
}

export interface TablePages {
  /** The pages of the table and its indexes. */
  bytes: number
  /** The part of them that is empty. */
  slackBytes: number
}

/** Walks every page of the file. */
export function tablePages({ db }: Store): Map<string, TablePages> {
  const rows = db.all(
    `SELECT coalesce((SELECT tbl_name FROM main.sqlite_schema WHERE name = dbstat.name), name) AS owner,
            sum(pgsize) AS bytes, sum(unused) AS slack
     FROM dbstat('main', 1) GROUP BY owner`,
  )
  return new Map(rows.map((row) => [text(row.owner), { bytes: number(row.bytes), slackBytes: number(row.slack) }]))
}
