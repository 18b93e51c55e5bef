import type { Message } from '../../model/message.ts'
import type { Todo } from '../../model/session.ts'
import type { Database } from '../../sqlite/database.ts'
import type { Schema } from '../../sqlite/schema.ts'
import { validJson } from '../../sqlite/sql.ts'
import { fields, number, optionalText, parseJson, strings, text } from '../../support/narrow.ts'
import {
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
} from '../messages/parse.ts'
import type { StoredReader } from '../reader.ts'
import { messageIdOf, parseV2Message } from './message.ts'

const READABLE = `octet_length(data) <= ${MESSAGE_LIMIT}`
const JSON_DATA = validJson('data')

/** A path cannot name every item of a list, and few steps have more than these. */
const BULK = [0, 1, 2, 3, 4, 5].flatMap((index) => [`content[${index}].text`, `content[${index}].state.content`])
const TRIMMED = `SELECT id, session_id, type, time_created, ${dataWithout(BULK)}
  FROM session_message WHERE session_id = ? ORDER BY seq`

const LAST_SAID = `SELECT id, time_updated FROM session_message WHERE session_id = ?
  AND +type IN ('user', 'assistant', 'shell', 'compaction') ORDER BY seq DESC LIMIT 1`
const MODELS = `SELECT DISTINCT data -> 'model' FROM session_message WHERE session_id = ? AND type = 'assistant'
  AND ${IS_PARSABLE} ORDER BY seq`

/** For a SELECT: whether rows of `session_part` stand in for the content of the message `m`. */
export const isOverridden = (schema: Schema): string =>
  schema.has('session_part') ? 'EXISTS (SELECT 1 FROM session_part WHERE message_id = m.id)' : '0'

export function reader(db: Database, schema: Schema): StoredReader {
  const hasParts = schema.has('session_part')

  const selectMessage = `SELECT id, session_id, type, time_created, ${LIMITED_DATA}, ${isOverridden(schema)} AS overridden
    FROM session_message m WHERE id = ?`
  const selectParts = `SELECT type, ${LIMITED_DATA} FROM session_part WHERE message_id = ? ORDER BY ordinal`

  const usesPartTable = (sessionId: string): boolean =>
    hasParts && db.get('SELECT 1 FROM session_part WHERE session_id = ?', sessionId) !== undefined
  const messageIds = (sessionId: string): string[] =>
    strings(db.column('SELECT id FROM session_message WHERE session_id = ? ORDER BY seq', sessionId))

  function message(id: string): Message | undefined {
    const row = db.get(selectMessage, id)
    return row && parseV2Message(row, row.overridden ? db.all(selectParts, id) : [])
  }

  function writtenTodos(messageId: string): Todo[] | undefined {
    for (const part of message(messageId)?.parts.toReversed() ?? []) {
      if (part.type !== 'tool' || part.name !== 'todowrite' || part.status === 'error') continue
      const { todos } = fields(part.input)
      if (Array.isArray(todos)) return todos.map(parseTodo)
    }
    return undefined
  }

  return {
    message,
    messageIds,

    *messagesForCounting(sessionId) {
      if (!usesPartTable(sessionId)) for (const row of db.iterate(TRIMMED, sessionId)) yield parseV2Message(row)
      else for (const id of messageIds(sessionId)) yield* [message(id)].filter((found) => found !== undefined)
    },

    lastSaid(sessionId) {
      const row = db.get(LAST_SAID, sessionId)
      return row && { id: text(row.id), updated: number(row.time_updated) }
    },

    modelsUsed: (sessionId) => distinctModels(db.column(MODELS, sessionId)),

    messageVersions(sessionId) {
      const parts = usesPartTable(sessionId)
        ? `(SELECT total(${ROW_VERSION}) FROM session_part WHERE message_id = m.id)`
        : '0'
      const sql = `SELECT id, ${ROW_VERSION} + ${parts} AS version FROM session_message m WHERE session_id = ? ORDER BY seq DESC`
      return db.all(sql, sessionId).map(parseVersion)
    },

    locate(id) {
      const messageId = messageIdOf(id)
      const sessionId = optionalText(db.value('SELECT session_id FROM session_message WHERE id = ?', messageId))
      return sessionId ? { sessionId, messageId } : undefined
    },

    messageCount: (sessionId) =>
      number(db.value(`SELECT count(*) FROM session_message WHERE session_id = ? AND type != 'idle'`, sessionId)),

    conversationBytes(sessionId) {
      const bytes = (table: string): number =>
        number(db.value(`SELECT sum(octet_length(data)) FROM ${table} WHERE session_id = ?`, sessionId))
      return bytes('session_message') + (hasParts ? bytes('session_part') : 0)
    },

    firstPrompt: (sessionId) =>
      optionalText(
        db.value(
          `SELECT substr(${JSON_DATA} ->> 'text', 1, ${PROMPT_EXCERPT}) AS prompt FROM session_message
           WHERE session_id = ? AND type = 'user' AND ${READABLE} AND trim(prompt) != '' ORDER BY seq LIMIT 1`,
          sessionId,
        ),
      ),

    lastReply(sessionId) {
      const row = db.get(
        `SELECT ${JSON_DATA} ->> 'agent' AS agent, ${JSON_DATA} -> 'model' AS model FROM session_message
         WHERE session_id = ? AND type = 'assistant' AND ${READABLE} ORDER BY seq DESC LIMIT 1`,
        sessionId,
      )
      return { agent: optionalText(row?.agent), model: parseModel(parseJson(row?.model)) }
    },

    // v2 has no table of todos: the list is the input of the last call that wrote it.
    todos(sessionId) {
      const mentions = `${READABLE} AND data GLOB '*todowrite*'`
      const inParts = hasParts ? `OR EXISTS (SELECT 1 FROM session_part WHERE message_id = m.id AND ${mentions})` : ''
      const candidates = db.iterate(
        `SELECT id FROM session_message m WHERE session_id = ? AND type = 'assistant' AND (${mentions} ${inParts})
         ORDER BY seq DESC`,
        sessionId,
      )
      for (const { id } of candidates) {
        const todos = writtenTodos(text(id))
        if (todos) return todos
      }
      return []
    },

    claimedIds(among) {
      if (!schema.has('session_v2', 'time_suspended')) return []
      const claimed = strings(db.column('SELECT id FROM session_v2 WHERE time_suspended IS NOT NULL'))
      return among ? claimed.filter((id) => among.includes(id)) : claimed
    },
  }
}
