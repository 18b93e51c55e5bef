// Changes to columns of a session's row. The old values are on the disk before the new ones are written.

import type { Named } from '../../model/naming.ts'
import type { ColumnValues } from '../../opencode/rows/edit.ts'
import { readValues, writeValues } from '../../opencode/rows/edit.ts'
import { asSqlValue } from '../../sqlite/database.ts'
import { type EditKind, recordChange, setChangeState } from '../../state/history.ts'
import { describeError } from '../../support/errors.ts'
import { plural } from '../../support/format.ts'
import { text } from '../../support/narrow.ts'
import type { Outcome, Workspace } from '../workspace/workspace.ts'

export interface Edit {
  session: Named
  set: ColumnValues
}

interface SavedEdit {
  id: string
  old: ColumnValues
  new: ColumnValues
}

/** The host sets this column with every message, so undo ignores it when it checks for later changes. */
export const TOUCHED = 'time_updated'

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

/** Makes the edits, or as many as it can before it is stopped. `beforeWriting` runs once they are allowed and recorded. */
export async function applyEdits(
  workspace: Workspace,
  kind: EditKind,
  edits: readonly Edit[],
  beforeWriting?: (changeId: number) => void,
): Promise<Omit<Outcome, 'summary'>> {
  const { db } = workspace
  await requireUnprotected(workspace, edits)
  workspace.prepare()

  const changeId = db.transaction(() => {
    const id = recordChange(db, kind, 'pending')
    for (const { session, set } of edits) {
      const old = readValues(workspace.store, session.id, set)
      for (const [name, value] of Object.entries(set)) {
        db.run('INSERT INTO undo.change_value VALUES (?, ?, ?, ?, ?)', id, session.id, name, old?.[name] ?? null, value)
      }
    }
    return id
  })

  let failure: unknown
  try {
    beforeWriting?.(changeId)
    // A move or a rename says what the time of update is to be, so the one that the host sets is replaced.
    await writeEdits(workspace, edits, (column) => (kind === 'move' || kind === 'rename') && column === TOUCHED)
  } catch (error) {
    failure = error
  }
  settleEdits(workspace, changeId)
  if (!failure) return { changeId, ids: edits.map(({ session }) => session.id) }
  const ids = savedEdits(workspace, changeId).map(({ id }) => id)
  notePartWay(workspace, ids.length, edits.length, failure)
  return { changeId, ids, incomplete: true }
}

/** Says why a change stopped before its end. If it had done nothing, the failure is all there is, and is thrown. */
export function notePartWay({ notes }: Workspace, done: number, total: number, failure: unknown): void {
  if (done === 0) throw failure
  notes.push((done < total ? `${plural(total - done, 'session')} stayed unchanged: ` : '') + describeError(failure))
}

export function isWritten(workspace: Workspace, { session, set }: Edit): boolean {
  return agree(readValues(workspace.store, session.id, set), set)
}

const PROGRESS = 'Updating sessions'

/**
 * Through the host where it can, else in SQL. The host writes values of its own, and `corrects` picks the columns in which
 * ours replace them, even if the change is cancelled meanwhile.
 */
export async function writeEdits(
  workspace: Workspace,
  edits: readonly Edit[],
  corrects: (column: string) => boolean,
): Promise<void> {
  const { host, guard, task, writer } = workspace
  const check = ({ session, set }: Edit): void => {
    const verb = guardedVerb(set)
    if (verb) guard.check([session], verb)
  }

  const told = new Set<Edit>()
  try {
    for (const edit of host ? edits : []) {
      task.progress(PROGRESS, told.size, edits.length)
      check(edit)
      if (await host?.update(edit.session.id, edit.set)) told.add(edit)
    }
  } finally {
    const corrections = [...told]
      .map(({ session, set }) => ({ id: session.id, values: Object.entries(set).filter(([name]) => corrects(name)) }))
      .filter(({ values }) => values.length > 0)
    await writer.run(
      corrections.map(({ id, values }) => ({ bytes: 0, run: () => writeValues(workspace.store, id, values) })),
    )
  }

  const direct = edits.filter((edit) => !told.has(edit))
  const steps = direct.map((edit) => ({
    bytes: 0,
    run(): void {
      check(edit)
      writeValues(workspace.store, edit.session.id, Object.entries(edit.set))
    },
  }))
  try {
    await writer.run(steps, (stepsDone) => task.progress(PROGRESS, told.size + stepsDone, edits.length))
  } finally {
    for (const edit of direct) {
      if (isWritten(workspace, edit) && !(await host?.announce(edit.session.id))) workspace.unannounced = true
    }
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
      const current = readValues(workspace.store, id, old)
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
