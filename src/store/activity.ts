// What reports ask of a store beyond its sessions and messages.
import { fields, list, number, optionalNumber, optionalText, parseJson, strings, text } from '../support/narrow.ts'
import type { Session } from './model.ts'
import { notBlob, quote } from './sql.ts'
import type { Store } from './store.ts'

export interface SessionVersion extends Pick<Session, 'id' | 'projectId' | 'parentId' | 'directory' | 'created'> {
  archived: boolean
  /** Stored messages of every kind. */
  rows: number
  /** Differs whenever the session's conversation does. */
  stamp: string
}

/** Every session with a stamp of its content, found without reading a message. */
export function sessionVersions({ db, schema, dialect }: Store): SessionVersion[] {
  const column = (name: string): string => notBlob(schema.columnOrNull(dialect.sessionTable, name))
  const sequence = schema.has('event_sequence')
    ? `(SELECT ${notBlob('seq')} FROM event_sequence WHERE aggregate_id = s.id)`
    : 'NULL'
  const messages = `(SELECT count(*) FROM ${dialect.messageTable} WHERE session_id = s.id)`
  // One JSON value crosses from SQLite several times faster than thousands of rows do.
  const rows = db.value(
    `SELECT json_group_array(json_object(
       'id', id, 'project', ${column('project_id')}, 'parent', ${column('parent_id')}, 'directory', ${column('directory')},
       'created', ${column('time_created')}, 'updated', ${column('time_updated')},
       'archived', ${column('time_archived')}, 'seq', ${sequence}, 'messages', ${messages}))
     FROM ${dialect.sessionTable} s`,
  )
  return list(parseJson(rows)).map((row) => {
    const { id, project, parent, directory, created, updated, archived, seq, messages } = fields(row)
    // Releases before the event log keep no counter of writes, so there the size stands in for one.
    const writes = optionalNumber(seq) ?? `${dialect.conversationBytes(text(id))}B`
    return {
      id: text(id),
      projectId: text(project),
      parentId: optionalText(parent),
      directory: text(directory),
      created: number(created),
      archived: archived !== null,
      rows: number(messages),
      stamp: `${writes}:${messages}:${updated}:${directory}`,
    }
  })
}

/** The session's messages that were created from `from` up to, but not at, `to`. */
export function messageIdsBetween({ db, dialect }: Store, sessionId: string, from: number, to: number): string[] {
  const sql = `SELECT id FROM ${dialect.messageTable} WHERE session_id = ? AND time_created >= ? AND time_created < ?`
  return strings(db.column(sql, sessionId, from, to))
}

export interface DiffTotals {
  files: number
  additions: number
  deletions: number
}

/** The totals that some releases of OpenCode keep in a session's row. */
export function recordedDiff({ db, schema, dialect }: Store, id: string): DiffTotals | null {
  const table = dialect.sessionTable
  const columns = ['files', 'additions', 'deletions'].map(
    (name) => `${schema.columnOrNull(table, `summary_${name}`)} AS ${quote(name)}`,
  )
  const row = db.get(`SELECT ${columns.join(', ')} FROM ${table} WHERE id = ?`, id)
  if (!row?.files) return null
  return { files: number(row.files), additions: number(row.additions), deletions: number(row.deletions) }
}

/** The top of the checkout that a session works in, which is what a message's `changedFiles` are relative to. */
export function checkoutRoot(
  { db, schema, dialect }: Store,
  { id, directory }: Pick<Session, 'id' | 'directory'>,
): string {
  const table = dialect.sessionTable
  const below = `/${text(db.value(`SELECT ${schema.columnOrNull(table, 'path')} FROM ${table} WHERE id = ?`, id))}`
  return directory.endsWith(below) ? directory.slice(0, -below.length) || '/' : directory
}
