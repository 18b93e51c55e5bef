// Changes to columns of a session's row. The old values are on the disk before the new ones are written.
import type { SqlValue } from '../store/driver.ts'
import { quote } from '../store/sql.ts'
import { text } from '../support/narrow.ts'
import { type EditKind, recordChange, setChangeState } from './history.ts'
import type { ColumnValues } from './host/host.ts'
import type { Named } from './result.ts'
import type { Workspace } from './workspace.ts'

export interface Edit {
  session: Named
  set: ColumnValues
}

interface SavedEdit {
  id: string
  old: ColumnValues
  new: ColumnValues
}

/** It moves with every message, so it never decides whether a value was changed again. */
export const TOUCHED = 'time_updated'

function asSqlValue(value: unknown): SqlValue {
  return typeof value === 'string' || typeof value === 'number' || value instanceof Uint8Array ? value : null
}

export function readValues({ db, store }: Workspace, id: string, like: ColumnValues): ColumnValues | undefined {
  const names = Object.keys(like)
  const row = db.get(`SELECT ${names.map(quote).join(', ')} FROM main.${store.dialect.sessionTable} WHERE id = ?`, id)
  return row && Object.fromEntries(names.map((name) => [name, asSqlValue(row[name])]))
}

export function agree(current: ColumnValues | undefined, expected: ColumnValues): boolean {
  return (
    current !== undefined && Object.keys(expected).every((name) => name === TOUCHED || current[name] === expected[name])
  )
}

/** The verb for an edit that live sessions are protected from. */
function guardedVerb({ time_archived, directory }: ColumnValues): string | undefined {
  if (directory !== undefined) return 'move'
  return typeof time_archived === 'number' ? 'archive' : undefined
}

export async function requireUnprotected({ guard }: Workspace, edits: readonly Edit[]): Promise<void> {
  for (const [verb, guarded] of Map.groupBy(edits, ({ set }) => guardedVerb(set))) {
    const sessions = guarded.map(({ session }) => session)
    if (verb) await guard.require(sessions, verb)
  }
}

/** Returns the change's id. `beforeWriting` runs once the edits are allowed and recorded. */
export async function applyEdits(
  workspace: Workspace,
  kind: EditKind,
  edits: readonly Edit[],
  beforeWriting?: (changeId: number) => void,
): Promise<number> {
  const { db } = workspace
  await requireUnprotected(workspace, edits)
  workspace.prepare()

  const changeId = db.transaction(() => {
    const id = recordChange(db, kind, 'pending')
    for (const { session, set } of edits) {
      const old = readValues(workspace, session.id, set)
      for (const [name, value] of Object.entries(set)) {
        db.run('INSERT INTO undo.change_value VALUES (?, ?, ?, ?, ?)', id, session.id, name, old?.[name] ?? null, value)
      }
    }
    return id
  })

  try {
    beforeWriting?.(changeId)
    await writeEdits(workspace, edits, { exact: kind === 'move' })
  } finally {
    settleEdits(workspace, changeId)
  }
  return changeId
}

/** Through the host where it can, else in SQL. `exact` also corrects the times that the host chose for itself. */
export async function writeEdits(
  workspace: Workspace,
  edits: readonly Edit[],
  { exact }: { exact: boolean },
): Promise<void> {
  const { db, host, guard, store, task } = workspace
  const told = new Set<Edit>()
  for (const [index, edit] of host ? edits.entries() : []) {
    task.progress('Updating sessions', index, edits.length)
    if (await host?.update(edit.session.id, edit.set)) told.add(edit)
  }

  const direct = edits.filter((edit) => exact || !told.has(edit))
  const steps = direct.map(({ session, set }) => ({
    bytes: 0,
    run(): void {
      const verb = guardedVerb(set)
      if (verb) guard.check([session], verb)
      const assignments = Object.keys(set).map((name) => `${quote(name)} = ?`)
      db.run(
        `UPDATE main.${store.dialect.sessionTable} SET ${assignments.join(', ')} WHERE id = ?`,
        ...Object.values(set),
        session.id,
      )
    },
  }))
  await workspace.writer.run(steps)

  for (const edit of direct) {
    if (!told.has(edit) && !(await host?.announce(edit.session.id))) workspace.unannounced = true
  }
}

export function savedEdits({ db }: Workspace, changeId: number): SavedEdit[] {
  const rows = db.all('SELECT session, name, old, new FROM undo.change_value WHERE change = ? ORDER BY rowid', changeId)
  return [...Map.groupBy(rows, (row) => text(row.session))].map(([id, values]) => {
    const side = (column: string): ColumnValues =>
      Object.fromEntries(values.map((row) => [text(row.name), asSqlValue(row[column])]))
    return { id, old: side('old'), new: side('new') }
  })
}

/** Brings a pending record into line with what was really written, by us or by the host. */
export function settleEdits(workspace: Workspace, changeId: number): void {
  const { db } = workspace
  db.transaction(() => {
    for (const { id, old } of savedEdits(workspace, changeId)) {
      const current = readValues(workspace, id, old)
      if (!current || agree(current, old)) {
        db.run('DELETE FROM undo.change_value WHERE change = ? AND session = ?', changeId, id)
        continue
      }
      for (const [name, value] of Object.entries(current)) {
        db.run(
          'UPDATE undo.change_value SET new = ? WHERE change = ? AND session = ? AND name = ?',
          value,
          changeId,
          id,
          name,
        )
      }
    }
    setChangeState(db, changeId, 'done')
  })
}
