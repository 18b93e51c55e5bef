// Sets the marks of sessions, and puts them back.

import { type Named, nameOf } from '../model/naming.ts'
import { readValues } from '../opencode/rows/edit.ts'
import { findSession } from '../opencode/sessions/lookup.ts'
import { asSqlValue, type Database } from '../sqlite/database.ts'
import type { Change } from '../state/history.ts'
import { isSame, MARK_NAMES, type MarkName, type Stamped, type StampedMarks } from '../state/marks.ts'
import { pinnedIds } from '../state/pins.ts'
import { setTags, tagsOf } from '../state/tags.ts'
import { optionalText, parseJson, text } from '../support/narrow.ts'
import { TOUCHED, writeEdits } from './edits/edits.ts'
import { setPinned } from './pins.ts'
import { UndoConflict, type Workspace } from './workspace/workspace.ts'

type MarkWriter =
  /** One in the session's row, and the value that it has there. */
  | { column: string; stored(mark: Stamped): unknown }
  /** One in our own state. */
  | { get(db: Database, id: string): unknown; set(db: Database, id: string, value: unknown): void }

const WRITERS: Record<MarkName, MarkWriter> = {
  title: { column: 'title', stored: ([title]) => optionalText(title) },
  archived: { column: 'time_archived', stored: ([archived, stamp]) => (archived ? stamp : null) },
  pinned: {
    get: (db, id) => pinnedIds(db).includes(id) || null,
    set: (db, id, pinned) => setPinned(db, id, pinned === true),
  },
  tags: { get: tagsOf, set: setTags },
}

export interface MarkChange {
  session: Named
  name: MarkName
  mark: Stamped
}

interface MarkValue {
  id: string
  name: MarkName
  value: unknown
}

/** Undefined for a column of a session that is gone. */
function read({ db, store }: Workspace, id: string, name: MarkName): unknown {
  const writer = WRITERS[name]
  return 'column' in writer ? readValues(store, id, { [writer.column]: null })?.[writer.column] : writer.get(db, id)
}

async function write(workspace: Workspace, values: readonly MarkValue[]): Promise<void> {
  const { db, store } = workspace
  const edits = db.transaction(() =>
    values.flatMap(({ id, name, value }) => {
      const [writer, session] = [WRITERS[name], findSession(store, id)]
      if ('set' in writer) writer.set(db, id, value)
      // It is no use of the session, so it keeps its place in the list.
      return 'column' in writer && session
        ? { session, set: { [writer.column]: asSqlValue(value), [TOUCHED]: session.updated } }
        : []
    }),
  )
  await writeEdits(workspace, edits, () => true)
}

export function recordMark(db: Database, changeId: number, { id, name, value }: MarkValue, old: unknown): void {
  const sides = [old ?? null, value].map((side) => JSON.stringify(side))
  db.run('INSERT INTO undo.change_mark VALUES (?, ?, ?, ?, ?)', changeId, id, name, ...sides)
}

export async function changeMarks(workspace: Workspace, changeId: number, changes: MarkChange[]): Promise<void> {
  const { db } = workspace
  const values = changes.map(({ session: { id }, name, mark }) => {
    const writer = WRITERS[name]
    return { id, name, value: 'column' in writer ? writer.stored(mark) : mark[0] }
  })
  db.transaction(() => {
    for (const mark of values) recordMark(db, changeId, mark, read(workspace, mark.id, mark.name))
  })
  await write(workspace, values)
}

/** For a session that is being recovered, whose row brings its other marks. */
export function setOwnMarks(db: Database, id: string, marks: StampedMarks): void {
  for (const name of MARK_NAMES) {
    const [writer, [value] = []] = [WRITERS[name], marks[name]]
    if ('set' in writer && value) writer.set(db, id, value)
  }
}

/** Refuses if a mark has been changed again. Otherwise gives what puts them back, and says in which sessions. */
export function markReversal(workspace: Workspace, change: Change): () => Promise<Named[]> {
  const { db, store } = workspace
  const values = db.all('SELECT * FROM undo.change_mark WHERE change = ?', change.id).flatMap((row) => {
    const [id, name] = [text(row.session), MARK_NAMES.find((known) => known === row.name)]
    const [session, value] = [findSession(store, id), parseJson(row.old)]
    if (!name || !session || isSame(read(workspace, id, name), value)) return []
    if (isSame(read(workspace, id, name), parseJson(row.new))) return { id, name, value }
    throw new UndoConflict(change.kind, nameOf(session), `"${name}" has been changed again since`)
  })
  return async () => {
    if (values.some(({ name }) => 'column' in WRITERS[name])) workspace.prepare()
    await write(workspace, values)
    return [...new Set(values.map(({ id }) => id))].flatMap((id) => findSession(store, id) ?? [])
  }
}
