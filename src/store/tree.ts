import { strings, text } from '../support/narrow.ts'
import { JSON_LIST } from './sql.ts'
import type { Store } from './store.ts'

function parentColumn({ schema, dialect }: Store): string {
  return schema.columnOrNull(dialect.sessionTable, 'parent_id')
}

/** The session and every sub-agent under it, at any depth, each after its parent. */
export function treeIds(store: Store, id: string): string[] {
  const table = store.dialect.sessionTable
  return strings(
    store.db.column(
      `WITH RECURSIVE tree(member) AS (
         SELECT id FROM ${table} WHERE id = ?
         UNION SELECT id FROM tree JOIN ${table} ON ${parentColumn(store)} = member)
       SELECT member FROM tree`,
      id,
    ),
  )
}

/** The tree, and in a migrated store also those of its sub-agents that are left only in the v1 tables. */
export function treeWithV1Remains(store: Store, id: string): string[] {
  const tree = treeIds(store, id)
  if (!store.migrated || store.generation === 'v1') return tree
  const whole = store.db.column(
    `WITH RECURSIVE tree(member) AS (
       SELECT value FROM json_each(?)
       UNION SELECT id FROM tree JOIN session ON parent_id = member WHERE id NOT IN (SELECT id FROM session_v2))
     SELECT member FROM tree`,
    JSON.stringify(tree),
  )
  return strings(whole)
}

/** The sessions above this one that still exist, nearest first. */
export function ancestorIds(store: Store, id: string): string[] {
  const line = new Set<string>()
  for (let next: unknown = id; typeof next === 'string' && !line.has(next); ) {
    const row = store.db.get(
      `SELECT ${parentColumn(store)} AS parent FROM ${store.dialect.sessionTable} WHERE id = ?`,
      next,
    )
    if (row) line.add(next)
    next = row?.parent
  }
  return [...line].slice(1)
}

/** Leaves out sessions that are sub-agents of others among them. Of a parent cycle, one stays. */
export function outermost<Item extends { id: string }>(store: Store, sessions: readonly Item[]): Item[] {
  const kept = new Set(sessions.map(({ id }) => id))
  for (const { id } of sessions) if (ancestorIds(store, id).some((ancestor) => kept.has(ancestor))) kept.delete(id)
  return sessions.filter(({ id }) => kept.has(id))
}

/** How many direct sub-agents each session that has any has. */
export function subagentCounts(store: Store): Map<string, number> {
  const rows = store.db.all(
    `SELECT ${parentColumn(store)} AS parent, count(*) AS count FROM ${store.dialect.sessionTable}
     WHERE parent IS NOT NULL GROUP BY parent`,
  )
  return new Map(rows.map((row) => [text(row.parent), Number(row.count)]))
}

/** Sub-agents that no top-level session leads to: those whose parent is gone, and one member of each parent cycle. */
export function detachedIds(store: Store): string[] {
  const table = store.dialect.sessionTable
  if (!store.schema.has(table, 'parent_id')) return []
  // A cycle needs a parent stored no earlier than its child. Both tests run on indexes alone and pass few rows.
  const suspects = store.db.all(
    `SELECT (SELECT id FROM ${table} WHERE rowid = child.rowid) AS id, parent.rowid IS NULL AS orphan
     FROM ${table} child LEFT JOIN ${table} parent ON parent.id = child.parent_id
     WHERE child.parent_id >= '' AND (parent.rowid IS NULL OR parent.rowid >= child.rowid)`,
  )
  const ids = (orphan: number): string[] =>
    strings(suspects.filter((row) => row.orphan === orphan).map((row) => row.id))
  return [...ids(1), ...cycleHeads(store, ids(0))]
}

function cycleHeads(store: Store, suspects: string[]): string[] {
  if (suspects.length === 0) return []
  const table = store.dialect.sessionTable
  const rows = store.db.all(
    `WITH RECURSIVE line(id, parent) AS (
       SELECT id, parent_id FROM ${table} WHERE id IN ${JSON_LIST}
       UNION SELECT above.id, above.parent_id FROM line JOIN ${table} above ON above.id = line.parent)
     SELECT * FROM line WHERE parent IS NOT NULL`,
    JSON.stringify(suspects),
  )
  const parents = new Map(rows.map((row) => [text(row.id), text(row.parent)]))
  const reachedFrom = new Map<string, string>()
  const heads: string[] = []
  for (const start of suspects) {
    if (reachedFrom.has(start)) continue
    let id: string | undefined = start
    for (; id !== undefined && !reachedFrom.has(id); id = parents.get(id)) reachedFrom.set(id, start)
    if (id !== undefined && reachedFrom.get(id) === start) heads.push(id)
  }
  return heads
}
