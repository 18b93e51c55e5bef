// Gives each mark of a session the stamp of its last change, by comparing it with what is known from before.

import type { SessionVersion } from '../../opencode/sessions/versions.ts'
import type { Database } from '../../sqlite/database.ts'
import { type Catalogue, type HeldVersion, isHeld } from '../../state/backup/catalogue.ts'
import {
  changeTimes,
  isSame,
  lastChange,
  MARK_NAMES,
  MARKS,
  type MarkName,
  readSynced,
  type Stamped,
  type StampedMarks,
  UNSET,
} from '../../state/marks.ts'

/** A stamp that any known change beats. */
const LONG_AGO = 1

/** `db` has the undo file attached, if there is one. */
export function stampMarks(
  db: Database | undefined,
  own: Catalogue,
  sessions: readonly SessionVersion[],
  wasPutBack: boolean,
): Map<string, StampedMarks> {
  const readers = MARK_NAMES.map((name) => [name, MARKS[name].reader(db)] as const)
  const synced = Map.groupBy(readSynced(db, own.name), ({ session }) => session)
  const changedAt = changeTimes(db)

  /** OpenCode records no time for a change of its own, though it may have touched the session with it. */
  const timeOf = (name: MarkName, { id, updated }: SessionVersion, before: HeldVersion | undefined): number | null => {
    const recorded = changedAt(name, id)
    if (recorded !== null && recorded >= (before?.time ?? 0)) return recorded
    return updated > (before?.content.updated ?? 0) ? updated : null
  }

  const stamp = (name: MarkName, value: unknown, session: SessionVersion): Stamped => {
    const versions = own.versions.get(session.id)
    const published = versions?.findLast(isHeld)?.content.marks[name] ?? UNSET
    // Nearly every mark is as it was.
    if (!synced.has(session.id) && isSame(published[0], value)) return published

    const history = versions?.filter(isHeld) ?? []
    const rows = synced.get(session.id) ?? []
    const heard = rows.flatMap(({ marks, state }) => (state === 'done' ? [marks[name] ?? UNSET] : []))
    const known = [published, ...heard.filter(([, stamp]) => stamp > published[1])]
    const alike = known.filter(([other]) => isSame(other, value))
    if (alike.length > 0) return lastChange(alike)

    // Undoing a sync, or putting an older store back, is no change to send to the other machines.
    const isUndone = rows.some(({ marks, state }) => state !== 'done' && isSame(marks[name], published))
    const earlier = history.map(({ content }) => content.marks[name] ?? UNSET).findLast(([old]) => isSame(old, value))
    const time = timeOf(name, session, history.at(-1))
    // A prune may have dropped the version that had the value.
    if ((isUndone || wasPutBack) && (earlier || time === null)) return earlier ?? [value, LONG_AGO]
    const [, highest] = lastChange([published, ...rows.map(({ marks }) => marks[name])])
    return [value, Math.max(time ?? Date.now(), highest + 1)]
  }

  return new Map(
    sessions.map((session) => {
      const marks: StampedMarks = {}
      for (const [name, read] of readers) {
        const stamped = stamp(name, read(session), session)
        if (stamped[1] > 0) marks[name] = stamped
      }
      return [session.id, marks]
    }),
  )
}
