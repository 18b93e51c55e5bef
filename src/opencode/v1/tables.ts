import type { Tables } from '../adapter.ts'
import { ROW_COLUMNS, SESSION_COLUMNS } from '../catalogue.ts'
import { dataField } from '../messages/parse.ts'
import { newestMessage, newestPrompt } from '../sessions/last-use.ts'

const WAITING = 'promoted_seq IS NULL'

export const tables: Tables = {
  sessions: 'session',
  messages: 'message',
  parts: 'part',
  required: ['message', 'part'],
  columns: {
    session: SESSION_COLUMNS,
    message: `id ${ROW_COLUMNS}`,
    part: `id message_id ${ROW_COLUMNS}`,
    todo: 'session_id content status priority position time_created time_updated',
    event_sequence: 'aggregate_id seq owner_id',
  },
  queues: [{ table: 'session_input', type: `'user'`, data: 'prompt', order: 'admitted_seq', waiting: WAITING }],
  contentInMessages: false,
  replies: { where: `${dataField('m', 'role')} = 'assistant'`, newestFirst: 'time_created DESC, id DESC' },
  formerProjects: null,
  // Releases up to 1.15 have the table of counters but do not keep it, even for a session that came in with a counter.
  countsWrites: (schema) => schema.has('event_sequence') && schema.has('session_input'),
  inputTimes: (schema) => [
    newestMessage('message'),
    ...(schema.has('session_input', 'promoted_seq') ? [newestPrompt('session_input', WAITING)] : []),
  ],
  // v1 runs the command as an unfinished reply, without touching the session's own row as a prompt does.
  typedCommands: {
    kind: 'turn',
    from: `session s CROSS JOIN message m ON m.rowid = (
        SELECT rowid FROM message WHERE session_id = s.id AND time_created > ? ORDER BY time_created DESC, id DESC LIMIT 1)
      WHERE ${dataField('m', 'role')} = 'assistant' AND ${dataField('m', '$.time.completed')} IS NULL
        AND ${dataField('m', 'error')} IS NULL`,
  },
}
