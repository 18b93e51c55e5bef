// Makes a change to many sessions last long enough to be cancelled part of the way.
import { sessionTable, sql } from './stores.ts'

/** Adds old, empty sessions, and gives their ids. */
export function addSessions(store, count) {
  const table = sessionTable(store)
  const ids = Array.from({ length: count }, (_, index) => `ses_bulk${String(index).padStart(4, '0')}`)
  sql(
    store,
    `INSERT INTO ${table} (id, project_id, slug, directory, title, version, time_created, time_updated)
     SELECT value, project_id, value, directory, value, version, 1, ? + key
     FROM json_each(?), (SELECT project_id, directory, version FROM ${table} LIMIT 1)`,
    Date.now(),
    JSON.stringify(ids),
  )
  return ids
}

/** Has each such write to a session take some tens of milliseconds, until the function that this returns is called. */
export function slowDown(store, write = 'UPDATE') {
  const count =
    'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400000) SELECT count(*) FROM n'
  sql(store, `CREATE TRIGGER slow BEFORE ${write} ON ${sessionTable(store)} BEGIN SELECT (${count}); END`)
  return () => sql(store, 'DROP TRIGGER slow')
}

export function archivedAmong(store, ids) {
  const archived = sql(store, `SELECT id FROM ${sessionTable(store)} WHERE time_archived IS NOT NULL`)
  return ids.filter((id) => archived.some((row) => row.id === id))
}
