import { number } from '../support/narrow.ts'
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
