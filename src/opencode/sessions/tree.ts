import type { Session } from '../../model/session.ts'
import { strings, text } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'
import { childSessions } from './lookup.ts'

function parentColumn(store: Store): string {
  const { schema, reader } = internals(store)
  return schema.columnOrNull(reader.sessionTable, 'parent_id')
}

/** The session and every sub-agent under it, at any depth, each after its parent. */
export function treeIds(store: Store, id: string): string[] {
  const { db, reader } = internals(store)
  const table = reader.sessionTable
  return strings(
    db.column(
      `WITH RECURSIVE tree(member) AS (
         SELECT id FROM ${table} WHERE id = ? UNION SELECT id FROM tree JOIN ${table} ON ${parentColumn(store)} = member)
       SELECT member FROM tree`,
      id,
    ),
  )
}

/** Null for a top-level session, and undefined for one that is gone. */
function parentOf(store: Store, id: string): string | null | undefined {
  const { db, reader } = internals(store)
  const row = db.get(`SELECT ${parentColumn(store)} AS parent FROM ${reader.sessionTable} WHERE id = ?`, id)
  return row && (row.parent === null ? null : text(row.parent))
}

/** The sessions above this one that still exist, nearest first. */
export function ancestorIds(store: Store, id: string): string[] {
  const line = new Set<string>()
  for (let next: string | null | undefined = id; next && !line.has(next); ) {
    const parent = parentOf(store, next)
    if (parent !== undefined) line.add(next)
    next = parent
  }
  return [...line].slice(1)
}

/**
 * Gives the top-level session that a session belongs to; of a parent cycle, the one with the highest id, which is the oldest.
 * `known` spares it from looking those up.
 */
export function headFinder(
  store: Store,
  known: readonly Pick<Session, 'id' | 'parentId'>[] = [],
): (id: string) => string {
  const parents = new Map<string, string | null | undefined>(known.map(({ id, parentId }) => [id, parentId]))
  const parent = (id: string): string | null | undefined => {
    if (!parents.has(id)) parents.set(id, parentOf(store, id))
    return parents.get(id)
  }
  const heads = new Map<string, string>()
  return (id) => {
    const line = new Set<string>()
    let member = id
    while (!heads.has(member)) {
      line.add(member)
      const above = parent(member)
      if (!above || parent(above) === undefined) heads.set(member, member)
      else if (line.has(above)) heads.set(member, headOfCycle([...line], above))
      else member = above
    }
    const head = heads.get(member) ?? member
    for (const below of line) heads.set(below, head)
    return head
  }
}

/** `line` leads upwards, and from its end back to `start`. */
function headOfCycle(line: string[], start: string): string {
  return line.slice(line.indexOf(start)).sort().at(-1) ?? start
}

/** Leaves out sessions that are sub-agents of others among them. Of a parent cycle, one stays. */
export function outermost<Item extends { id: string }>(store: Store, sessions: readonly Item[]): Item[] {
  const kept = new Set(sessions.map(({ id }) => id))
  for (const { id } of sessions) if (ancestorIds(store, id).some((ancestor) => kept.has(ancestor))) kept.delete(id)
  return sessions.filter(({ id }) => kept.has(id))
}

/** How many direct sub-agents each session that has any has. */
export function subagentCounts(store: Store): Map<string, number> {
  const { db, reader } = internals(store)
  const rows = db.all(
    `SELECT ${parentColumn(store)} AS parent, count(*) AS count FROM ${reader.sessionTable}
     WHERE parent IS NOT NULL GROUP BY parent`,
  )
  return new Map(rows.map((row) => [text(row.parent), Number(row.count)]))
}

/** Sub-agents that no top-level session leads to: those whose parent is gone, and one member of each parent cycle. */
export function detachedIds(store: Store): string[] {
  const { db, schema, reader } = internals(store)
  const table = reader.sessionTable
  if (!schema.has(table, 'parent_id')) return []
  // A cycle needs a parent stored no earlier than its child. Both tests run on indexes alone and pass few parents.
  const oddParents = `SELECT parent_id FROM ${table} child WHERE parent_id >= '' GROUP BY parent_id
    HAVING coalesce((SELECT rowid FROM ${table} WHERE id = child.parent_id) >= min(rowid), 1)`
  const suspects = db
    .all(`SELECT id, parent_id FROM ${table} WHERE parent_id IN (${oddParents})`)
    .map((row) => ({ id: text(row.id), parentId: text(row.parent_id) }))
  const heads = new Set(suspects.map(({ id }) => id).map(headFinder(store, suspects)))
  return [...heads].filter((id) => parentOf(store, id) !== null)
}

export interface FamilyMember {
  session: Session
  /** 0 for the session at the top. */
  depth: number
}

/** A session and all its sub-agents, each followed by its own, oldest first. A parent cycle is walked once. */
export function family(store: Store, root: Session): FamilyMember[] {
  const members: FamilyMember[] = []
  const pending = [{ session: root, depth: 0 }]
  for (let member = pending.pop(); member; member = pending.pop()) {
    members.push(member)
    for (const session of childSessions(store, member.session.id).reverse()) {
      if (session.id !== root.id) pending.push({ session, depth: member.depth + 1 })
    }
  }
  return members
}
