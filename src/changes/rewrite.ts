// Replacing values inside rows, such as a message's JSON, in short transactions.

import type { Named } from '../model/naming.ts'
import { type Cell, type CellValue, cellHolds, cellQuery, type NewValue, writeCell } from '../opencode/rows/cells.ts'
import { countAsWritten } from '../opencode/rows/extend.ts'
import { findSession } from '../opencode/sessions/lookup.ts'
import { asSqlValue } from '../sqlite/database.ts'
import { type Change, setChangeState } from '../state/history.ts'
import { list, number, parseJson, text } from '../support/narrow.ts'
import { undoProjects } from './edits/projects.ts'
import { eraseFromCaches } from './trash/erase.ts'
import { type Affected, UndoConflict, type Workspace } from './workspace/workspace.ts'

export interface Replacement {
  cell: Cell
  /** A row that holds anything else by then is left alone. */
  from: CellValue
  to: CellValue
}

const sessionIdsOf = (replacements: readonly Replacement[]): string[] =>
  [...new Set(replacements.map(({ cell }) => cell.session))].filter(Boolean)

/** A session that only the old tables of a migrated store have goes by its id. */
const named = ({ store }: Workspace, id: string): Named => findSession(store, id) ?? { id, label: id }

/**
 * Keeps no copy of what it replaces. The values of one row change together, and live sessions are refused with `verb`.
 * `written` fills as it goes, so that a caller can tell how far it came before a failure.
 */
export async function replaceValues(
  workspace: Workspace,
  verb: string,
  replacements: readonly Replacement[],
  written: Replacement[] = [],
): Promise<Replacement[]> {
  const { store, guard, writer, task } = workspace
  const ids = sessionIdsOf(replacements)
  const sessions = new Map(ids.map((id) => [id, [named(workspace, id)]]))
  await guard.require([...sessions.values()].flat(), verb)

  const rows = [...Map.groupBy(replacements, ({ cell }) => JSON.stringify([cell.table, cell.key])).values()]
  let uncommitted: Replacement[] = []
  const steps = rows.map((row) => ({
    bytes: row.reduce((sum, { cell }) => sum + cell.bytes, 0),
    run(): void {
      guard.check(sessions.get(row[0]?.cell.session ?? '') ?? [], verb)
      if (!row.every(({ cell, from }) => cellHolds(store, cell, from))) return
      for (const { cell, to } of row) writeCell(store, cell, to)
      uncommitted.push(...row)
    },
  }))
  const commit = (): void => {
    for (const replacement of uncommitted) written.push(replacement)
    uncommitted = []
  }
  // Caches go by OpenCode's count of its own writes. They forget first too, in case this process is killed.
  eraseFromCaches(store.path, ids)
  try {
    await writer.run(steps, (done) => {
      commit()
      task.progress('Rewriting rows', done, steps.length)
    })
    commit()
  } finally {
    if (written.length > 0) workspace.unannounced = true
    eraseFromCaches(store.path, ids)
  }
  return written
}

/** Copies what these values will replace into the undo file. Call it in the transaction in which they were worked out. */
export function saveReplaced({ db, store }: Workspace, changeId: number, values: readonly NewValue[]): void {
  for (const { cell, to } of values) {
    const address = [cell.session, cell.table, JSON.stringify(cell.key), cell.column]
    const sql = `INSERT INTO undo.change_cell VALUES (NULL, ?, ?, ?, ?, ?, ?, (${cellQuery(store, cell)}))`
    db.run(sql, changeId, ...address, to, ...cell.key)
  }
}

/** What a change has saved, ready for `replaceValues`. */
export function savedReplacements({ db }: Workspace, changeId: number): Replacement[] {
  const sql = `SELECT id, session, "table", key, name, max(coalesce(octet_length(old), 0), coalesce(octet_length(new), 0)) AS bytes
    FROM undo.change_cell WHERE change = ? ORDER BY id`
  return db.all(sql, changeId).map((row) => {
    const side = (name: string): CellValue => ({
      sql: `SELECT ${name} FROM undo.change_cell WHERE id = ?`,
      id: number(row.id),
    })
    const key = list(parseJson(row.key)).map(asSqlValue)
    const cell = { table: text(row.table), column: text(row.name), key, session: text(row.session) }
    return { cell: { ...cell, bytes: number(row.bytes) }, from: side('old'), to: side('new') }
  })
}

/** A value that was never written, since the change was stopped, needs no putting back. */
export async function undoRewrite(workspace: Workspace, change: Change): Promise<Affected> {
  const { store } = workspace
  const saved = savedReplacements(workspace, change.id)
  const due = saved.filter(({ cell, from }) => !cellHolds(store, cell, from))
  const changed = due.find(({ cell, to }) => !cellHolds(store, cell, to))
  if (changed) {
    const what = changed.cell.session || changed.cell.key.join()
    throw new UndoConflict(change.kind, what, 'what it wrote has been changed or deleted since')
  }
  workspace.prepare()
  setChangeState(workspace.db, change.id, 'undoing')
  const reversed = due.map(({ cell, from, to }) => ({ cell, from: to, to: from }))
  await replaceValues(workspace, `undo the ${change.kind} of`, reversed)
  await workspace.writer.run(countAsWritten(store, sessionIdsOf(saved)))
  undoProjects(workspace, change.id)
  return { sessions: sessionIdsOf(saved).map((id) => named(workspace, id)) }
}
