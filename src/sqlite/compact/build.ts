import type { Task } from '../../support/task.ts'
import { quote } from '../sql.ts'
import type { Pair } from './pair.ts'

/** Settings that live in a database file. The first two must be set before it has a table. */
export const FILE_PRAGMAS = ['page_size', 'auto_vacuum', 'user_version', 'application_id']

/** Tables that SQLite keeps for itself, and what makes each appear. */
const OWN_TABLES = { sqlite_sequence: '', sqlite_stat1: 'ANALYZE main.sqlite_schema' }

/** Fills the new file, with no journal, so that it needs only the room that it ends up taking. */
export function buildCompact(pair: Pair, task: Task): void {
  const { db } = pair
  for (const name of FILE_PRAGMAS) db.exec(`PRAGMA main.${name} = ${Number(db.value(`PRAGMA old.${name}`))}`)
  db.exec('PRAGMA main.journal_mode = OFF; PRAGMA main.synchronous = OFF; PRAGMA main.cache_size = -32000')
  const objects = pair.objects('old')
  const make = (...types: string[]): void => {
    for (const { type, sql } of objects.filter(
      ({ type, stored }) => types.includes(type) && (stored || type !== 'table'),
    )) {
      task.progress(`Making each ${type}`, 0, 0)
      db.exec(sql)
    }
  }

  db.transaction(() => {
    make('table')
    pair.eachRange(
      pair.keptRows(),
      (done, total) => task.progress('Copying', done, total),
      ({ table, columns, from }, range) => {
        db.run(`INSERT INTO main.${quote(table)} (${columns.join()}) SELECT ${columns.join()} ${from}`, ...range)
      },
    )
    make('index')
    copyOwnTables(pair)
    declareVirtualTables(pair)
    // Last, so that no trigger fires on the copying.
    make('view', 'trigger')
  })
}

function copyOwnTables({ db }: Pair): void {
  const has = (file: string, table: string): boolean =>
    db.get(`SELECT 1 FROM ${file}.sqlite_schema WHERE name = ?`, table) !== undefined
  for (const [table, create] of Object.entries(OWN_TABLES)) {
    if (!has('old', table)) continue
    if (create) db.exec(create)
    if (has('main', table)) db.exec(`DELETE FROM main.${table}; INSERT INTO main.${table} SELECT * FROM old.${table}`)
  }
}

/** Their content is in ordinary tables that are copied already, so they are declared without being created. */
function declareVirtualTables({ db }: Pair): void {
  const virtual = `FROM old.sqlite_schema WHERE type = 'table' AND rootpage = 0`
  if (!db.get(`SELECT 1 ${virtual}`)) return
  db.exec(
    `PRAGMA writable_schema = ON; INSERT INTO main.sqlite_schema SELECT * ${virtual}; PRAGMA writable_schema = RESET`,
  )
}
