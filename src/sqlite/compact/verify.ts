import { UserError } from '../../support/errors.ts'
import type { Task } from '../../support/task.ts'
import { quote } from '../sql.ts'
import { FILE_PRAGMAS } from './build.ts'
import type { Pair } from './pair.ts'

function insist(holds: boolean, fault: string): void {
  if (!holds) throw new UserError(`The new file failed its check, as ${fault}; the store is as it was.`)
}

/** Reads the new file back and compares every value in it with the old one. `wholeness` is a query that must not differ. */
export function verifyCompact(pair: Pair, wholeness: (file: string) => string, task: Task): void {
  const { db } = pair
  const alike = (read: (file: 'main' | 'old') => unknown): boolean =>
    JSON.stringify(read('main')) === JSON.stringify(read('old'))

  db.transaction(() => {
    insist(
      alike((file) =>
        pair
          .objects(file)
          .map(({ sql }) => sql)
          .sort(),
      ),
      'its schema differs',
    )
    insist(
      alike((file) => FILE_PRAGMAS.map((name) => db.value(`PRAGMA ${file}.${name}`))),
      'its settings differ',
    )
    compareRows(pair, task)

    // This one does not rest on the plan, which the comparison of rows does.
    insist(!db.get(`${wholeness('old')} EXCEPT ${wholeness('main')}`), 'a session is not whole in it')

    task.progress('Checking the new file', 0, 0)
    const integrity = db.value('PRAGMA main.integrity_check(1)')
    insist(integrity === 'ok', `SQLite finds a fault in it (${String(integrity)})`)
    const dangling = (file: string): string[] =>
      db.all(`PRAGMA ${file}.foreign_key_check`).map((row) => JSON.stringify(row))
    const now = dangling('main')
    const before = new Set(now.length > 0 ? dangling('old') : [])
    insist(
      now.every((row) => before.has(row)),
      'rows in it point at rows that are gone',
    )
  })
}

function compareRows(pair: Pair, task: Task): void {
  pair.eachRange(
    pair.keptRows(),
    (done, total) => task.progress('Comparing', done, total),
    ({ table, columns, from }, range) => {
      const same = columns.map((column) => `copy.${column} IS source.${column}`).join(' AND ')
      const missing = `SELECT 1 ${from} AND NOT EXISTS (SELECT 1 FROM main.${quote(table)} AS copy WHERE ${same})`
      insist(!pair.db.get(missing, ...range), `a row of ${table} differs`)
    },
  )
}
