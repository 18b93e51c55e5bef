// Marks are what people say about a session rather than in it. Backups hold them, and the last change to each wins a sync.

import type { SessionVersion } from '../opencode/sessions/versions.ts'
import type { Database } from '../sqlite/database.ts'
import { JSON_LIST } from '../sqlite/sql.ts'
import { fields, list, number, optionalNumber, parseJson, text } from '../support/narrow.ts'
import type { ChangeKind } from './history.ts'
import { pinnedIds } from './pins.ts'
import { allTags } from './tags.ts'
import { undoVersion } from './undo-format.ts'

interface Mark {
  /** The kinds of change that set it. */
  kinds: ChangeKind[]
  /** Gives a session's value: JSON, and null where it is not set. `db` has the undo file attached, if there is one. */
  reader(db: Database | undefined): (session: SessionVersion) => unknown
}

/** A new mark needs an entry here, and one in changes/marks.ts, which writes it. */
export const MARKS = {
  title: { kinds: ['rename'], reader: () => (session) => session.title },
  archived: { kinds: ['archive', 'restore'], reader: () => (session) => session.archived || null },
  pinned: {
    kinds: ['pin', 'unpin'],
    reader(db) {
      const pins = new Set(db && pinnedIds(db))
      return ({ id }) => pins.has(id) || null
    },
  },
  tags: {
    kinds: ['tag'],
    reader(db) {
      const tags = allTags(db)
      return ({ id }) => tags.get(id) ?? null
    },
  },
} satisfies Record<string, Mark>

export type MarkName = keyof typeof MARKS
export const MARK_NAMES = Object.keys(MARKS) as MarkName[]

/** A stamp is the time of the change, raised above every stamp known for the mark, so a slow clock loses nothing. */
export type Stamped = [value: unknown, stamp: number]
/** One that was never set is left out. */
export type StampedMarks = Partial<Record<MarkName, Stamped>>

export const UNSET: Stamped = [null, 0]

export function parseMarks(stored: unknown): StampedMarks {
  const marks: StampedMarks = {}
  for (const name of MARK_NAMES) {
    const [value, stamp] = list(fields(stored)[name])
    if (value !== undefined) marks[name] = [value, number(stamp)]
  }
  return marks
}

export const isSame = (a: unknown, b: unknown): boolean => a === b || JSON.stringify(a) === JSON.stringify(b)

/** The same on every machine, also where stamps are equal. */
export function lastChange(known: readonly (Stamped | undefined)[]): Stamped {
  const isLater = (a: Stamped, b: Stamped): boolean =>
    a[1] === b[1] ? JSON.stringify(a[0]) > JSON.stringify(b[0]) : a[1] > b[1]
  return known.reduce<Stamped>((last, one) => (one && isLater(one, last) ? one : last), UNSET)
}

/** A session of another store that a sync has compared with one of ours. */
export interface Synced {
  session: string
  writer: string
  /** Its id there. */
  theirs: string
  /** Names the two versions that were compared. */
  compared: string
  marks: StampedMarks
  /** `taken out` says that the session's absence is no delete: its sync was undone, or has yet to bring it in. */
  state: 'done' | 'undone' | 'taken out'
}

/** `own` is the name that this store writes under. */
export function readSynced(db: Database | undefined, own: string): Synced[] {
  if (!db || undoVersion(db) < 2) return []
  return db.all('SELECT * FROM undo.synced WHERE own = ?', own).map((row) => ({
    session: text(row.session),
    writer: text(row.writer),
    theirs: text(row.theirs),
    compared: text(row.compared),
    marks: parseMarks(parseJson(row.marks)),
    state: row.state === 'done' || row.state === 'taken out' ? row.state : 'undone',
  }))
}

export function recordSynced(db: Database, own: string, changeId: number | null, all: Synced[]): void {
  db.transaction(() => {
    const sessions = JSON.stringify(all.map(({ session }) => session))
    db.run(`UPDATE undo.synced SET state = 'undone' WHERE state = 'taken out' AND session IN ${JSON_LIST}`, sessions)
    for (const { writer, theirs, session, compared, marks, state } of all) {
      const values = [own, writer, theirs, session, compared, JSON.stringify(marks), changeId, state]
      db.run('INSERT OR REPLACE INTO undo.synced VALUES (?, ?, ?, ?, ?, ?, ?, ?)', ...values)
    }
  })
}

/** Has the next sync do again what this one did. `added` are the sessions that its undo takes out. */
export function forgetSynced(db: Database, changeId: number, added: readonly string[]): void {
  db.transaction(() => {
    db.run(`UPDATE undo.synced SET state = 'undone' WHERE change = ?`, changeId)
    db.run(`UPDATE undo.synced SET state = 'taken out' WHERE session IN ${JSON_LIST}`, JSON.stringify(added))
  })
}

/** Gives when one of our own changes last set a mark of a session. */
export function changeTimes(db: Database | undefined): (name: MarkName, id: string) => number | null {
  let times: Map<string, unknown> | undefined
  const sql = `SELECT kind || ' ' || session AS key, max(time) AS time FROM undo.change JOIN (
    SELECT change, session FROM undo.change_value UNION ALL SELECT change, session FROM undo.change_tree
    ${db && undoVersion(db) >= 2 ? 'UNION ALL SELECT change, session FROM undo.change_mark' : ''}
  ) named ON named.change = change.id WHERE state = 'done' GROUP BY 1`
  return (name, id) => {
    times ??= new Map(db?.all(sql).map(({ key, time }) => [text(key), time]))
    return optionalNumber(
      Math.max(...MARKS[name].kinds.flatMap((kind) => optionalNumber(times?.get(`${kind} ${id}`)) ?? [])),
    )
  }
}
