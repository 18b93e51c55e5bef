import type { Database } from '../sqlite/database.ts'
import { JSON_LIST } from '../sqlite/sql.ts'
import { UserError } from '../support/errors.ts'
import { number, parseJson, strings, text } from '../support/narrow.ts'
import { oneLine } from '../support/text.ts'

const EDIT_KINDS = ['archive', 'restore', 'rename', 'move'] as const
const CHANGE_KINDS = [
  ...EDIT_KINDS,
  'pin',
  'unpin',
  'tag',
  'delete',
  'undelete',
  'recover',
  'fork',
  'repair',
  'import',
  'sync',
] as const
export type EditKind = (typeof EDIT_KINDS)[number]
export type ChangeKind = (typeof CHANGE_KINDS)[number]

/** A change is `pending` from when it is saved until we have seen what was written. */
export type ChangeState = 'pending' | 'done' | 'undoing' | 'undone'

export interface Change<Kind = ChangeKind> {
  id: number
  kind: Kind
  state: string
}

export function recordChange(db: Database, kind: ChangeKind, state: ChangeState): number {
  return db.run('INSERT INTO undo.change (kind, time, state) VALUES (?, ?, ?)', kind, Date.now(), state).rowid
}

export function setChangeState(db: Database, id: number, state: ChangeState): void {
  db.run('UPDATE undo.change SET state = ? WHERE id = ?', state, id)
}

function parseKind(stored: unknown): ChangeKind {
  const kind = CHANGE_KINDS.find((known) => known === stored)
  if (kind) return kind
  throw new UserError(
    `The undo file has a change of the kind "${oneLine(text(stored), 40)}", from a newer release; update to use it.`,
  )
}

export function selectChanges(db: Database, clause: string, ...parameters: number[]): Change[] {
  return db
    .all(`SELECT id, kind, state FROM undo.change ${clause}`, ...parameters)
    .map((row) => ({ id: number(row.id), kind: parseKind(row.kind), state: text(row.state) }))
}

/** A whole session, with its sub-agents, that a change took away or brought in. */
export interface ChangedTree {
  id: string
  messages: number
  /** Its sub-agents that the store had before it came in. They are not among its messages. */
  adopted?: string[]
}

export function recordTreeChange(db: Database, kind: ChangeKind, trees: readonly ChangedTree[]): number {
  return db.transaction(() => {
    const changeId = recordChange(db, kind, 'done')
    recordTrees(db, changeId, trees)
    return changeId
  })
}

export function recordTrees(db: Database, changeId: number, trees: readonly ChangedTree[]): void {
  for (const { id, messages, adopted = [] } of trees)
    db.run('INSERT INTO undo.change_tree VALUES (?, ?, ?, ?)', changeId, id, messages, JSON.stringify(adopted))
}

export function changedTrees(db: Database, changeId: number): ChangedTree[] {
  return db
    .all('SELECT session, messages, adopted FROM undo.change_tree WHERE change = ? ORDER BY rowid', changeId)
    .map((row) => ({ id: text(row.session), messages: number(row.messages), adopted: strings(parseJson(row.adopted)) }))
}

/** Whether a change has taken the session away or brought it in since this time. */
export function treeChangedSince(db: Database, sessionId: string, time: number): boolean {
  const sql = 'SELECT 1 FROM undo.change_tree JOIN undo.change ON change.id = change WHERE session = ? AND time >= ?'
  return db.get(sql, sessionId, time) !== undefined
}

/** Takes a session out of the latest change that names it, after that change left it alone. */
export function retractTree(db: Database, sessionId: string): void {
  db.run(
    'DELETE FROM undo.change_tree WHERE rowid = (SELECT max(rowid) FROM undo.change_tree WHERE session = ?)',
    sessionId,
  )
}

/** True of a row of `change` that still has something to undo. */
export const HAS_CONTENT = `(EXISTS (SELECT 1 FROM undo.change_value v WHERE v.change = change.id)
  OR EXISTS (SELECT 1 FROM undo.change_cell c WHERE c.change = change.id)
  OR EXISTS (SELECT 1 FROM undo.change_mark m WHERE m.change = change.id)
  OR EXISTS (SELECT 1 FROM undo.change_tree t WHERE t.change = change.id)
  OR EXISTS (SELECT 1 FROM undo.change_row r WHERE r.change = change.id))`

/**
 * Notes sessions that we recovered or deleted. If the store later lacks one, the user removed it, so a copy elsewhere does
 * not count as stranded. The table has the name `held` in released files.
 */
export function recordSeen(db: Database, ids: readonly string[]): void {
  db.run('INSERT OR IGNORE INTO undo.held SELECT value FROM json_each(?)', JSON.stringify(ids))
}

export function forgetSeen(db: Database, ids: readonly string[]): void {
  db.run(`DELETE FROM undo.held WHERE session IN ${JSON_LIST}`, JSON.stringify(ids))
}

export function seenIds(db: Database): Set<string> {
  return new Set(strings(db.column('SELECT session FROM undo.held')))
}
