// The new file with the old one attached, and how their tables are walked.

import { number, text } from '../../support/narrow.ts'
import { Database } from '../database.ts'
import { Schema } from '../schema.ts'
import { quote } from '../sql.ts'

/** The rows to leave out of one table: those with one of `keys` in `column`. */
export interface Removal {
  table: string
  column: string
  keys: string[]
}

export interface SchemaObject {
  type: string
  name: string
  sql: string
  /** False for a view, a trigger or a virtual table. */
  stored: boolean
}

export interface KeptRows {
  table: string
  /** Quoted, with the rowid first where the table has one. */
  columns: string[]
  /** Selects from the old table, as `source`, the rows that stay in one range. */
  from: string
  /** The parameters of `from` for each range. */
  ranges: Iterable<string[]>
  rows: number
}

const RANGE_ROWS = 2000

/** `main` is the new file and `old` the store, which is only read. */
export class Pair {
  readonly db: Database
  readonly #removals: readonly Removal[]

  constructor(newFile: string, storePath: string, removals: readonly Removal[]) {
    this.db = Database.own(newFile)
    this.#removals = removals
    try {
      this.db.run('ATTACH ? AS old', storePath)
      this.db.exec('CREATE TEMP TABLE removed (owner TEXT, key TEXT, PRIMARY KEY (owner, key)) WITHOUT ROWID')
      for (const { table, keys } of removals) {
        this.db.run('INSERT INTO temp.removed SELECT ?, value FROM json_each(?)', table, JSON.stringify(keys))
      }
    } catch (error) {
      this.db.close()
      throw error
    }
  }

  /** In the order of their making, without the ones that SQLite makes itself. */
  objects(file: 'main' | 'old'): SchemaObject[] {
    return this.db
      .all(`SELECT type, name, sql, rootpage FROM ${file}.sqlite_schema WHERE name NOT GLOB 'sqlite_*' ORDER BY rowid`)
      .map((row) => ({
        type: text(row.type),
        name: text(row.name),
        sql: text(row.sql),
        stored: number(row.rootpage) > 0,
      }))
  }

  keptRows(): KeptRows[] {
    const { db } = this
    const schema = new Schema(db, 'old')
    const tables = this.objects('old').filter(({ type, stored }) => type === 'table' && stored)
    return tables.map(({ name: table }) => {
      const source = `old.${quote(table)}`
      const removal = this.#removals.find((one) => one.table === table)
      const stays = removal
        ? `NOT EXISTS (SELECT 1 FROM temp.removed WHERE owner = '${table}' AND key = source.${removal.column})`
        : '1'
      const hasRowid = db.value(`SELECT wr FROM pragma_table_list(?) WHERE schema = 'old'`, table) === 0
      const inRange = hasRowid ? 'AND source._rowid_ BETWEEN CAST(? AS INTEGER) AND CAST(? AS INTEGER)' : ''
      return {
        table,
        columns: [...(hasRowid ? ['_rowid_'] : []), ...schema.columnNames(table).map(quote)],
        from: `FROM ${source} AS source WHERE ${stays} ${inRange}`,
        ranges: hasRowid ? this.#ranges(source) : [[]],
        rows: number(db.value(`SELECT count(*) FROM ${source}`)),
      }
    })
  }

  /** Rowids pass as text, since they can be larger than a number holds. */
  *#ranges(source: string): Generator<string[]> {
    const rowid = (clause: string, ...parameters: string[]): string =>
      text(this.db.value(`SELECT CAST(_rowid_ AS TEXT) FROM ${source} ${clause}`, ...parameters))
    const after = 'WHERE _rowid_ > CAST(? AS INTEGER) ORDER BY _rowid_ LIMIT 1'
    for (let first = rowid('ORDER BY _rowid_ LIMIT 1'); first; ) {
      const last = rowid(`${after} OFFSET ${RANGE_ROWS - 2}`, first) || rowid('ORDER BY _rowid_ DESC LIMIT 1')
      yield [first, last]
      first = rowid(after, last)
    }
  }

  /** Calls `work` on every range of every table, reporting progress by rows. */
  eachRange(
    tables: KeptRows[],
    progress: (done: number, total: number) => void,
    work: (kept: KeptRows, range: string[]) => void,
  ): void {
    const total = tables.reduce((sum, { rows }) => sum + rows, 0)
    let before = 0
    for (const kept of tables) {
      let done = before
      for (const range of kept.ranges) {
        progress(done, total)
        work(kept, range)
        done += RANGE_ROWS
      }
      before += kept.rows
    }
  }
}
