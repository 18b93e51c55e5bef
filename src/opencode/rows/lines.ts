// A session's rows as lines of JSON, with every value exactly as it is stored.

import { quote } from '../../sqlite/sql.ts'
import { fields, isFields, optionalText, text } from '../../support/narrow.ts'
import { CREDENTIAL_TABLES } from '../catalogue.ts'
import { internals } from '../internals.ts'
import type { Store } from '../store.ts'
import { WITH_MEMBERS } from './ownership.ts'
import { carriedRows, type TableRow } from './transfer.ts'

/** The rest of a project's row, such as its start-up commands, is no part of any session. */
const PROJECT_COLUMNS = ['id', 'worktree', 'vcs', 'name']

const literal = (name: string): string => `'${name.replaceAll("'", "''")}'`

/** JSON has no bytes, and an older SQLite rounds a fraction to 15 digits. */
function asJson(name: string): string {
  const column = quote(name)
  return `${literal(name)}, CASE typeof(${column}) WHEN 'blob' THEN json_object('hex', hex(${column}))
    WHEN 'real' THEN json(printf('%!.20g', ${column})) ELSE ${column} END`
}

/** The lines are made by SQLite and stay bytes, which is quick, and works for rows too large to be a string. */
export function lineReader(store: Store): (id: string) => Generator<Buffer> {
  const { db, schema, reader } = internals(store)
  const project = { table: 'project', where: `id = (SELECT project_id FROM ${reader.sessionTable} WHERE id IN member)` }
  const queries = [...carriedRows(store), ...(schema.has('project') ? [project] : [])]
    .filter(({ table }) => !CREDENTIAL_TABLES.includes(table))
    .map(({ table, where }) => {
      const columns = schema.columnNames(table).filter((name) => table !== 'project' || PROJECT_COLUMNS.includes(name))
      const line = `json_object('table', ${literal(table)}, 'row', json_object(${columns.map(asJson)}))`
      // The table itself, so that damage fails the session rather than let a part of it pass for the whole.
      return `${WITH_MEMBERS} SELECT CAST(${line} AS BLOB) AS line FROM main.${quote(table)} WHERE ${where}`
    })
  return function* (id) {
    for (const sql of queries) {
      for (const { line } of db.iterate(sql, JSON.stringify([id])))
        if (line instanceof Uint8Array) yield Buffer.from(line.buffer, line.byteOffset, line.length)
    }
  }
}

/** For a row that was changed on its way. */
export function rowLine({ table, row }: TableRow): Buffer {
  const values = Object.entries(row).map(([name, value]) => [
    name,
    value instanceof Uint8Array ? { hex: Buffer.from(value).toString('hex') } : value,
  ])
  return Buffer.from(JSON.stringify({ table, row: Object.fromEntries(values) }))
}

export function parseRowLine(line: Buffer): TableRow {
  const { table, row } = fields(JSON.parse(line.toString()))
  const values = Object.entries(fields(row)).map(([name, value]) => [
    name,
    isFields(value) ? Buffer.from(text(value.hex), 'hex') : value,
  ])
  return { table: text(table), row: Object.fromEntries(values) }
}

/** The message that a row is, or is a part of. */
export function messageOf({ row }: TableRow): string | null {
  return optionalText(row.message_id) ?? optionalText(row.id)
}

/** When OpenCode made the store. A new store in the place of an old one has another. */
export function storeBirth(store: Store): string {
  const { db, schema } = internals(store)
  const records = [
    ['__drizzle_migrations', 'applied_at'],
    ['migration', 'time_completed'],
  ] as const
  const [table, column] = records.find(([name, time]) => schema.has(name, time)) ?? []
  return table ? String(db.value(`SELECT min(${column}) FROM ${table}`)) : ''
}
