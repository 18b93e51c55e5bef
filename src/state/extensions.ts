// What changes added to sessions that the store already had.
import type { RowChange } from '../opencode/rows/extend.ts'
import type { Database } from '../sqlite/database.ts'
import { fields, isFields, optionalNumber, optionalText, parseJson, text } from '../support/narrow.ts'

export interface RecordedExtension {
  id: string
  /** The last turn before it was extended. */
  lastTurn: string | undefined
  changes: RowChange[]
}

/** Marks an entry that is being restored as a longer version of a session in the store. */
export function markAsExtension(db: Database, entryId: number, changeId: number | null): void {
  db.run('UPDATE undo.trash SET change = ? WHERE id = ?', changeId, entryId)
}

/** The change that an entry extends a session for. Null for any other entry. */
export function extendingChange(db: Database, entryId: number): number | null {
  return optionalNumber(db.value('SELECT change FROM undo.trash WHERE id = ?', entryId))
}

/** Where one change writes a row twice, as after a kill, both are kept, and undone in turn. */
export function recordExtension(db: Database, changeId: number, { id, lastTurn, changes }: RecordedExtension): void {
  db.transaction(() => {
    for (const change of changes)
      db.run('INSERT INTO undo.change_row VALUES (?, ?, ?, ?)', changeId, id, lastTurn ?? null, JSON.stringify(change))
  })
}

export function recordedExtensions(db: Database, changeId: number): RecordedExtension[] {
  const rows = db.all(
    'SELECT session, last_turn, written FROM undo.change_row WHERE change = ? ORDER BY rowid',
    changeId,
  )
  return Array.from(
    Map.groupBy(rows, (row) => text(row.session)),
    ([id, own]) => ({
      id,
      lastTurn: optionalText(own[0]?.last_turn) ?? undefined,
      changes: own.map((row) => {
        const { table, key, old, set } = fields(parseJson(row.written))
        return { table: text(table), key: fields(key), old: isFields(old) ? old : null, ...(isFields(set) && { set }) }
      }),
    }),
  )
}

/** What was replaced is of no more use once it is back. */
export function forgetExtension(db: Database, changeId: number, id: string): void {
  db.run('DELETE FROM undo.change_row WHERE change = ? AND session = ?', changeId, id)
}
