// A session that went two ways is held under other ids on each machine. This tells which ids mean the same.

import type { Session } from '../../model/session.ts'
import { number, strings, text } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import { conversationIds } from '../messages/conversation.ts'
import { treeIds } from '../sessions/tree.ts'
import type { Store } from '../store.ts'
import { COPIED_TABLES, copiedId, renamedRow } from './as-copy.ts'
import { SESSION_TABLES } from './ownership.ts'
import type { TableRow } from './transfer.ts'

/** What an id has in common with those that `copiedId` makes of it: its time, and four random digits. */
const stemOf = (id: string): string => id.slice(0, 20)

/** The same for a session and all its copies, on any machine. */
export function kinOf(store: Store, id: string): string {
  const { db, reader } = internals(store)
  const opened = db.value(`SELECT min(time_created) FROM ${reader.messageTable} WHERE session_id = ?`, id)
  return opened === null ? id : `${stemOf(id)}:${number(opened)}`
}

/** The sessions that may be copies of this one, which `kinOf` then settles. A copy is never the older of the two. */
export function copiesOf(store: Store, { id, created }: Pick<Session, 'id' | 'created'>): string[] {
  const { db, reader } = internals(store)
  const sql = `SELECT id FROM ${reader.sessionTable} WHERE id > ? AND id < ? AND id <> ? AND time_created >= ? ORDER BY id`
  return strings(db.column(sql, stemOf(id), `${stemOf(id)}~`, id, created))
}

/** Pairs each of their ids with ours for the same thing. The messages that a fork began with share a stem, and go by order. */
function pair(theirs: string[], ours: string[]): Map<string, string> {
  const shared = new Set(theirs).intersection(new Set(ours))
  const unpaired = Map.groupBy(
    ours.filter((id) => !shared.has(id)),
    stemOf,
  )
  return new Map(
    theirs.flatMap((id): [string, string][] => {
      const same = shared.has(id) ? id : unpaired.get(stemOf(id))?.shift()
      return same ? [[id, same]] : []
    }),
  )
}

/** The ids that the sessions and messages of `theirs` have as a version of `ours`, where those differ. */
export function idsAs(source: Store, theirs: string, target: Store, ours: string): Map<string, string> {
  const ids = new Map([[theirs, ours]])
  // What is new to a copy needs an id of its own, as another copy here may gain the same.
  const add = (all: string[], known: Map<string, string>): void => {
    for (const id of all) ids.set(id, known.get(id) ?? (theirs === ours ? id : copiedId(id, ours)))
  }
  const members = treeIds(source, theirs)
  const subagents = members.filter((id) => id !== theirs)
  const ourSubagents = treeIds(target, ours).filter((id) => id !== ours)
  add(subagents, pair(subagents, ourSubagents))
  for (const member of members) {
    const messages = conversationIds(source, member)
    add(messages, pair(messages, conversationIds(target, ids.get(member) ?? member)))
  }
  return new Map([...ids].filter(([from, to]) => from !== to))
}

/** `ids` is from `idsAs`. A part gets a new id whenever its message does. */
export function* withIds(rows: Iterable<TableRow>, ids: ReadonlyMap<string, string>): Generator<TableRow> {
  for (const { table, row } of rows) {
    const message = ids.get(text(row.message_id))
    const own = typeof row.id === 'string' && message ? { id: copiedId(row.id, message) } : {}
    if (ids.has(text(row.session_id)) && !COPIED_TABLES.test(table)) continue
    yield { table, row: { ...renamedRow(row, (id) => ids.get(id) ?? id), ...own } }
  }
}

/** Gives a session's rows another title. */
export function* withTitle(rows: Iterable<TableRow>, id: string, title: string): Generator<TableRow> {
  for (const { table, row } of rows)
    yield { table, row: SESSION_TABLES.includes(table) && row.id === id ? { ...row, title } : row }
}
