import { dirname } from 'node:path'
import { blame, errorCode, isSqliteFault, UserError } from '../support/errors.ts'
import type { Fields } from '../support/narrow.ts'
import { fileSize, isWritable, touchPrivate } from '../support/private-files.ts'
import { isOlder } from '../support/text.ts'

export type SqlValue = string | number | bigint | Uint8Array | null
export type Row = Fields

/** What `bun:sqlite` and `node:sqlite` have in common. */
interface Connection {
  exec(sql: string): unknown
  prepare(sql: string): Statement
  close(): void
}

interface Statement {
  all(...parameters: SqlValue[]): Row[]
  get(...parameters: SqlValue[]): Row | null | undefined
  run(...parameters: SqlValue[]): { changes: number | bigint; lastInsertRowid: number | bigint }
  iterate(...parameters: SqlValue[]): IterableIterator<Row>
  finalize?(): void
  setReadBigInts?(enabled: boolean): void
}

interface BunSqlite {
  Database: new (path: string, flags: number) => Connection
}

export type Access = 'read' | 'write'

const BUSY_TIMEOUT_MS = 5000
const OPEN_FLAGS = { read: 0x01, write: 0x02, uri: 0x40 }

/** A file at rest in a read-only folder. SQLite reads one in WAL mode only if told that it cannot change. */
function isFrozen(path: string): boolean {
  return !isWritable(dirname(path)) && fileSize(`${path}-wal`) === 0 && fileSize(`${path}-shm`) === 0
}

/** What to open or attach in order to read a file, wherever it is. */
export function readableName(path: string): string {
  return isFrozen(path) ? `${process.getBuiltinModule('node:url').pathToFileURL(path)}?immutable=1` : path
}

function connect(path: string, access: Access): Connection {
  const readOnly = access === 'read'
  const name = readOnly ? readableName(path) : path
  if (process.versions.bun) {
    const { Database } = process.getBuiltinModule('bun:sqlite') as BunSqlite
    return new Database(name, OPEN_FLAGS.uri | OPEN_FLAGS[access])
  }
  const { DatabaseSync } = process.getBuiltinModule('node:sqlite')
  return new DatabaseSync(name, { readOnly, enableForeignKeyConstraints: false, defensive: false })
}

let knownVersion: string | undefined

/** Bun on macOS, and a Node from a Linux distribution, use the system's SQLite, which may be of any age. */
export function sqliteVersion(): string {
  if (knownVersion === undefined) {
    const connection = connect(':memory:', 'write')
    const statement = connection.prepare('SELECT sqlite_version()')
    knownVersion = String(firstColumn(statement.get() ?? undefined))
    statement.finalize?.()
    connection.close()
  }
  return knownVersion
}

/** One SQLite connection, the same under Bun and Node: foreign keys off, statements cached, positional parameters. */
export class Database {
  readonly path: string
  readonly #connection: Connection
  readonly #statements = new Map<string, Statement>()
  readonly #access: Access
  #inTransaction = false
  /** Runs once, outside any transaction, when a query first meets a damaged page. The query is then tried again. */
  onDamage: (() => void) | undefined

  /** The file must exist. */
  constructor(path: string, access: Access) {
    const problem = sqliteProblem(sqliteVersion())
    if (problem) throw new UserError(problem)
    this.path = path
    this.#access = access
    this.#connection = this.#naming(() => connect(path, access))
    this.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`)
  }

  /** Opens a file of our own for writing, creating it private. */
  static own(path: string): Database {
    return new Database(touchPrivate(path), 'write')
  }

  exec(sql: string): void {
    this.#naming(() => this.#connection.exec(sql))
  }

  all(sql: string, ...parameters: SqlValue[]): Row[] {
    return this.#read(sql, (statement) => statement.all(...parameters))
  }

  get(sql: string, ...parameters: SqlValue[]): Row | undefined {
    return this.#read(sql, (statement) => {
      const row = statement.get(...parameters)
      return row ? [row] : []
    })[0]
  }

  /** The first column of the first row. */
  value(sql: string, ...parameters: SqlValue[]): unknown {
    return firstColumn(this.get(sql, ...parameters))
  }

  /** The first column of every row. */
  column(sql: string, ...parameters: SqlValue[]): unknown[] {
    return this.all(sql, ...parameters).map(firstColumn)
  }

  run(sql: string, ...parameters: SqlValue[]): { changes: number; rowid: number } {
    const { changes, lastInsertRowid } = this.#naming(() => this.#statement(sql).run(...parameters))
    return { changes: Number(changes), rowid: Number(lastInsertRowid) }
  }

  /** Streams rows. A read transaction is open until the loop ends, so never wait inside it. */
  *iterate(sql: string, ...parameters: SqlValue[]): Generator<Row> {
    // The statement leaves the cache meanwhile, so that loops can nest.
    const statement = this.#naming(() => this.#statement(sql))
    this.#statements.delete(sql)
    const rows = statement.iterate(...parameters)
    let given = 0
    try {
      for (const row of rows) {
        given++
        yield row
      }
      if (!this.#statements.has(sql)) this.#statements.set(sql, statement)
    } catch (error) {
      if (this.#workedAround(error)) return yield* this.iterate(sql, ...parameters).drop(given)
      if (errorCode(error) !== 'ERR_OUT_OF_RANGE') throw blame(error, this.path)
      // The first statement is still open, so the second sees the same rows.
      for (const row of this.#withBigInts(sql).iterate(...parameters)) if (given-- <= 0) yield rounded(row)
    } finally {
      // A loop that was abandoned must leave no lock behind.
      if (this.#statements.get(sql) !== statement) {
        rows.return?.()
        statement.finalize?.()
      }
    }
  }

  /** Runs `work` on one consistent view. It locks a file for writing only once it writes to it. */
  transaction<Result>(work: () => Result): Result {
    return this.#within('BEGIN', work)
  }

  /** Runs `work` holding the write lock from the start, so what it checks cannot change before it writes. */
  write<Result>(work: () => Result): Result {
    return this.#within('BEGIN IMMEDIATE', work)
  }

  /** Differs after another connection has written to the file. */
  dataVersion(): unknown {
    return this.value('PRAGMA data_version')
  }

  close(): void {
    for (const statement of this.#statements.values()) statement.finalize?.()
    this.#statements.clear()
    this.#connection.close()
  }

  #within<Result>(begin: string, work: () => Result): Result {
    if (this.#inTransaction) return work()
    this.exec(begin)
    this.#inTransaction = true
    try {
      const result = work()
      this.#commit()
      return result
    } catch (error) {
      try {
        this.exec('ROLLBACK')
      } catch {
        // After a full disk or an I/O error SQLite has rolled back by itself.
      }
      throw error
    } finally {
      this.#inTransaction = false
    }
  }

  #read(sql: string, read: (statement: Statement) => Row[]): Row[] {
    try {
      return read(this.#statement(sql))
    } catch (error) {
      if (this.#workedAround(error)) return this.#read(sql, read)
      if (errorCode(error) !== 'ERR_OUT_OF_RANGE') throw blame(error, this.path)
    }
    return read(this.#withBigInts(sql)).map(rounded)
  }

  #workedAround(error: unknown): boolean {
    const { onDamage } = this
    if (!onDamage || !isSqliteFault(error, 'corrupt')) return false
    this.onDamage = undefined
    if (this.#inTransaction) this.#commit()
    try {
      onDamage()
    } finally {
      if (this.#inTransaction) this.exec('BEGIN')
    }
    // A statement that is already prepared would not see a table that now hides another.
    for (const statement of this.#statements.values()) statement.finalize?.()
    this.#statements.clear()
    return true
  }

  /** SQLite ends a transaction that has met damage, but calls the commit a failure, which it is not for one that only read. */
  #commit(): void {
    try {
      this.exec('COMMIT')
    } catch (error) {
      if (this.#access === 'write' || !isSqliteFault(error, 'corrupt')) throw error
    }
  }

  /** Bun rounds an integer too large for a double, where Node would fail the whole query. */
  #withBigInts(sql: string): Statement {
    const statement = this.#connection.prepare(sql)
    statement.setReadBigInts?.(true)
    return statement
  }

  #statement(sql: string): Statement {
    let statement = this.#statements.get(sql)
    if (!statement) {
      statement = this.#connection.prepare(sql)
      this.#statements.set(sql, statement)
    }
    return statement
  }

  #naming<Result>(call: () => Result): Result {
    try {
      return call()
    } catch (error) {
      throw blame(error, this.path)
    }
  }
}

function rounded(row: Row): Row {
  return Object.fromEntries(
    Object.entries(row).map(([name, value]) => [name, typeof value === 'bigint' ? Number(value) : value]),
  )
}

function firstColumn(row: Row | undefined): unknown {
  for (const name in row) return row[name]
  return undefined
}

export function asSqlValue(value: unknown): SqlValue {
  return typeof value === 'string' || typeof value === 'number' || value instanceof Uint8Array ? value : null
}

/** It brought `octet_length`, and deleting from a contentless full-text table. docs/install.md states it. */
const OLDEST_SQLITE = '3.43.0'

export function sqliteProblem(version: string): string | undefined {
  if (!isOlder(version, OLDEST_SQLITE)) return undefined
  return `Reading sessions needs SQLite ${OLDEST_SQLITE} or later, and this program runs on ${version}; update the system's SQLite (on a Mac, macOS itself), or use opencode-session with a Node from nodejs.org.`
}
