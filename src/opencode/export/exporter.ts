import type { Generation } from '../../model/session.ts'
import type { Database, Row } from '../../sqlite/database.ts'
import { quote } from '../../sqlite/sql.ts'
import { UserError } from '../../support/errors.ts'
import { type Fields, fields, parseJson, text } from '../../support/narrow.ts'
import { internals } from '../internals.ts'
import { recordedSpend } from '../sessions/cost.ts'
import { sessionVersions } from '../sessions/versions.ts'
import type { Store } from '../store.ts'
import { type JsonPieces, jsonColumns, StoredJson } from './stored-json.ts'

export interface ExportRequest {
  id: string
  /** Stands in where the session has no title, without which an import is refused. */
  title: string
  /** Leaves out a parent that could never be imported first. */
  detached: boolean
  onMessage(): void
  onProblem(description: string): void
}

/** Writes sessions in the format of one generation's own export. */
export interface Exporter {
  readonly format: Generation
  readonly importCommand: string
  document(request: ExportRequest): JsonPieces
}

/** The columns that can run to hundreds of megabytes. */
const BULKY = ['revert', 'summary_diffs']

/** A session's row, with the size of each bulky column in place of its value. */
export function slimSessionRow(store: Store, id: string): Row {
  const { db, schema, reader } = internals(store)
  const columns = schema
    .columnNames(reader.sessionTable)
    .map((name) => (BULKY.includes(name) ? `octet_length(${name}) AS ${name}` : quote(name)))
  const row = db.get(`SELECT ${columns.join(', ')} FROM ${reader.sessionTable} WHERE id = ?`, id)
  if (row) return row
  throw new UserError(`The session ${id} was deleted while it was being read; try again.`)
}

/** Differs after any change to what an export holds, which includes the whole of the session's row. */
export function exportVersion(store: Store, id: string): string {
  const [session] = sessionVersions(store, [id], { thorough: true })
  return JSON.stringify([slimSessionRow(store, id), session?.version])
}

/** Undefined where the column is empty, or broken, which is reported. */
export function bulkyColumn(store: Store, row: Row, column: string, request: ExportRequest): StoredJson | undefined {
  const { db, reader } = internals(store)
  if (!row[column]) return undefined
  const value = readJson(db, reader.sessionTable, column, request.id)
  if (value.readable) return value
  request.onProblem(`The ${column} data of ${request.id} is unreadable and was left out.`)
  return undefined
}

export function readJson(db: Database, table: string, column: string, id: string): StoredJson {
  return new StoredJson(
    db,
    table,
    column,
    fields(db.get(`SELECT ${jsonColumns(column)} FROM ${table} WHERE id = ?`, id)),
  )
}

/** The host leaves out what is absent, and refuses null in its place. */
export function withoutNulls(members: Fields): Fields {
  return Object.fromEntries(Object.entries(members).filter(([, value]) => value !== null && value !== undefined))
}

/** The part of `info` that both generations write alike. */
export function commonInfo(store: Store, row: Row, request: ExportRequest): Fields {
  const { cost, tokens } = recordedSpend(store, row)
  const { cacheRead, cacheWrite, ...uncached } = tokens
  return {
    id: row.id,
    projectID: row.project_id,
    parentID: request.detached ? null : row.parent_id,
    title: text(row.title).trim() === '' ? request.title : row.title,
    agent: row.agent,
    cost,
    tokens: { ...uncached, cache: { read: cacheRead, write: cacheWrite } },
    metadata: parseJson(row.metadata),
  }
}
