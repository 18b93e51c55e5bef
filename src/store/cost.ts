import { number } from '../support/narrow.ts'
import { JSON_LIST, validJson } from './sql.ts'
import type { Store } from './store.ts'

/** What these sessions themselves spent. The row of a fork made by v1 also counts the messages that it copied. */
export function ownCost({ db, schema, dialect }: Store, ids: readonly string[]): number {
  const table = dialect.sessionTable
  const copies = `SELECT total(${validJson('data')} ->> 'cost') FROM ${dialect.messageTable}
    WHERE session_id = s.id AND time_created < s.time_created`
  const copied = `CASE WHEN ${schema.columnOrNull(table, 'fork_session_id')} IS NULL THEN (${copies}) ELSE 0 END`
  const sql = `SELECT total(max(0, ${schema.columnOrNull(table, 'cost')} - ${copied})) FROM ${table} s WHERE id IN ${JSON_LIST}`
  return number(db.value(sql, JSON.stringify(ids)))
}
