import { conditionOf } from './listing.ts'
import type { Session } from './model.ts'
import { selectSessions } from './sessions.ts'
import { JSON_LIST } from './sql.ts'
import type { Store } from './store.ts'

const HELD_AT_ONCE = 50

/**
 * Visits, in no order and without holding them all, the sessions that a list shows at its top level, or all sub-agents.
 */
export function forEachSession(store: Store, level: 'top' | 'subagents', visit: (session: Session) => void): void {
  const { db, schema, dialect } = store
  const parent = schema.columnOrNull(dialect.sessionTable, 'parent_id')
  db.transaction(() => {
    const [where, ...values] = level === 'top' ? conditionOf(store, {}) : [`${parent} IS NOT NULL`]
    const rowids = db.column(`SELECT rowid FROM ${dialect.sessionTable} WHERE ${where}`, ...values)
    for (let start = 0; start < rowids.length; start += HELD_AT_ONCE) {
      const some = JSON.stringify(rowids.slice(start, start + HELD_AT_ONCE))
      for (const session of selectSessions(store, `WHERE rowid IN ${JSON_LIST}`, some)) visit(session)
    }
  })
}
