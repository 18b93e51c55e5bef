// Copies every row that can still be read from a damaged file into a new one.

import { UserError } from '../../support/errors.ts'
import { text } from '../../support/narrow.ts'
import type { Task } from '../../support/task.ts'
import type { Database } from '../database.ts'
import { type Definition, readDefinitions } from './definitions.ts'
import { type PageFile, withPages } from './pages.ts'
import { type PartialRow, plainValue, SalvagedTable } from './table.ts'
import { EVERY_ROW, type Hole, type StoredRecord, Trees } from './trees.ts'

/** What the caller knows of the file's tables. */
export interface Knowledge {
  /** Schemas that the file may have had, the likeliest first. */
  schemas(): Definition[][]
  /** Tells apart the rows of tables that have the same shape. */
  recognises(table: string, row: PartialRow): boolean
  /** The column that tells which of two versions of a row is the later. */
  changedAt: string
}

export interface Gap {
  table: string
  /** What is known of the row. */
  row: PartialRow
  /** Set if the start of it is in the new file, under this rowid. */
  cutRowid?: number
}

export interface Salvage {
  gaps: Gap[]
  /** Tables that may have lost rows of which nothing is known. */
  uncertain: string[]
}

/** Whether anything in a file can be read as a row of a table. */
export function holdsRows(path: string): boolean {
  return withPages(path, (file) => {
    const trees = new Trees(file)
    return trees.strayLeaves().some((leaf) => trees.peek(leaf).length > 0)
  })
}

/** `into` is a new, empty database. No connection of ours may be open on `path`. */
export function salvageRows(path: string, into: Database, knowledge: Knowledge, task: Task): Salvage {
  return withPages(path, (file) => {
    const trees = new Trees(file)
    const all = readDefinitions(trees, knowledge.schemas)
    if (!all) {
      throw new UserError(
        `${path} has lost the definitions of its tables, and no snapshot has the same ones, so it was left as it is; put a backup in its place.`,
      )
    }
    copySettings(file, into)
    return into.transaction(() => fill(into, trees, all, knowledge, task))
  })
}

function copySettings({ header, size }: PageFile, db: Database): void {
  db.exec(`PRAGMA page_size = ${size}; PRAGMA auto_vacuum = ${header?.readUInt32BE(52) ? 1 + header.readUInt32BE(64) : 0};
    PRAGMA user_version = ${header?.readInt32BE(60) ?? 0}; PRAGMA application_id = ${header?.readInt32BE(68) ?? 0};
    PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -32000`)
}

const isVirtual = ({ sql }: Definition): boolean => /^CREATE VIRTUAL/i.test(text(sql))

function fill(db: Database, trees: Trees, all: Definition[], knowledge: Knowledge, task: Task): Salvage {
  const own = all.filter(({ name }) => !name.startsWith('sqlite_'))
  const make = (definitions: Definition[]): void => {
    for (const { sql } of definitions) if (sql) db.exec(sql)
  }
  const stored = own.filter((one) => one.type === 'table' && !isVirtual(one))
  make(stored)
  make(own.filter(({ type }) => type === 'index'))

  const tables = stored.map(({ name, root }) => {
    const table = new SalvagedTable(db, name)
    for (const record of trees.records(table.hasRowid ? 'table' : 'index', root, table.holes)) {
      task.progress('Salvaging', Math.min(trees.pagesMet, trees.pageCount), trees.pageCount)
      if (!table.insert(record)) table.holes.push({ after: record.rowid - 1, last: record.rowid })
    }
    return table
  })
  const damaged = tables.filter(({ holes }) => holes.length > 0)
  const searchable = damaged.filter(({ hasRowid }) => hasRowid)
  for (const table of searchable) {
    readIndexes(db, trees, table, all)
    table.dropGarbled()
  }
  for (const leaf of searchable.length > 0 ? trees.strayLeaves() : []) {
    task.progress('Searching for lost pages', leaf, trees.pageCount)
    adopt(trees.peek(leaf), searchable, knowledge)
  }

  // Last, so that no trigger fires on the copying. A virtual table's content is in ordinary ones, which are there already.
  db.exec('PRAGMA writable_schema = ON')
  for (const { name, sql } of own.filter(isVirtual))
    db.run(`INSERT INTO sqlite_schema VALUES ('table', ?1, ?1, 0, ?2)`, name, sql)
  db.exec('PRAGMA writable_schema = RESET')
  make(own.filter(({ type }) => type === 'view' || type === 'trigger'))

  const gaps = tables.flatMap((table): Gap[] => [
    ...Array.from(table.cut, ([cutRowid, row]) => ({ table: table.name, row, cutRowid })),
    ...[...table.indexed].filter(([rowid]) => !table.has(rowid)).map(([, row]) => ({ table: table.name, row })),
  ])
  return { gaps, uncertain: damaged.filter(({ isFullyIndexed }) => !isFullyIndexed).map(({ name }) => name) }
}

/** An index ends each entry with the rowid, so it tells which rows a hole held, and some of their values. */
function readIndexes(db: Database, trees: Trees, table: SalvagedTable, all: Definition[]): void {
  for (const { name, partial } of db.all('SELECT name, partial FROM pragma_index_list(?)', table.name)) {
    const columns = db.column('SELECT name FROM pragma_index_info(?) ORDER BY seqno', text(name))
    const holes: Hole[] = []
    for (const { values } of trees.records('index', all.find((one) => one.name === name)?.root ?? 0, holes)) {
      const rowid = values[columns.length]
      if (typeof rowid !== 'bigint') holes.push(EVERY_ROW)
      if (typeof rowid !== 'bigint' || !table.isInHole(Number(rowid))) continue
      const row = table.indexed.get(Number(rowid)) ?? {}
      for (const [index, column] of columns.entries()) if (column) row[text(column)] = plainValue(values[index] ?? null)
      table.indexed.set(Number(rowid), row)
    }
    if (holes.length === 0 && !partial) table.isFullyIndexed = true
  }
}

/** Takes the rows of a leaf that has lost its tree. Where an index lists them all, no other is let in, as it may be deleted. */
function adopt(records: StoredRecord[], tables: SalvagedTable[], { recognises, changedAt }: Knowledge): void {
  const looksLike = (table: SalvagedTable): boolean =>
    !table.isFullyIndexed &&
    records.every((one) => table.isInHole(one.rowid) && table.fits(one) && recognises(table.name, table.row(one)))
  const [likeliest] = tables.filter(looksLike).sort((a, b) => a.width - b.width)
  for (const record of records) {
    const table = tables.find((one) => one.isIndexed(record) && one.fits(record)) ?? likeliest
    if (table && !table.insert(record)) table.keepLater(record, changedAt)
  }
}
