// On v2, finding a session's todos can mean reading all of it, so a list takes their counts from a cache.
import type { Store } from '../opencode/store.ts'
import { JSON_LIST } from '../sqlite/sql.ts'
import { number, text } from '../support/narrow.ts'
import type { Cache } from './cache.ts'
import { readCache } from './catch-up.ts'

export interface TodoCount {
  done: number
  total: number
}

export function countTodos(store: Store, { id }: { id: string }): TodoCount {
  const todos = store.reader.todos(id)
  return { done: todos.filter(({ status }) => status === 'completed').length, total: todos.length }
}

export const TODO_COUNTS: Cache<TodoCount> = {
  file: 'todos.db',
  format: 2,
  tables: 'CREATE TABLE todo_count (session INTEGER PRIMARY KEY, done, total)',
  activity: 'Counting todos',
  module: import.meta.url,
  derive: countTodos,
  save(db, batch) {
    for (const { key, rows } of batch) db.run('REPLACE INTO todo_count VALUES (?, ?, ?)', key, rows.done, rows.total)
  },
  remove: (db, key) => void db.run('DELETE FROM todo_count WHERE session = ?', key),
}

export function todoCounts(store: Store, ids: readonly string[]): Promise<Map<string, TodoCount>> {
  const sql = `SELECT id, done, total FROM cached_session JOIN todo_count ON session = key WHERE id IN ${JSON_LIST}`
  return readCache(store, TODO_COUNTS, { only: ids }, (db) => {
    const rows = db.all(sql, JSON.stringify(ids))
    return new Map(rows.map(({ id, done, total }) => [text(id), { done: number(done), total: number(total) }]))
  })
}
