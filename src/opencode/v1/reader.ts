import type { Database, Row } from '../../sqlite/database.ts'
import type { Schema } from '../../sqlite/schema.ts'
import { JSON_LIST } from '../../sqlite/sql.ts'
import { DAY } from '../../support/format.ts'
import { fields, number, optionalText, parseJson, strings, text } from '../../support/narrow.ts'
import {
  dataField,
  dataWithout,
  distinctModels,
  IS_PARSABLE,
  LIMITED_DATA,
  MESSAGE_LIMIT,
  PROMPT_EXCERPT,
  parseModel,
  parseTodo,
  parseVersion,
  ROW_VERSION,
  unreadableMessage,
} from '../messages/parse.ts'
import type { StoredReader } from '../reader.ts'
import { parseV1Message } from './message.ts'

const NEWEST_FIRST = 'ORDER BY time_created DESC, id DESC'

const MESSAGE = `SELECT id, session_id, time_created, ${LIMITED_DATA},
  (SELECT sum(octet_length(data)) FROM part WHERE message_id = message.id) AS part_bytes FROM message WHERE id = ?`
const PARTS = `SELECT id, ${LIMITED_DATA} FROM part WHERE message_id = ? ORDER BY id`

const BULK = ['text', 'url', 'state.output', 'state.attachments', 'state.metadata.output', 'state.metadata.preview']
const TRIMMED_PARTS = `SELECT id, message_id, ${dataWithout(BULK)} FROM part WHERE`
const TRIMMED_MESSAGES = `SELECT id, session_id, time_created, ${dataWithout(['summary.diffs'])}
  FROM message WHERE session_id = ? ORDER BY time_created, id`

const MODELS = `SELECT DISTINCT json_object('providerID', data ->> 'providerID', 'modelID', data ->> 'modelID') FROM message
  WHERE session_id = ? AND ${IS_PARSABLE} ORDER BY time_created, id`

/** The parts of a longer session are read for so many messages at a time, to bound the memory that they take. */
const MESSAGES_AT_ONCE = 500

/** v1 never clears the unfinished reply of a crashed run, so one stops counting as a claim after this long. */
const CLAIM_LIFETIME = DAY

export function reader(db: Database, schema: Schema): StoredReader {
  return {
    messageIds: (sessionId) =>
      strings(db.column('SELECT id FROM message WHERE session_id = ? ORDER BY time_created, id', sessionId)),

    message(id) {
      const row = db.get(MESSAGE, id)
      if (!row) return undefined
      if (number(row.part_bytes) > MESSAGE_LIMIT) return unreadableMessage(row, number(row.part_bytes))
      return parseV1Message(row, db.all(PARTS, id))
    },

    *messagesForCounting(sessionId) {
      const rows = db.all(TRIMMED_MESSAGES, sessionId)
      const partsFor = (some: Row[]): Row[] =>
        some.length === rows.length
          ? db.all(`${TRIMMED_PARTS} session_id = ?`, sessionId)
          : db.all(`${TRIMMED_PARTS} message_id IN ${JSON_LIST}`, JSON.stringify(some.map(({ id }) => id)))
      for (let start = 0; start < rows.length; start += MESSAGES_AT_ONCE) {
        const some = rows.slice(start, start + MESSAGES_AT_ONCE)
        const partsOf = Map.groupBy(partsFor(some), (part) => part.message_id)
        for (const row of some) {
          const parts = partsOf.get(row.id) ?? []
          const bytes = parts.reduce((sum, part) => sum + number(part.bytes), 0)
          yield bytes > MESSAGE_LIMIT ? unreadableMessage(row, bytes) : parseV1Message(row, parts)
        }
      }
    },

    lastSaid(sessionId) {
      const row = db.get(`SELECT id, time_updated FROM message WHERE session_id = ? ${NEWEST_FIRST} LIMIT 1`, sessionId)
      return row && { id: text(row.id), updated: number(row.time_updated) }
    },

    modelsUsed: (sessionId) => distinctModels(db.column(MODELS, sessionId)),

    messageVersions: (sessionId) =>
      db
        .all(
          `SELECT id, ${ROW_VERSION} + (SELECT total(${ROW_VERSION}) FROM part WHERE message_id = message.id) AS version
           FROM message WHERE session_id = ? ${NEWEST_FIRST}`,
          sessionId,
        )
        .map(parseVersion),

    locate(id) {
      const row =
        db.get('SELECT session_id, id AS message_id FROM message WHERE id = ?', id) ??
        db.get('SELECT session_id, message_id FROM part WHERE id = ?', id)
      return row && { sessionId: text(row.session_id), messageId: text(row.message_id) }
    },

    messageCount: (sessionId) => number(db.value('SELECT count(*) FROM message WHERE session_id = ?', sessionId)),

    conversationBytes(sessionId) {
      const bytes = (table: string): number =>
        number(db.value(`SELECT sum(octet_length(data)) FROM ${table} WHERE session_id = ?`, sessionId))
      return bytes('message') + bytes('part')
    },

    firstPrompt: (sessionId) =>
      optionalText(
        db.value(
          `SELECT substr(${dataField('part', 'text')}, 1, ${PROMPT_EXCERPT}) AS prompt
           FROM message CROSS JOIN part ON part.message_id = message.id
           WHERE message.session_id = ? AND coalesce(${dataField('message', 'role')}, 'user') = 'user'
             AND ${dataField('part', 'type')} = 'text' AND ${dataField('part', 'synthetic')} IS NOT 1
             AND ${dataField('part', 'ignored')} IS NOT 1 AND trim(prompt) != ''
           ORDER BY message.time_created, message.id, part.id LIMIT 1`,
          sessionId,
        ),
      ),

    lastReply(sessionId) {
      const data = db.value(
        `SELECT data FROM message WHERE session_id = ? AND ${dataField('message', 'role')} = 'assistant' ${NEWEST_FIRST} LIMIT 1`,
        sessionId,
      )
      const reply = fields(parseJson(data))
      return { agent: optionalText(reply.agent), model: parseModel(reply) }
    },

    todos: (sessionId) =>
      schema.has('todo')
        ? db.all('SELECT content, status FROM todo WHERE session_id = ? ORDER BY position', sessionId).map(parseTodo)
        : [],

    claimedIds(among) {
      const since = Date.now() - CLAIM_LIFETIME
      // A prompt typed during a turn is stored after the reply that is still being written.
      return strings(
        db.column(
          `SELECT id FROM session WHERE ${among ? `id IN ${JSON_LIST} AND` : ''} time_updated > ? AND (
             SELECT ${dataField('message', '$.time.completed')} IS NULL AND ${dataField('message', 'error')} IS NULL FROM message
             WHERE session_id = session.id AND time_created > ? AND ${dataField('message', 'role')} = 'assistant'
             ${NEWEST_FIRST} LIMIT 1)`,
          ...(among ? [JSON.stringify(among)] : []),
          since,
          since,
        ),
      )
    },
  }
}
