// What reports ask of a store beyond its sessions and messages.
import { number, optionalNumber, optionalText, strings, text } from '../support/narrow.ts'
import type { Session } from './model.ts'
import { quote } from './sql.ts'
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
  const column = (name: string): string => schema.columnOrNull(dialect.sessionTable, name)
  const sequence = schema.has('event_sequence') ? '(SELECT seq FROM event_sequence WHERE aggregate_id = s.id)' : 'NULL'
  const rows = db.all(
    `SELECT id, ${column('project_id')} AS project, ${column('parent_id')} AS parent, directory, time_created,
            time_updated, ${column('time_archived')} AS archived, ${sequence} AS sequence,
            (SELECT count(*) FROM ${dialect.messageTable} WHERE session_id = s.id) AS messages
     FROM ${dialect.sessionTable} s`,
  )
  return rows.map((row) => {
    const id = text(row.id)
    // Releases before the event log keep no counter of writes, so there the size stands in for one.
    const writes = optionalNumber(row.sequence) ?? `${dialect.conversationBytes(id)}B`
    return {
      id,
      projectId: text(row.project),
      parentId: optionalText(row.parent),
      directory: text(row.directory),
      created: number(row.time_created),
      archived: row.archived !== null,
      rows: number(row.messages),
      stamp: `${writes}:${row.messages}:${row.time_updated}:${row.directory}`,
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
