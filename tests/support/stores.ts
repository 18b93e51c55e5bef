import { chmodSync, copyFileSync, mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { REPO } from './home.ts'

export const FIXTURES = join(REPO, 'tests/fixtures')

const FILES = { v1: 'v1.db', v2: 'v2.db', migrated: 'v1-migrated-to-v2.db', running: 'v2-running.db' }

/** The earlier releases that have a store in `fixtures/older`. */
export const RELEASES = ['1.2.27', '1.14.48', '1.15.13', '1.18.33', '2.1.2'] as const

/** For `describe.each`. */
export const KINDS = ['v1', 'v2', 'migrated'] as const

/** Copies a fixture, by default to where OpenCode keeps its store, in WAL mode like a live one. */
export function copyFixture(
  kind: keyof typeof FILES | (typeof RELEASES)[number],
  path = join(process.env.XDG_DATA_HOME!, 'opencode/opencode.db'),
) {
  mkdirSync(dirname(path), { recursive: true })
  copyFileSync(join(FIXTURES, FILES[kind] ?? `older/${kind}.db`), path)
  chmodSync(path, 0o600)
  sql(path, 'PRAGMA journal_mode = WAL')
  return path
}

/** Runs one statement as another program would, and returns its rows. */
export function sql(path, statement, ...parameters) {
  const db = new DatabaseSync(path, { timeout: 10_000, enableForeignKeyConstraints: false })
  try {
    return db
      .prepare(statement)
      .all(...parameters)
      .map((row) => ({ ...row }))
  } finally {
    db.close()
  }
}

export function sessionTable(path) {
  return sql(path, `SELECT 1 FROM sqlite_schema WHERE name = 'session_v2'`).length > 0 ? 'session_v2' : 'session'
}

/** The id of the session with this title, or else of the first whose title starts with it. */
export function idOf(path, title) {
  const query = `SELECT id FROM ${sessionTable(path)} WHERE instr(title, ?) = 1 ORDER BY length(title)`
  const [row] = sql(path, query, title)
  if (!row) throw new Error(`no session is titled ${title}`)
  return String(row.id)
}

export function sessionRow(path, id) {
  return sql(path, `SELECT * FROM ${sessionTable(path)} WHERE id = ?`, id)[0]
}

/** Every row of every table, in an order that does not depend on when it was inserted. */
export function dumpTables(path) {
  const db = new DatabaseSync(path, { readOnly: true, timeout: 10_000 })
  try {
    const tables = db.prepare(`SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name`).all()
    const rowsOf = (name) => db.prepare(`SELECT * FROM "${name}"`).all()
    return Object.fromEntries(
      tables.map(({ name }) => [
        name,
        rowsOf(name)
          .map((row) => JSON.stringify(row))
          .sort(),
      ]),
    )
  } finally {
    db.close()
  }
}

/** Makes a store's sessions and messages this many days older. */
export function age(path, days, sessionId?: string) {
  const span = days * 86_400_000
  const times = `time_created = time_created - ${span}, time_updated = time_updated - ${span}`
  // A fork or an export takes a message's time from its JSON.
  const withData = `${times}, data = json_replace(data, '$.time.created', (data ->> '$.time.created') - ${span})`
  const changes = { session: times, session_v2: times, message: withData, session_message: withData }
  for (const [table, change] of Object.entries(changes)) {
    if (sql(path, 'SELECT 1 FROM sqlite_schema WHERE name = ?', table).length > 0)
      sql(
        path,
        `UPDATE ${table} SET ${change} WHERE ?1 IS NULL OR ${change === times ? 'id' : 'session_id'} = ?1`,
        sessionId ?? null,
      )
  }
}
