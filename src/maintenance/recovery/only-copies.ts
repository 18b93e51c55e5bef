// What an old file of a reclaim holds that nothing else does.

import { basename } from 'node:path'
import type { Find } from '../../changes/incoming/find.ts'
import { migratedTo } from '../../opencode/convert/migration.ts'
import { describeFormat } from '../../opencode/describe.ts'
import { covers } from '../../opencode/messages/compare.ts'
import { generationsOf, type Store } from '../../opencode/store.ts'
import type { Database } from '../../sqlite/database.ts'
import { RESTORABLE, selectEntries, withTrashed } from '../../state/trash.ts'
import { readUndoFile } from '../../state/undo-file.ts'
import { undoVersion } from '../../state/undo-format.ts'

/** Gives a test of whether a find has messages that are neither in `target`'s file nor in its trash, and were not erased. */
export function onlyCopyTest(target: Store): (find: Find) => boolean {
  const { entries = [], erased } =
    readUndoFile(target, (db) => ({ entries: selectEntries(db, `WHERE ${RESTORABLE}`), erased: erasedCopies(db) })) ??
    {}

  return ({ source: { store }, members }) => {
    // Emptying the v1 tables gave up what the migration did not carry over, and said so.
    const newTables = migratedTo(store)
    const isElsewhere = (id: string): boolean => {
      const holds = (holders: Store[]): boolean => holders.some((holder) => covers(holder, store, id))
      return (
        erased?.has(`${basename(store.path)} ${describeFormat(store).generation} ${id}`) ||
        holds([...generationsOf(target), ...newTables]) ||
        entries.some((entry) => entry.members.includes(id) && withTrashed(target, entry, holds))
      )
    }
    return !members.every(isElsewhere)
  }
}

/** The sessions of old files of which the user has erased every message. */
function erasedCopies(db: Database): Set<unknown> {
  const sql = `SELECT file || ' ' || generation || ' ' || session FROM undo.erased_copy`
  return new Set(undoVersion(db) < 2 ? [] : db.column(sql))
}
