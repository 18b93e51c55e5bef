// Messages for counting. SQLite drops their prose and tool output, which halves the time that reading them takes.

import type { Message } from '../../model/message.ts'
import { validJson } from '../../sqlite/sql.ts'
import { number } from '../../support/narrow.ts'
import type { Store } from '../store.ts'
import { parseV1Message } from '../v1/message.ts'
import { parseV2Message } from '../v2/message.ts'
import { readMessages } from './conversation.ts'
import { MESSAGE_LIMIT, unreadableMessage } from './parse.ts'

/** Below this, trimming costs more than it saves. */
const SHORT_ROW_BYTES = 6000

function dataWithout(paths: string[]): string {
  const trimmed = `json_remove(${validJson('data')}, ${paths.map((path) => `'$.${path}'`).join(', ')})`
  return `octet_length(data) AS bytes, CASE
    WHEN octet_length(data) <= ${SHORT_ROW_BYTES} THEN data
    WHEN octet_length(data) <= ${MESSAGE_LIMIT} THEN ${trimmed} END AS data`
}

/** A path cannot name every item of a list, and few steps have more than these. */
const FIRST_ITEMS = [0, 1, 2, 3, 4, 5].map((index) => `content[${index}]`)

const V2_MESSAGES = `
  SELECT id, session_id, type, time_created, ${dataWithout(FIRST_ITEMS.flatMap((item) => [`${item}.text`, `${item}.state.content`]))}
  FROM session_message WHERE session_id = ? ORDER BY seq`

const V1_MESSAGES = `
  SELECT id, session_id, time_created, ${dataWithout(['summary.diffs'])}
  FROM message WHERE session_id = ? ORDER BY time_created, id`

const V1_BULK = ['text', 'url', 'state.output', 'state.attachments', 'state.metadata.output', 'state.metadata.preview']
const V1_PARTS = `SELECT id, message_id, ${dataWithout(V1_BULK)} FROM part WHERE session_id = ?`

/** A session's messages in order. Text, tool output and attached data may be missing, and parts out of order. */
export function* skimMessages(store: Store, sessionId: string): Generator<Message> {
  const { db, schema } = store
  if (store.generation === 'v1') {
    const partsOf = Map.groupBy(db.all(V1_PARTS, sessionId), (part) => part.message_id)
    for (const row of db.all(V1_MESSAGES, sessionId)) {
      const parts = partsOf.get(row.id) ?? []
      const bytes = parts.reduce((sum, part) => sum + number(part.bytes), 0)
      yield bytes > MESSAGE_LIMIT ? unreadableMessage(row, bytes) : parseV1Message(row, parts)
    }
  } else if (schema.has('session_part') && db.get('SELECT 1 FROM session_part WHERE session_id = ?', sessionId)) {
    yield* readMessages(store, store.reader.messageIds(sessionId))
  } else {
    for (const row of db.iterate(V2_MESSAGES, sessionId)) yield parseV2Message(row)
  }
}
