// Input that OpenCode has accepted but not yet handed to the model. It waits outside the table of messages.

import type { Message } from '../../model/message.ts'
import type { Database, Row } from '../../sqlite/database.ts'
import type { Schema } from '../../sqlite/schema.ts'
import { strings, text } from '../../support/narrow.ts'
import type { Adapter, Tables } from '../adapter.ts'
import type { StoreInternals } from '../internals.ts'
import { messageIdOf, parseV2Message } from '../v2/message.ts'
import { LIMITED_DATA } from './parse.ts'

export interface QueueTable {
  table: string
  /** SQL for the type of message that a row will become. */
  type: string
  /** In every table, this column holds what the `data` of that v2 message will. */
  data: string
  order: string
  waiting: string
}

/** No stored message has this version, so one is read again when it is delivered. */
const QUEUED_VERSION = -1

/** A generation's reader, which also sees what is queued, as messages that follow the stored ones. Counts leave them out. */
export function withQueue(db: Database, schema: Schema, { tables, reader }: Adapter): StoreInternals['reader'] {
  const stored = reader(db, schema)
  const queue = new InputQueue(db, schema, tables)
  return {
    ...stored,
    sessionTable: tables.sessions,
    messageTable: tables.messages,
    queue,
    queuedIds: (sessionId) => queue.ids(sessionId),
    // The second look finds one that was delivered between the other two.
    message: (id) => stored.message(id) ?? queue.message(id) ?? stored.message(id),
    messageVersions(sessionId) {
      const queued = queue.ids(sessionId).map((id) => ({ id, version: QUEUED_VERSION }))
      return [...queued.reverse(), ...stored.messageVersions(sessionId)]
    },
    locate(id) {
      const messageId = messageIdOf(id)
      const row = queue.row(messageId, 'session_id')?.row
      return row ? { sessionId: text(row.session_id), messageId } : stored.locate(id)
    },
  }
}

/** Delivery keeps the id, so a row whose id is among the messages is no longer part of the queue. */
export class InputQueue {
  readonly #db: Database
  readonly #schema: Schema
  readonly #tables: QueueTable[]
  readonly #messageTable: string

  constructor(db: Database, schema: Schema, { queues, messages }: Tables) {
    this.#db = db
    this.#schema = schema
    this.#tables = queues
    this.#messageTable = messages
  }

  /** Oldest first. */
  ids(sessionId: string): string[] {
    return this.#sources().flatMap(({ rows }) =>
      strings(this.#db.column(`SELECT id FROM ${rows} WHERE session_id = ? ORDER BY position`, sessionId)),
    )
  }

  /** For each table of the queue, SQL that lists the ids waiting for the session that `sessionId`, also SQL, names. */
  idsSql(sessionId: string): string[] {
    // The queue is nearly always empty, and SQLite then asks only once.
    return this.#sources().map(
      ({ rows }) =>
        `CASE WHEN EXISTS ${rows} THEN (SELECT group_concat(id) FROM ${rows} WHERE session_id = ${sessionId}) END`,
    )
  }

  message(id: string): Message | undefined {
    const row = this.row(id, `id, session_id, type, time_created, ${LIMITED_DATA}`)?.row
    return row && { ...parseV2Message(row), queued: true }
  }

  /** `columns` selects from rowid, id, session_id, type, time_created and data. `column` is where data is stored. */
  row(id: string, columns: string): { table: string; column: string; row: Row } | undefined {
    for (const { table, column, rows } of this.#sources()) {
      const row = this.#db.get(`SELECT ${columns} FROM ${rows} WHERE id = ?`, id)
      if (row) return { table, column, row }
    }
    return undefined
  }

  #sources(): { table: string; column: string; rows: string }[] {
    return this.#tables
      .filter(({ table, data, order }) => this.#schema.has(table, data) && this.#schema.has(table, order))
      .map(({ table, type, data, order, waiting }) => ({
        table,
        column: data,
        rows: `(SELECT rowid AS rowid, id, session_id, ${type} AS type, time_created, ${data} AS data, ${order} AS position
          FROM ${table} q WHERE ${waiting} AND NOT EXISTS (SELECT 1 FROM ${this.#messageTable} WHERE id = q.id))`,
      }))
  }
}
